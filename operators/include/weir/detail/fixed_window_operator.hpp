// The half of a tumbling or sliding window that owns the keys: keeps slices, closes windows and corrects them.
#pragma once

#include "weir/detail/sliding_totals.hpp"
#include "weir/detail/state/timed_table.hpp"

namespace weir::detail {

template <class Spec>
class FixedWindowOperator final : public Operator {
 public:
  using Item = typename Spec::Item;
  /// A key's state in the slice that starts at `time`. Slices are never erased: the watermark says which are gone.
  using SavedEntry = Item;
  /// A waiting straggler; or none, to say that a row has been emitted, so that empty windows have begun.
  using SavedTransient = std::optional<Straggler<Item>>;

  FixedWindowOperator(Spec spec, Step& output, OperatorContext& context)
      : spec_(std::move(spec)), context_(context), rows_(output), slices_(spec_.windows), sliding_(spec_, slices_) {}

  bool accept(std::size_t /*inlet*/, Parcel& erased) override {
    auto& parcel = static_cast<ParcelOf<Item>&>(erased);
    apply_prefetched(
        std::span(parcel.items), [&](const Item& item) -> Content& { return slices_.at(item.time).content; },
        [&](const Item& item, std::uint64_t hash, Content& content) { merge_into(content, item, hash); });
    for (auto& straggler : parcel.stragglers) waiting_.add(std::move(straggler));
    return true;
  }

  bool advance(const Stamp& frontier, Time /*last_time*/) override {
    budget_ = work_quantum;
    const bool done = waiting_.advance(
        frontier, [&](Time watermark) { return close_until(watermark); },
        [&](const Straggler<Item>& straggler) { apply(straggler); });
    rows_.flush();
    return done;
  }

  [[nodiscard]] StateSize size() const override {
    StateSize total{0, sliding_.bytes() + sampled_bytes(waiting_.all())};
    const std::size_t samples = 256 / (slices_.items().size() + 1);
    for (const auto& [start, item] : slices_.items()) {
      total.entries += item.content.table.size();
      total.bytes += sizeof item + item.content.table.bytes(samples) + sampled_bytes(item.content.later, samples);
    }
    return total;
  }

  [[nodiscard]] std::size_t changed_entries() const override {
    std::size_t count = 0;
    for (const auto& [start, item] : slices_.items())
      count += item.content.changed ? item.content.flags.count_changed() : 0;
    return count;
  }

  void save(StateWriter& out, bool everything) override {
    for (auto& [start, item] : slices_.items()) {
      Content& content = item.content;
      if (!std::exchange(content.changed, false) && !everything) continue;
      content.flags.save(everything, [&, time = start](std::size_t entry) {
        const auto& [key, state] = content.table[entry];
        save_all(out.entry(hash_key(key)), key, time, state);
      });
    }
  }

  [[gnu::cold]] void save_transient(StateWriter& out) override {
    if (emits_empty_) detail::save(out.entry(hash_key(Key{})), false);
    for (const auto& straggler : waiting_.all()) save_all(out.entry(hash_key(straggler.item.key)), true, straggler);
  }

  void resume_at(Time watermark) override { closed_until_ = watermark; }

  void load_entry(ByteReader& in) override {
    auto item = detail::load<SavedEntry>(in);
    if (is_forgotten(slice_at(spec_.windows, item.time))) return;
    Content& content = slices_.at(item.time).content;
    content.table[content.find_or_add(item.key, hash_key(item.key))].value = std::move(item.state);
  }

  [[gnu::cold]] void load_transient(ByteReader& in) override {
    if (auto straggler = detail::load<SavedTransient>(in)) {
      waiting_.add(std::move(*straggler));
    } else {
      emits_empty_ = spec_.options.emit_empty;
    }
  }

 private:
  using Key = typename Spec::Key;
  using State = typename Spec::State;
  using Content = SliceState<Key, State>;

  [[nodiscard]] bool slides() const { return spec_.windows.hop != spec_.windows.size; }
  [[nodiscard]] bool is_forgotten(const Slice& slice) const {
    return slice.last_close + spec_.options.lateness <= closed_until_;
  }

  void merge_into(Content& content, const Item& item, std::uint64_t hash) {
    const std::uint32_t entry = content.find_or_add(item.key, hash);
    spec_.aggregation.merge(content.table[entry].value, item.state);
  }

  /// The end of the next window that has a row to give; plus infinity if none has.
  Time next_close(Time watermark) {
    auto& items = slices_.items();
    if (closed_until_ == minus_infinity) return items.empty() ? plus_infinity : items.begin()->second.slice.first_close;
    const Time end = next_window_end(spec_.windows, closed_until_);
    const auto first = items.lower_bound(end - spec_.windows.size);
    if (first == items.end()) return emits_empty_ && watermark != plus_infinity ? end : plus_infinity;
    return emits_empty_ ? end : std::max(end, first->second.slice.first_close);
  }

  bool close_until(Time watermark) {
    while (closed_until_ < watermark) {
      const Time end = next_close(watermark);
      if (end <= watermark && end != plus_infinity && !close(end)) return false;
      closed_until_ = std::min(end, watermark);
      while (slices_.oldest() && is_forgotten(slices_.oldest()->slice)) slices_.drop_oldest();
    }
    return true;
  }

  bool close(Time end) {
    if (budget_ == 0) return false;
    const Time start = end - spec_.windows.size;
    const auto slice = slices_.items().find(start);
    Content* const content = slice == slices_.items().end() ? nullptr : &slice->second.content;
    if (slides() && next_row_ == 0) sliding_.enter(start, end);

    const std::size_t count = slides() ? sliding_.size() : content ? content->table.size() : 0;
    const std::size_t stop = std::min(count, next_row_ + budget_);
    budget_ -= std::max<std::size_t>(stop - next_row_, 1);
    try {
      if (count == 0) spec_.emit_result(rows_, Key{}, start, end, State{});
      for (std::size_t row = next_row_; row < stop; ++row) {
        if (slides()) {
          sliding_.emit(row, rows_, start, end);
        } else {
          spec_.emit_result(rows_, content->table[row].key, start, end, content->table[row].value);
        }
      }
    } catch (...) {
      fail_at(end);
    }
    next_row_ = stop < count ? stop : 0;
    if (stop < count) return false;
    if (slides()) sliding_.leave(start);
    emits_empty_ = spec_.options.emit_empty;
    return true;
  }

  /// The watermark is the one that the straggler was read under.
  [[gnu::cold]] void apply(const Straggler<Item>& straggler) {
    const Item& item = straggler.item;
    const FixedWindows& windows = spec_.windows;
    const std::uint64_t hash = hash_key(item.key);
    auto& [slice, content] = slices_.at(item.time);
    merge_into(content, item, hash);
    if (slice.last_close > closed_until_) {
      sliding_.amend(item.key, item.state, slice.start, next_window_end(windows, closed_until_) - windows.size);
    }

    const Time first_kept =
        std::max(slice.first_close, next_window_end(windows, closed_until_ - spec_.options.lateness));
    for (Time end = first_kept; end <= std::min(slice.last_close, closed_until_); end += windows.hop) {
      State state{};
      for (auto at = slices_.items().lower_bound(end - windows.size); at != slices_.items().end() && at->first < end;
           ++at) {
        auto& table = at->second.content.table;
        if (const std::uint32_t entry = table.find(item.key, hash); entry != no_entry)
          spec_.aggregation.merge(state, table[entry].value);
      }
      spec_.emit_change(rows_, context_, straggler, end - windows.size, end, state, Change::correction);
      emits_empty_ = spec_.options.emit_empty;
    }
  }

  const Spec spec_;
  OperatorContext& context_;
  Emitter<typename Spec::Row> rows_;
  SliceMap<Content> slices_;
  SlidingTotals<Spec> sliding_;
  WaitingRoom<Item> waiting_;
  /// Every window that ends by then has been emitted.
  Time closed_until_ = minus_infinity;
  /// How far the closing of the next window has come.
  std::size_t next_row_ = 0;
  std::size_t budget_ = 0;
  /// Only ever true in the one lane that has the records.
  bool emits_empty_ = false;
};

}  // namespace weir::detail

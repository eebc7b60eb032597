// The half of a tumbling or sliding window that owns the keys: keeps slices, closes windows and corrects them.
#pragma once

#include "weir/detail/empty_windows.hpp"
#include "weir/detail/slices.hpp"
#include "weir/detail/sliding_totals.hpp"

namespace weir::detail {

template <class Spec>
class FixedWindowOperator final : public Operator {
  using Key = typename Spec::Key;
  using State = typename Spec::State;
  using Late = typename Spec::Late;
  using Slices = WindowSlices<Spec>;
  using Content = typename Slices::Content;

 public:
  using SavedEntry = SavedEntryOf<Slices>;
  using SavedTransient = SavedEntryOf<EmptyWindows, WaitingRoom<Late>>;

  FixedWindowOperator(Spec spec, Step& output, OperatorContext& context)
      : spec_(std::move(spec)),
        quantum_(context.work_quantum()),
        resumed_(context.state().resumed()),
        rows_(output, context),
        slices_(context.state(), slicing_of(spec_.windows), spec_.options.lateness),
        empty_(context, spec_.windows, spec_.options.emit_empty),
        waiting_(context.state()),
        sliding_(spec_, slices_, context.state().memory()),
        closed_until_(resumed_.lowest) {}

  bool accept(std::size_t /*inlet*/, Parcel& erased) override {
    struct Lookup {
      typename Slices::Item* slice;
      KeyRef<Key> key;
    };
    auto& parcel = static_cast<typename Spec::Parcel&>(erased);
    run_pipeline(
        0, parcel.items.size(),
        [&](std::size_t index) {
          const Lookup lookup{&slices_.at(parcel.items[index].time), parcel.items[index].key.ref(parcel.bytes)};
          lookup.slice->content.prefetch_slot(lookup.key.hash);
          return lookup;
        },
        [&](std::size_t index, const Lookup& lookup) {
          slices_.update(*lookup.slice, lookup.key, [&](State& state, bool is_new) {
            State& partial = parcel.items[index].state;
            owns_heap<State>() && is_new ? void(state = std::move(partial)) : spec_.aggregation.merge(state, partial);
          });
          return true;
        },
        [](const Lookup& lookup) { lookup.slice->content.prefetch_match(lookup.key.hash); });
    for (Late& straggler : parcel.extras) waiting_.add(std::move(straggler));
    return true;
  }
  void set_aside(std::size_t inlet, Parcel& parcel) override { accept(inlet, parcel); }

  bool advance(const Stamp& frontier, Time last_time) override {
    budget_ = quantum_;
    const bool done = waiting_.advance(
        frontier, budget_, [&](Time watermark) { return close_until(watermark, last_time); },
        [&](Late&& straggler) { apply(std::move(straggler)); });
    rows_.flush();
    return done;
  }

  [[nodiscard]] std::optional<Time> resume_point() const override {
    return next_row_ == 0 ? std::optional(closed_until_) : std::nullopt;
  }

 private:
  [[nodiscard]] bool slides() const { return spec_.windows.hop != spec_.windows.size; }

  /// The end of the next window that has a row to give; plus infinity if none has.
  Time next_close(Time watermark, Time last_time) {
    auto& items = slices_.items();
    if (closed_until_ == minus_infinity) return items.empty() ? plus_infinity : items.begin()->second.slice.first_close;
    const Time next = next_window_end(spec_.windows, closed_until_);
    const auto first = items.lower_bound(next - spec_.windows.size);
    const Time next_filled = first == items.end() ? plus_infinity : std::max(next, first->second.slice.first_close);
    return empty_.next_close(next, next_filled, watermark, last_time);
  }

  bool close_until(Time watermark, Time last_time) {
    while (closed_until_ < watermark) {
      const Time end = next_close(watermark, last_time);
      if (end <= watermark && end != plus_infinity && !close(end, last_time)) return false;
      closed_until_ = std::min(end, watermark);
      slices_.forget(closed_until_);
    }
    return true;
  }

  bool close(Time end, Time last_time) {
    if (budget_ == 0) return false;
    const Time start = end - spec_.windows.size;
    const auto slice = slides() ? slices_.items().end() : slices_.items().find(start);
    const Content* const content = slice == slices_.items().end() ? nullptr : &slice->second.content;
    const auto emit = [&](const StoredKey<Key>& key, auto result) {
      // Some key groups may have come further than this lane before a restart.
      if (end > resumed_.highest || end > resumed_.of_key(key.hash()))
        rows_.add_result(key.view(), start, end, result());
    };

    try {
      if (slides() && next_row_ == 0) sliding_.enter(start, end);
      const std::size_t count = slides() ? sliding_.size() : content ? content->size() : 0;
      const std::size_t stop = std::min(count, next_row_ + budget_);
      budget_ -= std::max<std::size_t>(stop - next_row_, 1);
      for (std::size_t row = next_row_; row < stop; ++row) {
        if (slides()) {
          emit(sliding_.key(row), [&] { return sliding_.result(row); });
        } else {
          emit((*content)[row].key, [&] { return spec_.aggregation.result((*content)[row].value); });
        }
      }
      if constexpr (std::is_same_v<Key, NoKey>) {
        if (count == 0) emit({}, [&] { return spec_.aggregation.result(State{}); });
      }
      next_row_ = stop < count ? stop : 0;
      if (stop < count) return false;
      if (slides()) sliding_.leave(start);
      count == 0 ? empty_.note_empty_row(end, last_time) : empty_.note_row(end);
    } catch (...) {
      fail_at(end);
    }
    return true;
  }

  /// The watermark is the one that the straggler was read under.
  [[gnu::cold]] void apply(Late&& straggler) {
    const FixedWindows& windows = spec_.windows;
    const KeyRef<Key> key = ref_of(straggler.item.key, packer_);
    auto& item = slices_.at(straggler.item.time);
    const auto& [slice, content] = item;
    if (!straggler.corrects_from) {
      const State& added = straggler.item.state;
      const std::uint32_t entry =
          slices_.update(item, key, [&](State& state, bool /*is_new*/) { spec_.aggregation.merge(state, added); });
      if (slice.last_close > closed_until_)
        sliding_.amend(slice.start, content, entry, added, next_window_end(windows, closed_until_) - windows.size);
      straggler.corrects_from =
          std::max(slice.first_close, next_window_end(windows, closed_until_ - spec_.options.lateness));
    }
    if (!correct(straggler, key, std::min(slice.last_close, closed_until_))) waiting_.add(std::move(straggler));
  }

  /// Slides over the key's windows up to the one that ends at `last`. Returns false to go on after a break.
  [[gnu::cold]] bool correct(Late& straggler, const KeyRef<Key>& key, Time last) {
    const FixedWindows& windows = spec_.windows;
    Time& end = *straggler.corrects_from;
    KeyWindow<Spec> window;
    auto next = slices_.items().lower_bound(end - windows.size);
    for (; end <= last; end += windows.hop) {
      for (; next != slices_.items().end() && next->first < end; ++next) {
        const Content& content = next->second.content;
        if (const std::uint32_t entry = content.find(key); entry != no_entry)
          window.add(spec_.aggregation, next->first, content, entry, content[entry].value);
        // A break loses the window, so it comes only after as many rows as there were slices to gather.
        if (slides()) ++budget_;
      }
      window.remove_before(end - windows.size);
      rows_.add_change(straggler.stamp, key.view, end - windows.size, end, window.result(spec_.aggregation),
                       Change::correction);
      empty_.note_row(closed_until_);
      if (budget_ > 0) --budget_;
      if (budget_ == 0) return (end += windows.hop) > last;
    }
    return true;
  }

  const Spec spec_;
  const std::size_t quantum_;
  const ResumePoint& resumed_;
  WindowRows<Spec> rows_;
  Slices slices_;
  EmptyWindows empty_;
  WaitingRoom<Late> waiting_;
  SlidingTotals<Spec> sliding_;
  KeyPacker<Key> packer_;
  /// Every window that ends by then has been emitted.
  Time closed_until_;
  /// How far the closing of the next window has come.
  std::size_t next_row_ = 0;
  std::size_t budget_ = 0;
};

}  // namespace weir::detail

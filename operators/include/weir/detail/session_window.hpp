// Both halves of a session window.
#pragma once

#include "weir/detail/state/timed_table.hpp"
#include "weir/detail/state/timeline.hpp"
#include "weir/detail/window_spec.hpp"

namespace weir::detail {

template <class Spec>
class SessionSender final : public Sender {
 public:
  SessionSender(Spec spec, std::span<Parcel* const> parcels, OperatorContext& context)
      : spec_(std::move(spec)), route_(parcels), context_(context) {}

  void push(const Batch& batch) override {
    using T = typename Spec::Input;
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      const typename Spec::Key& key = spec_.key_of(record);
      auto& parcel = route_(hash_key(key));
      spec_.lift(meta.time < meta.stamp.watermark ? straggle(parcel, batch, index) : parcel.items.emplace_back(), key,
                 record, meta);
    });
  }

 private:
  using Item = typename Spec::Item;

  [[gnu::noinline, gnu::cold]] Item& straggle(ParcelOf<Item>& parcel, const Batch& batch, std::size_t index) {
    const Meta& meta = batch.meta[index];
    Straggler<Item>& straggler = parcel.stragglers.emplace_back();
    straggler.stamp = meta.stamp;
    // Only the key's owner can tell whether a kept session saves it, and by then the input is out of reach.
    if (meta.time + spec_.windows.gap + spec_.options.lateness <= meta.stamp.watermark)
      straggler.original = context_.describe(batch, index);
    return straggler.item;
  }

  const Spec spec_;
  Router<Item> route_;
  OperatorContext& context_;
};

template <class State>
struct Session {
  /// Its end. A key's sessions do not overlap, so this is also the order of their starts.
  Time time;
  Time start;
  State state{};
};
template <class State>
WEIR_RECORD(Session<State>, time, start, state)

template <class Spec>
class SessionOperator final : public Operator {
 public:
  using Item = typename Spec::Item;
  using Key = typename Spec::Key;
  using Open = Session<typename Spec::State>;
  /// A key with no sessions has been erased.
  using SavedEntry = std::tuple<Key, std::vector<Open>>;
  using SavedTransient = Straggler<Item>;

  SessionOperator(Spec spec, Step& output, OperatorContext& context)
      : spec_(std::move(spec)), context_(context), rows_(output) {}

  bool accept(std::size_t /*inlet*/, Parcel& erased) override {
    auto& parcel = static_cast<ParcelOf<Item>&>(erased);
    apply_prefetched(
        std::span(parcel.items), [&](const Item&) -> Table& { return table_; },
        [&](Item& item, std::uint64_t hash, Table&) {
          const std::uint32_t entry = table_.find_or_add(item.key, hash);
          Open merged = take_merged(table_[entry].value.state, item);
          table_.arm(entry, merged.time);
          table_[entry].value.state.insert(std::move(merged));
        });
    for (auto& straggler : parcel.stragglers) waiting_.add(std::move(straggler));
    return true;
  }

  bool advance(const Stamp& frontier, Time /*last_time*/) override {
    const bool done = waiting_.advance(
        frontier, [&](Time watermark) { return close_until(watermark); },
        [&](Straggler<Item>& straggler) { apply(straggler); });
    rows_.flush();
    return done;
  }

  [[nodiscard]] StateSize size() const override {
    StateSize total = table_.measure();
    total.bytes += sampled_bytes(waiting_.all());
    return total;
  }

  [[nodiscard]] std::size_t changed_entries() const override { return table_.changed_entries(); }

  void save(StateWriter& out, bool everything) override {
    table_.save(out, everything, [](ByteWriter& bytes, const Key& key, const Timed<Sessions>& sessions) {
      detail::save(bytes, key);
      sessions.state.save(bytes);
    });
  }

  [[gnu::cold]] void save_transient(StateWriter& out) override {
    for (const auto& straggler : waiting_.all()) detail::save(out.entry(hash_key(straggler.item.key)), straggler);
  }

  void resume_at(Time watermark) override { closed_until_ = watermark; }

  void load_entry(ByteReader& in) override {
    const auto key = detail::load<Key>(in);
    Sessions sessions = Sessions::load(in);
    const Time due = next_due(sessions, closed_until_);
    table_.restore(key, std::move(sessions), due);
  }

  [[gnu::cold]] void load_transient(ByteReader& in) override { waiting_.add(detail::load<SavedTransient>(in)); }

 private:
  // The delay is usually shorter than the gap, and then a key has at most two.
  using Sessions = Timeline<Open, 2>;
  using Table = TimedTable<Key, Sessions>;
  static constexpr Duration tick{1};

  /// Removes the sessions that the item overlaps, and returns them merged with it.
  Open take_merged(Sessions& sessions, Item& item) const {
    const Time end = item.time + spec_.windows.gap;
    Open merged{end, item.time, std::move(item.state)};
    for (Open* next = nullptr; (next = sessions.first_from(item.time + tick)) != nullptr && next->start < end;) {
      Open older = sessions.take(next);  // Usually the larger state, so the other is merged into it.
      spec_.aggregation.merge(older.state, merged.state);
      merged = {std::max(older.time, merged.time), std::min(older.start, merged.start), std::move(older.state)};
    }
    return merged;
  }

  /// When a key next has a session to close or to forget.
  Time next_due(Sessions& sessions, Time closed_until) const {
    const Open* first = sessions.first();
    if (first == nullptr) return plus_infinity;
    const Open* open = sessions.first_from(closed_until + tick);
    return std::min(first->time + spec_.options.lateness, open != nullptr ? open->time : plus_infinity);
  }

  bool close_until(Time watermark) {
    if (watermark <= closed_until_) return true;
    const bool done = table_.expire(watermark, [&](const Key& key, Sessions& sessions) {
      sessions.visit(closed_until_ + tick, watermark, [&](const Open& session) {
        spec_.emit_result(rows_, key, session.start, session.time, session.state);
      });
      for (Open* first = nullptr;
           (first = sessions.first()) != nullptr && first->time + spec_.options.lateness <= watermark;) {
        sessions.take(first);
      }
      return next_due(sessions, watermark);
    });
    if (done) closed_until_ = watermark;
    return done;
  }

  /// The watermark is the one that the straggler was read under.
  [[gnu::cold]] void apply(Straggler<Item>& straggler) {
    Item& item = straggler.item;
    const Time end = item.time + spec_.windows.gap;
    const std::uint64_t hash = hash_key(item.key);
    std::uint32_t entry = table_.find(item.key, hash);
    const Open* first = entry == no_entry ? nullptr : table_[entry].value.state.first_from(item.time + tick);
    const bool overlaps = first != nullptr && first->start < end;
    if (!overlaps && end + spec_.options.lateness <= closed_until_)
      return context_.report_late(straggler.stamp, std::move(straggler.original));

    const bool bounds_change = overlaps && (item.time < first->start || end > first->time);
    entry = table_.find_or_add(item.key, hash);
    Sessions& sessions = table_[entry].value.state;
    for (const Open* old = first; bounds_change && old != nullptr && old->start < end && old->time <= closed_until_;
         old = sessions.first_from(old->time + tick)) {
      spec_.emit_change(rows_, context_, straggler, old->start, old->time, old->state, Change::retraction);
    }
    Open merged = take_merged(sessions, item);
    if (merged.time <= closed_until_)
      spec_.emit_change(rows_, context_, straggler, merged.start, merged.time, merged.state, Change::correction);
    sessions.insert(std::move(merged));
    table_.arm(entry, next_due(sessions, closed_until_));
  }

  const Spec spec_;
  OperatorContext& context_;
  Emitter<typename Spec::Row> rows_;
  Table table_;
  WaitingRoom<Item> waiting_;
  /// Every session that ends by then has been emitted.
  Time closed_until_ = minus_infinity;
};

}  // namespace weir::detail

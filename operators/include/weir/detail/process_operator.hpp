// Keyed `process`: holds each key's records until the watermark has passed them, then hands them over in order,
// with the key's timers among them. Keys are independent, so only the order within one matters.
#pragma once

#include "weir/detail/record_sender.hpp"
#include "weir/detail/state/timed_table.hpp"
#include "weir/process.hpp"

namespace weir::detail {

template <class T>
struct PendingRecord {
  static PendingRecord of(const T& value, const Meta& meta) { return {meta.time, meta.stamp.place, value}; }

  Time time;
  Place place;
  T record{};
};
template <class T>
WEIR_RECORD(PendingRecord<T>, time, place, record)

/// With nothing in it, the key has been erased.
template <class T, class State>
struct KeyProcess {
  std::optional<State> state;
  /// A heap, earliest first.
  std::vector<PendingRecord<T>> pending;
  std::set<Time> timers;

  friend constexpr auto weir_fields(Tag<KeyProcess> /*record*/) {
    return std::tuple{member("state", &KeyProcess::state), member("pending", &KeyProcess::pending),
                      member("timers", &KeyProcess::timers)};
  }
};

struct NoTimers {
  void operator()(const auto& /*context*/) const {}
};

/// Each lane has its own copy.
template <class T, class KeyOf, class StateType, class OnRecord, class OnTimer, class... Outputs>
struct ProcessSpec {
  using Input = T;
  using Key = typename KeyOf::Key;
  using State = StateType;
  using KeyContext = Context<Key, State, Outputs...>;
  using Emitters = std::tuple<Emitter<Outputs>...>;
  using Sending = RecordSender<T, KeyOf, PendingRecord<T>>;

  KeyOf key_of;
  OnRecord on_record;
  OnTimer on_timer;
  ProcessOptions options;
};

template <class Spec>
class ProcessOperator final : public Operator {
 public:
  using Key = typename Spec::Key;
  using Entry = KeyProcess<typename Spec::Input, typename Spec::State>;
  using SavedEntry = std::tuple<Key, Entry>;

  template <std::size_t... Index>
  ProcessOperator(Spec spec, [[maybe_unused]] std::span<Step* const> outputs,
                  std::index_sequence<Index...> /*each output*/)
      : spec_(std::move(spec)), outputs_(*outputs[Index]...) {}

  bool accept(std::size_t /*inlet*/, Parcel& parcel) override {
    using Item = typename Spec::Sending::Item;
    apply_prefetched(
        std::span(static_cast<ParcelOf<Item>&>(parcel).items), [&](const Item&) -> Table& { return table_; },
        [&](Item& item, std::uint64_t hash, Table&) {
          const std::uint32_t entry = table_.find_or_add(item.key, hash);
          table_.arm(entry, item.held.time + tick);
          auto& pending = table_[entry].value.state.pending;
          pending.push_back(std::move(item.held));
          std::push_heap(pending.begin(), pending.end(), Later{});
        });
    return true;
  }

  bool advance(const Stamp& frontier, Time last_time) override {
    const Time horizon = held_back(frontier.watermark, spec_.options.lateness);
    // Else a timer that always sets another would keep the job from ending.
    last_timer_ = horizon == plus_infinity ? last_time : plus_infinity;
    budget_ = 4 * work_quantum;
    const bool done = table_.expire(horizon, [&](const Key& key, Entry& entry) { return run(key, entry, horizon); });
    std::apply([](auto&... output) { (output.flush(), ...); }, outputs_);
    return done;
  }

  [[nodiscard]] StateSize size() const override { return table_.measure(); }
  [[nodiscard]] std::size_t changed_entries() const override { return table_.changed_entries(); }

  void save(StateWriter& out, bool everything) override {
    table_.save(out, everything, [](ByteWriter& bytes, const Key& key, const Timed<Entry>& entry) {
      save_all(bytes, key, entry.state);
    });
  }

  void resume_at(Time /*watermark*/) override {}

  void load_entry(ByteReader& in) override {
    auto [key, entry] = detail::load<SavedEntry>(in);
    const Time due = next_due(entry);
    table_.restore(key, std::move(entry), due);
  }

 private:
  using Table = TimedTable<Key, Entry>;
  using Held = PendingRecord<typename Spec::Input>;
  static constexpr Duration tick{1};
  /// For a key that has state and nothing due.
  static constexpr Time never_due = Table::kept_without_timer;

  struct Later {
    bool operator()(const Held& left, const Held& right) const {
      return std::tie(left.time, left.place) > std::tie(right.time, right.place);
    }
  };

  /// A record is due once the horizon has passed it, and a timer once the horizon has reached it.
  static Time next_due(const Entry& entry) {
    Time due = entry.state ? never_due : plus_infinity;
    if (!entry.pending.empty()) due = entry.pending.front().time + tick;
    return entry.timers.empty() ? due : std::min(due, *entry.timers.begin());
  }

  Time run(const Key& key, Entry& entry, Time horizon) {
    Time now = minus_infinity;
    std::uint64_t identity = 0;
    try {
      for (Time due = next_due(entry); due <= horizon && due < never_due; due = next_due(entry)) {
        // A break never comes before an overdue timer, whose rows need to know the time that it has been overtaken by.
        if (budget_ == 0 && due > now) return minus_infinity;
        budget_ -= budget_ > 0 ? 1 : 0;
        if (!entry.timers.empty() && (entry.pending.empty() || *entry.timers.begin() <= entry.pending.front().time)) {
          const Time timer = entry.timers.extract(entry.timers.begin()).value();
          // An overdue timer may fire many times at one instant, so the call before it tells its rows apart.
          identity = absorb_key(timer <= now ? identity : hash_key(key), timer);
          now = std::max(now, timer);
          auto context = context_of(key, entry, now, identity, last_timer_);
          spec_.on_timer(context);
        } else {
          std::pop_heap(entry.pending.begin(), entry.pending.end(), Later{});
          const Held& held = entry.pending.back();
          now = held.time;
          identity = identity_of(held.place);
          auto context = context_of(key, entry, now, identity, plus_infinity);
          spec_.on_record(held.record, context);
          entry.pending.pop_back();
        }
      }
    } catch (...) {
      fail_at(now);
    }
    if (entry.pending.empty() && entry.pending.capacity() > 4) entry.pending = std::vector<Held>();
    return next_due(entry);
  }

  typename Spec::KeyContext context_of(const Key& key, Entry& entry, Time now, std::uint64_t identity,
                                       Time last_timer) {
    return {key, entry.state, entry.timers, outputs_, derived_meta(now, identity), last_timer};
  }

  const Spec spec_;
  typename Spec::Emitters outputs_;
  Table table_;
  Time last_timer_ = plus_infinity;
  std::size_t budget_ = 0;
};

template <class Spec>
class ProcessFactory final : public OperatorFactory {
 public:
  explicit ProcessFactory(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t /*inlet*/) const override {
    return std::unique_ptr<Parcel>(new ParcelOf<typename Spec::Sending::Item>());
  }
  std::unique_ptr<Sender> make_sender(std::size_t /*inlet*/, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return std::unique_ptr<Sender>(new typename Spec::Sending(spec_.key_of, spec_.options.lateness, parcels, context));
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& /*context*/) const override {
    return std::unique_ptr<Operator>(
        new ProcessOperator<Spec>(spec_, outputs, std::make_index_sequence<outputs_count>{}));
  }
  [[nodiscard]] StateShapes shapes() const override {
    return {shape_of<typename Spec::Key>(), shape_of<typename ProcessOperator<Spec>::SavedEntry>(), {}};
  }
  [[nodiscard]] std::size_t output_count() const override { return outputs_count; }
  [[nodiscard]] Duration lag() const override { return spec_.options.lateness; }

 private:
  static constexpr std::size_t outputs_count = std::tuple_size_v<typename Spec::Emitters>;

  Spec spec_;
};

}  // namespace weir::detail

// Keyed `process`: holds each key's records until the watermark has passed them, then hands them over in order,
// with the key's timers among them. Keys are independent, so only the order within one matters.
#pragma once

#include "weir/detail/record_sender.hpp"
#include "weir/detail/state/keyed_state.hpp"
#include "weir/process.hpp"

namespace weir::detail {

template <class T>
struct PendingRecord {
  [[nodiscard]] const Place& tie_breaker() const { return place; }

  Time time;
  Place place;
  Stored<T> record;
};
template <class T>
WEIR_RECORD(PendingRecord<T>, time, place, record)

template <class T, class State>
struct KeyProcess {
  std::optional<State> state;
  Timeline<PendingRecord<T>, 0> pending;
  KeyTimers timers;

  friend constexpr auto weir_fields(Tag<KeyProcess> /*record*/) {
    return std::tuple{member("state", &KeyProcess::state), member("pending", &KeyProcess::pending),
                      member("timers", &KeyProcess::timers)};
  }
};

/// A record is due once the horizon has passed it, and a timer once the horizon has reached it.
struct ProcessDue {
  Time operator()(const auto& entry, std::uint64_t /*key_hash*/ = 0) const {
    Time due = entry.state ? never_due : plus_infinity;
    if (!entry.pending.empty()) due = entry.pending.first()->time + Duration{1};
    return entry.timers.empty() ? due : std::min(due, entry.timers.first()->time);
  }
};

template <class Key, class T>
struct ProcessRouting {
  using Parcel = ParcelOf<SentRecord<Key, T, Place>, NoKey>;

  void send(const Router<Parcel>& route, const Batch& /*batch*/, const Key& /*key*/, const KeyRef<Key>& ref,
            const T& record, const Meta& meta) const {
    Parcel& parcel = route(ref.hash);
    parcel.items.emplace_back(ref, meta.time, meta.stamp.place, record, parcel.bytes);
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
  using Routing = ProcessRouting<Key, T>;
  using Sending = RecordSender<T, KeyOf, Routing>;

  KeyOf key_of;
  OnRecord on_record;
  OnTimer on_timer;
  ProcessOptions options;
};

template <class Spec>
class ProcessOperator final : public Operator {
  using T = typename Spec::Input;
  using Key = typename Spec::Key;
  using Entry = KeyProcess<T, typename Spec::State>;
  using Table = KeyedState<Key, Entry, ProcessDue>;

 public:
  using SavedEntry = SavedEntryOf<Table>;

  template <std::size_t... Index>
  ProcessOperator(Spec spec, [[maybe_unused]] std::span<Step* const> outputs, OperatorContext& context,
                  std::index_sequence<Index...> /*each output*/)
      : spec_(std::move(spec)),
        quantum_(context.work_quantum()),
        outputs_(*outputs[Index]...),
        table_(context.state(), {}) {}

  bool accept(std::size_t /*inlet*/, Parcel& erased) override {
    auto& parcel = static_cast<typename Spec::Routing::Parcel&>(erased);
    update_each(table_, parcel, [&](auto& item, Entry& entry) {
      entry.pending.insert({item.time, item.tag, {std::move(item.record), parcel.bytes, table_.memory()}},
                           table_.memory());
    });
    return true;
  }
  void set_aside(std::size_t inlet, Parcel& parcel) override { accept(inlet, parcel); }

  bool advance(const Stamp& frontier, Time last_time) override {
    const Time horizon = held_back(frontier.watermark, spec_.options.lateness);
    // Else a timer that always sets another would keep the job from ending.
    last_timer_ = horizon == plus_infinity ? last_time : plus_infinity;
    budget_ = 4 * quantum_;
    const bool done =
        table_.expire(horizon, budget_, [&](const KeyRef<Key>& key, Entry& entry) { run(key, entry, horizon); });
    std::apply([](auto&... output) { (output.flush(), ...); }, outputs_);
    return done;
  }

 private:
  [[gnu::noinline]] void run(const KeyRef<Key>& key, Entry& entry, Time horizon) {
    unpack_key(key.view, key_);
    Time now = minus_infinity;
    std::uint64_t identity = 0;
    try {
      for (Time due = ProcessDue{}(entry); due <= horizon && due < never_due; due = ProcessDue{}(entry)) {
        // A break never comes before an overdue timer, whose rows need to know the time that it has been overtaken by.
        if (budget_ == 0 && due > now) return;
        budget_ -= budget_ > 0 ? 1 : 0;
        const KeyTimer* const timer = entry.timers.first();
        if (timer != nullptr && (entry.pending.empty() || timer->time <= entry.pending.first()->time)) {
          const Time time = entry.timers.take(timer).time;
          // An overdue timer may fire many times at one instant, so the call before it tells its rows apart.
          identity = absorb_key(time <= now ? identity : key.hash, time);
          now = std::max(now, time);
          auto context = context_of(entry, derived_meta(now, identity), last_timer_);
          spec_.on_timer(context);
        } else {
          const PendingRecord<T> held = entry.pending.take(entry.pending.first());
          now = held.time;
          identity = identity_of(held.place);
          auto context = context_of(entry, {now, {minus_infinity, held.place}}, plus_infinity);
          spec_.on_record(held.record.get(record_), context);
        }
      }
    } catch (...) {
      fail_at(now);
    }
  }

  typename Spec::KeyContext context_of(Entry& entry, const Meta& meta, Time last_timer) {
    return {key_, entry.state, entry.timers, table_.memory(), outputs_, meta, last_timer};
  }

  const Spec spec_;
  const std::size_t quantum_;
  typename Spec::Emitters outputs_;
  Table table_;
  /// What the user's functions are handed. They are reused, so that their strings keep their capacity.
  Key key_{};
  T record_{};
  Time last_timer_ = plus_infinity;
  std::size_t budget_ = 0;
};

template <class Spec>
class ProcessFactory final : public OperatorFactory {
 public:
  explicit ProcessFactory(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t /*inlet*/) const override {
    return std::unique_ptr<Parcel>(new typename Spec::Routing::Parcel());
  }
  std::unique_ptr<Sender> make_sender(std::size_t /*inlet*/, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return std::unique_ptr<Sender>(new
                                   typename Spec::Sending(spec_.key_of, spec_.options.lateness, {}, parcels, context));
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const override {
    return std::unique_ptr<Operator>(
        new ProcessOperator<Spec>(spec_, outputs, context, std::make_index_sequence<outputs_count>{}));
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

// Keyed `process`: holds each key's records until the watermark has passed them, then hands them over in order,
// with the key's timers among them. Keys are independent, so only the order within one matters. `deduplicate` and
// rolling aggregates are this operator with functions of weir's own.
#pragma once

#include "weir/detail/in_hand.hpp"
#include "weir/detail/process_state.hpp"
#include "weir/detail/state/waiting_room.hpp"

namespace weir::detail {

template <class Spec>
class ProcessOperator final : public Operator {
  using Key = typename Spec::Key;
  using Late = typename Spec::Late;
  using Entry = KeyProcess<typename Spec::State, typename Spec::First, typename Spec::Second>;
  using Table = KeyedState<Key, Entry, ProcessDue>;

 public:
  using SavedEntry = SavedEntryOf<Table>;
  using SavedTransient = SavedEntryOf<WaitingRoom<Late>>;

  template <std::size_t... Index>
  ProcessOperator(Spec spec, [[maybe_unused]] std::span<Step* const> outputs, OperatorContext& context,
                  std::index_sequence<Index...> /*each output*/)
      : spec_(std::move(spec)),
        context_(context),
        lateness_(context.lateness()),
        due_{spec_.options.expire_after},
        resumed_at_(std::clamp(lateness_.horizon(context.state().resumed().highest), earliest_time, latest_time)),
        outputs_(*outputs[Index]...),
        table_(context.state(), due_),
        late_(context.state()),
        horizon_(lateness_.horizon(context.state().resumed().lowest)) {}

  bool accept([[maybe_unused]] std::size_t inlet, Parcel& parcel) override {
    if constexpr (Spec::has_second) {
      if (inlet == 1) return hold<1>(parcel, &Entry::second_pending);
    }
    return hold<0>(parcel, &Entry::pending);
  }
  void set_aside(std::size_t inlet, Parcel& parcel) override { accept(inlet, parcel); }

  bool advance(const Stamp& frontier, Time last_time) override {
    budget_ = 4 * context_.work_quantum();
    in_hand_ = &in_hand();
    const bool done = late_.advance(
        frontier, budget_, [&](Time watermark) { return run_until(watermark, last_time); },
        [&](Late&& late) { handle_late(late); });
    std::apply([](auto&... output) { (output.flush(), ...); }, outputs_);
    return done;
  }

 private:
  /// The call that a key's function last had, in this run of calls.
  struct LastCall {
    Time time = minus_infinity;
    std::uint64_t identity = 0;
  };

  template <std::size_t Inlet, class Pending>
  bool hold(Parcel& erased, Pending Entry::* pending) {
    auto& parcel = static_cast<typename ProcessRouting<Spec, Inlet>::Parcel&>(erased);
    update_each(table_, parcel, [&](auto& item, Entry& entry) {
      (entry.*pending).insert(pending_record(item, parcel.bytes, table_.memory()), table_.memory());
    });
    for (Late& late : parcel.extras) late_.add(std::move(late));
    return true;
  }

  bool run_until(Time watermark, Time last_time) {
    horizon_ = std::max(horizon_, lateness_.horizon(watermark));
    // Else a timer that always sets another would keep the job from ending.
    last_timer_ = horizon_ == plus_infinity ? last_time : plus_infinity;
    return table_.expire(horizon_, budget_, [&](const KeyRef<Key>& key, Entry& entry) { run(key, entry, {}); });
  }

  [[gnu::noinline]] void run(const KeyRef<Key>& key, Entry& entry, LastCall last) {
    unpack_key(key.view, key_);
    if (entry.last_record == minus_infinity) entry.last_record = resumed_at_;
    try {
      for (Time due = due_(entry); due <= horizon_ && due < never_due; due = due_(entry)) {
        // A break never comes before an overdue timer, whose rows need to know the time that it has been overtaken by.
        if (budget_ == 0 && due > last.time) return;
        budget_ -= budget_ > 0 ? 1 : 0;
        const Time timer = first_time(entry.timers);
        const Time record = entry.next_record();
        // At one instant timers come first, so that they still see the state, and then its expiry.
        if (const Time expiry = due_.expiry(entry); expiry < timer && expiry <= record) {
          entry.state.value.reset();
          entry.last_record = plus_infinity;
        } else if (timer <= record) {
          fire_timer(key, entry, last);
        } else if (first_time(entry.pending) == record) {
          hand_over<0>(entry, entry.pending, last);
        } else if constexpr (Spec::has_second) {
          hand_over<1>(entry, entry.second_pending, last);
        }
      }
    } catch (...) {
      fail_at(last.time);
    }
  }

  void fire_timer(const KeyRef<Key>& key, Entry& entry, LastCall& last) {
    const Time time = entry.timers.take(entry.timers.first()).time;
    // An overdue timer may fire many times at one instant, so the call before it tells its rows apart.
    last = {std::max(last.time, time), absorb_key(time <= last.time ? last.identity : key.hash, time)};
    auto context = context_of(entry, derived_meta(last.time, last.identity), last_timer_);
    in_hand_->note(&context.meta_);
    spec_.on_timer(context);
    in_hand_->note(nullptr);
  }

  template <std::size_t Inlet, class Pending>
  void hand_over(Entry& entry, Pending& pending, LastCall& last) {
    const auto held = pending.take(pending.first());
    auto context = begin_record(entry, held.time, held.place, last);
    call(std::get<Inlet>(spec_.inputs).on_record, held.record.get(std::get<Inlet>(records_)), context);
  }

  /// What the function has emitted and changed before it declares the record bad stays so.
  template <class Function, class T>
  void call(const Function& function, const T& record, typename Spec::KeyContext& context) {
    in_hand_->note(&context.meta_);
    try {
      function(record, context);
    } catch (...) {
      in_hand_->note(nullptr);
      if (!reject_record(context.meta_, nullptr, json_of(record))) throw;
    }
    in_hand_->note(nullptr);
  }

  /// All keys have been run up to the watermark that the record was read under. Its rows get the horizon's time, the
  /// earliest that is not behind what the next operator has been told.
  [[gnu::cold]] void handle_late(Late& late) {
    if constexpr (Spec::handles_late) {
      const KeyRef<Key> key = ref_of(late.item.key, packer_);
      table_.update(key, [&](Entry& entry) {
        key_ = late.item.key;
        LastCall last;
        try {
          auto context = begin_record(entry, std::min(horizon_, latest_time), late.stamp.place, last);
          if (late.item.first) call(spec_.on_late.template of_input<0>(), *late.item.first, context);
          if constexpr (Spec::has_second) {
            if (late.item.second) call(spec_.on_late.template of_input<1>(), *late.item.second, context);
          }
        } catch (...) {
          fail_at(last.time);
        }
        run(key, entry, last);
      });
    } else {
      OriginalRecord original{"a record that waited for an on_late function, which the job no longer has", {}};
      if (late.item.first) original.json = json_of(*late.item.first);
      if (late.item.second) original.json = json_of(*late.item.second);
      context_.report_late(late.stamp, std::move(original));
    }
  }

  typename Spec::KeyContext begin_record(Entry& entry, Time time, const Place& place, LastCall& last) {
    last = {time, identity_of(place)};
    entry.last_record = time;
    return context_of(entry, {time, {minus_infinity, place}}, plus_infinity);
  }

  typename Spec::KeyContext context_of(Entry& entry, const Meta& meta, Time last_timer) {
    return {key_, entry.state.value, entry.timers, table_.memory(), outputs_, meta, last_timer};
  }

  const Spec spec_;
  OperatorContext& context_;
  const Lateness lateness_;
  const ProcessDue due_;
  /// Stands in for a key's last record where the checkpoint does not say when that was.
  const Time resumed_at_;
  typename Spec::Emitters outputs_;
  Table table_;
  /// It is there even with no function for late records, so that a restart can take that away.
  WaitingRoom<Late> late_;
  KeyPacker<Key> packer_;
  /// What the user's functions are handed. They are reused, so that their strings keep their capacity.
  Key key_{};
  std::pair<typename Spec::First, typename Spec::Second> records_{};
  /// The watermark less the lateness. Records before it, and timers up to it, have been handled or are being.
  Time horizon_;
  Time last_timer_ = plus_infinity;
  std::size_t budget_ = 0;
  InHand* in_hand_ = nullptr;
};

template <class Spec>
class ProcessFactory final : public OperatorFactory {
 public:
  explicit ProcessFactory(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t inlet) const override {
    if (inlet == 0) return std::unique_ptr<Parcel>(new typename ProcessRouting<Spec, 0>::Parcel());
    return std::unique_ptr<Parcel>(new typename ProcessRouting<Spec, last_inlet>::Parcel());
  }
  std::unique_ptr<Sender> make_sender(std::size_t inlet, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return inlet == 0 ? sender_of<0>(parcels, context) : sender_of<last_inlet>(parcels, context);
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const override {
    return std::unique_ptr<Operator>(new Process(spec_, outputs, context, std::make_index_sequence<outputs_count>{}));
  }
  [[nodiscard]] StateShapes shapes() const override {
    StateShapes shapes{shape_of<typename Spec::Key>(),
                       shape_of<typename Process::SavedEntry>(),
                       shape_of<typename Process::SavedTransient>(),
                       {ProcessRouting<Spec, 0>::Parcel::shape()}};
    if constexpr (Spec::has_second) shapes.parcels.push_back(ProcessRouting<Spec, 1>::Parcel::shape());
    return shapes;
  }
  [[nodiscard]] std::size_t output_count() const override { return outputs_count; }

 private:
  using Process = ProcessOperator<Spec>;
  static constexpr std::size_t outputs_count = std::tuple_size_v<typename Spec::Emitters>;
  static constexpr std::size_t last_inlet = Spec::has_second ? 1 : 0;

  template <std::size_t Inlet>
  std::unique_ptr<Sender> sender_of(std::span<Parcel* const> parcels, OperatorContext& context) const {
    using Input = typename Spec::template Input<Inlet>;
    return std::unique_ptr<Sender>(
        new RecordSender<typename Input::Record, typename Input::KeyOf, ProcessRouting<Spec, Inlet>>(
            std::get<Inlet>(spec_.inputs).key_of, {}, parcels, context));
  }

  Spec spec_;
};

}  // namespace weir::detail

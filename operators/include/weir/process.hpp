// What a `process` function is handed along with each record or timer.
#pragma once

#include <optional>
#include <tuple>

#include "weir/detail/emitter.hpp"
#include "weir/detail/state/timeline.hpp"
#include "weir/time.hpp"

namespace weir {

struct ProcessOptions {
  /// How far behind the watermark a record may be and still be handed over. Every record waits that much longer.
  Duration lateness{};
};

namespace detail {

template <class Spec>
class ProcessOperator;

struct KeyTimer {
  using WeirSavedAs = Time;
  bool save(ByteWriter& out, bool /*whole*/) const {
    detail::save(out, time);
    return true;
  }
  void load(ByteReader& in, StateMemory& /*memory*/) { detail::load(in, time); }

  Time time;
};
using KeyTimers = Timeline<KeyTimer, 1>;

/// Refuses a time outside the years 1 to 19999, where the watermark's arithmetic would overflow.
void check_timer(Time time);

template <class T, class... Outputs>
inline constexpr std::size_t count_of = (std::size_t{std::is_same_v<T, Outputs>} + ... + 0);

}  // namespace detail

/// One key's view of the operator. It lasts for one call, on the worker that owns the key.
template <class Key, class State, class... Outputs>
class Context {
 public:
  [[nodiscard]] const Key& key() const { return key_; }
  /// The event time of the record or timer being handled, which is also that of what is emitted.
  [[nodiscard]] Time time() const { return meta_.time; }

  /// The key's state, default-constructed at first use. It is kept, and checkpointed, until `clear_state`.
  State& state() { return state_ ? *state_ : state_.emplace(State{}); }
  [[nodiscard]] bool has_state() const { return state_.has_value(); }
  void clear_state() { state_.reset(); }

  /// The timer fires after the key's records before `time`, and before those at `time`; if it is already due, after
  /// this call. A key has at most one timer for each time.
  void set_timer(Time time) {
    detail::check_timer(time);
    if (time <= last_timer_ && timer_at(time) == nullptr) timers_.insert({time}, memory_);
  }
  void cancel_timer(Time time) {
    if (const detail::KeyTimer* timer = timer_at(time)) timers_.take(timer);
  }
  /// All of this key's.
  void cancel_timers() { timers_.clear(); }
  /// The timer fires only because the input has ended: no record was as late as its time.
  [[nodiscard]] bool past_end_of_input() const { return meta_.time > last_timer_; }

  /// To the output of that number.
  template <std::size_t Output>
  void emit(const std::tuple_element_t<Output, std::tuple<Outputs...>>& row) {
    send(std::get<Output>(outputs_), row);
  }
  template <std::size_t Output>
  void emit(std::tuple_element_t<Output, std::tuple<Outputs...>>&& row) {
    send(std::get<Output>(outputs_), std::move(row));
  }

  /// To the only output, or the only one of the row's type.
  template <class Row = std::tuple_element_t<0, std::tuple<Outputs..., void>>>
  void emit(const Row& row) {
    emit_by_type(row);
  }
  template <class Row = std::tuple_element_t<0, std::tuple<Outputs..., void>>>
    requires(!std::is_reference_v<Row>)
  void emit(Row&& row) {
    emit_by_type(std::forward<Row>(row));
  }

 private:
  template <class Spec>
  friend class detail::ProcessOperator;

  Context(const Key& key, std::optional<State>& state, detail::KeyTimers& timers, detail::StateMemory& memory,
          std::tuple<detail::Emitter<Outputs>...>& outputs, const detail::Meta& meta, Time last_timer)
      : key_(key),
        state_(state),
        timers_(timers),
        memory_(memory),
        outputs_(outputs),
        meta_(meta),
        last_timer_(last_timer) {}

  [[nodiscard]] const detail::KeyTimer* timer_at(Time time) const {
    const detail::KeyTimer* const next = timers_.first_from(time);
    return next != nullptr && next->time == time ? next : nullptr;
  }

  template <class Row>
  void emit_by_type(Row&& row) {
    using Type = std::decay_t<Row>;
    if constexpr (sizeof...(Outputs) == 1) {
      emit<0>(std::forward<Row>(row));
    } else if constexpr (detail::count_of<Type, Outputs...> == 1) {
      send(std::get<detail::Emitter<Type>>(outputs_), std::forward<Row>(row));
    } else {
      static_assert(detail::never<Row>,
                    "weir: this type is not that of exactly one output: write context.template emit<N>(row)");
    }
  }

  template <class Output, class Row>
  void send(Output& output, Row&& row) {
    const detail::Meta meta{meta_.time, {detail::minus_infinity, detail::child_place(meta_.stamp.place, emitted_++)}};
    output.add(meta, [&]() -> Row&& { return std::forward<Row>(row); });
  }

  const Key& key_;
  std::optional<State>& state_;
  detail::KeyTimers& timers_;
  detail::StateMemory& memory_;
  std::tuple<detail::Emitter<Outputs>...>& outputs_;
  detail::Meta meta_;
  std::uint64_t emitted_ = 0;
  /// Timers beyond it are dropped.
  Time last_timer_;
};

}  // namespace weir

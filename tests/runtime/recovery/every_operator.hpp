// The job whose state the fixtures of stored formats hold. It must not change.
#pragma once

#include "runtime/recovery/recovery_rig.hpp"

namespace weir::recovery {

struct Visits {
  std::vector<std::int64_t> values;
  std::optional<Time> first;
};
WEIR_RECORD(Visits, values, first)

inline void every_operator(Job& job) {
  const Stream<Event> events = events_of(job);
  const auto keyed = events.key_by(&Event::key);
  keyed.window(sliding(20s, 10s), {.lateness = 10s})
      .aggregate("windows", count(), sum(&Event::value), mean(&Event::value), max(&Event::value), first(&Event::value),
                 top(2, &Event::value), distinct(&Event::value), approx_distinct(&Event::value),
                 quantile(0.5, &Event::value))
      .output("windows");
  keyed.window(session(6s), {.lateness = 5s}).aggregate("sessions", count()).output("sessions");

  const auto odd = events.filter([](const Event& event) { return event.value % 2 == 1; }).key_by(&Event::key);
  keyed.join("pairs", odd, {.lower = 1s, .upper = 8s, .kind = JoinKind::left, .lateness = 5s})
      .map([](const auto& pair) { return Event{pair.left->time, pair.key, pair.right ? pair.right->value : 0}; })
      .output("pairs");

  const auto visit = [](const Event& event, auto& context) {
    Visits& visits = context.state();
    if (!visits.first) context.set_timer(visits.first.emplace(event.time) + 15s);
    visits.values.push_back(event.value);
  };
  const auto leave = [](auto& context) {
    const Visits& visits = context.state();
    context.emit(Event{*visits.first, context.key(), (1000 * std::ssize(visits.values)) + visits.values.front()});
    context.clear_state();
  };
  keyed.process<Visits, Event>("visits", visit, leave, {.lateness = 5s}).output("visits");
}

}  // namespace weir::recovery

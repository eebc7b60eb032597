// Runs a job's tasks on the calling thread, under a clock that the test moves. Not thread-safe.
#pragma once

#include <algorithm>
#include <random>
#include <stdexcept>
#include <vector>

#include "weir/internal/execution.hpp"

namespace weir::test {

class ManualClock final : public detail::Clock {
 public:
  static constexpr Time epoch = std::chrono::sys_days{std::chrono::year{2026} / 3 / 14} + std::chrono::hours{12};

  [[nodiscard]] Time now() const override { return epoch + jump + std::chrono::floor<Duration>(elapsed); }
  [[nodiscard]] detail::Uptime uptime() const override { return elapsed; }

  detail::Uptime elapsed{};
  /// Moves the wall clock alone, as an administrator might.
  Duration jump{};
};

/// Picks loops in a seeded random order. A loop that rests is stepped again only when it is woken or its
/// deadline comes, so a lost wake shows as a deadlock.
class Stepper {
 public:
  /// After `Execution::start`.
  Stepper(detail::Execution& execution, ManualClock& clock, std::uint64_t seed = 1)
      : execution_(execution), clock_(clock), random_(seed) {
    for (detail::TaskLoop* loop : execution.loops()) threads_.push_back({loop, loop->tasks, {}});
  }

  /// While held, no sink commits and no checkpoint is taken.
  void hold_sinks(bool held) { sinks_held_ = held; }

  /// Does all the work that comes due in that time.
  void pass(detail::Uptime span) {
    const detail::Uptime until = clock_.elapsed + span;
    for (settle(); clock_.elapsed < until; settle()) clock_.elapsed = std::min(until, next_deadline());
  }

  /// Runs the job to its end, and throws what made it fail.
  void finish() {
    const detail::Uptime limit = clock_.elapsed + std::chrono::hours{1};
    for (settle(); !std::ranges::all_of(threads_, &Thread::done); settle()) {
      if (next_deadline() > limit) throw std::logic_error("the job is deadlocked, or never ends");
      clock_.elapsed = next_deadline();
    }
    execution_.finish();
  }

 private:
  struct Thread {
    [[nodiscard]] bool done() const { return tasks.empty(); }

    detail::TaskLoop* loop;
    std::vector<detail::Task*> tasks;
    detail::Uptime deadline;
  };

  [[nodiscard]] bool may_run(const Thread& thread) const {
    return !thread.done() && !(sinks_held_ && thread.loop->blocking);
  }

  [[nodiscard]] detail::Uptime next_deadline() const {
    detail::Uptime next = detail::Uptime::max();
    for (const Thread& thread : threads_) {
      if (may_run(thread)) next = std::min(next, thread.deadline);
    }
    return next;
  }

  void settle() {
    for (std::vector<Thread*> ready;; ready.clear()) {
      for (Thread& thread : threads_) {
        if (may_run(thread) && (thread.loop->woken() || thread.deadline <= clock_.elapsed)) ready.push_back(&thread);
      }
      if (ready.empty()) return;
      // Long bursts let one thread get far ahead of the others.
      Thread& chosen = *ready[random_() % ready.size()];
      for (int turns = random_() % 8 == 0 ? 20 : 1; turns > 0 && take_turn(chosen);) --turns;
    }
  }

  bool take_turn(Thread& thread) {
    thread.loop->take_wake();
    thread.deadline = detail::Uptime::max();
    bool worked = false;
    for (detail::Task*& task : thread.tasks) {
      const detail::Outcome outcome = task->step();
      worked = worked || outcome == detail::Outcome::worked || outcome == detail::Outcome::done;
      if (outcome == detail::Outcome::done) {
        task = nullptr;
      } else {
        thread.deadline = std::min(thread.deadline, task->deadline());
      }
    }
    std::erase(thread.tasks, nullptr);
    if (worked) thread.deadline = clock_.elapsed;
    return worked;
  }

  detail::Execution& execution_;
  ManualClock& clock_;
  std::mt19937_64 random_;
  std::vector<Thread> threads_;
  bool sinks_held_ = false;
};

}  // namespace weir::test

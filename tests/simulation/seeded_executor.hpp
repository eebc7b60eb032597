// Runs a job's tasks on one thread, in an order and at a pace that a seed decides.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "simulation/dice.hpp"
#include "weir/internal/task.hpp"

namespace weir::simulation {

class SimulatedClock final : public detail::Clock {
 public:
  [[nodiscard]] Time now() const override {
    constexpr Time new_year_2030{std::chrono::seconds{1'893'456'000}};
    return new_year_2030 + std::chrono::duration_cast<Duration>(uptime_);
  }
  [[nodiscard]] detail::Uptime uptime() const override { return uptime_; }
  void advance_to(detail::Uptime uptime) { uptime_ = std::max(uptime_, uptime); }

 private:
  detail::Uptime uptime_ = std::chrono::hours{1};
};

/// Each loop behaves as its thread would: it steps its tasks in turn, and after a round in which none worked it
/// sleeps until it is woken or a deadline comes. So a wake-up that the engine forgets is not made up for.
/// A task waits by calling `step` itself: its own thread then stands still while the others go on.
class SeededExecutor {
 public:
  SeededExecutor(std::span<detail::TaskLoop* const> loops, SimulatedClock& clock, std::uint64_t seed)
      : clock_(clock), dice_(seed) {
    for (detail::TaskLoop* loop : loops) {
      if (!loop->tasks.empty()) threads_.push_back({.loop = loop, .tasks = loop->tasks});
    }
    reweigh();
  }

  /// Whether no thread is left, apart from one that is waiting.
  [[nodiscard]] bool done() const { return std::ranges::none_of(threads_, &Thread::steppable); }

  /// When it can next take a step, for a caller that has several executors. `Uptime::max()` if they all sleep for good.
  [[nodiscard]] detail::Uptime ready_at() const {
    detail::Uptime earliest = detail::Uptime::max();
    for (const Thread& thread : threads_) {
      if (thread.steppable()) earliest = std::min(earliest, can_run(thread) ? clock_.uptime() : thread.deadline);
    }
    return earliest;
  }

  /// Steps one task, first letting time pass if all sleep. Throws std::logic_error if they would sleep for ever.
  void step() {
    if (dice_.one_in(200)) reweigh();
    clock_.advance_to(clock_.uptime() + std::chrono::microseconds{dice_.between(0, 200)});
    step_thread(*choose());
  }

 private:
  struct Thread {
    [[nodiscard]] bool steppable() const { return !tasks.empty() && !in_a_step; }

    detail::TaskLoop* loop = nullptr;
    std::vector<detail::Task*> tasks;
    std::size_t weight = 1;
    bool in_a_step = false;
    /// The rest describe the round under way, or the last one if the thread is asleep.
    std::size_t next = 0;
    bool worked = false;
    bool asleep = false;
    detail::Uptime deadline = detail::Uptime::max();
  };

  /// Uneven weights starve some threads for a while, which fills queues and spreads barriers apart.
  void reweigh() {
    for (Thread& thread : threads_) thread.weight = dice_.pick<std::size_t>({1, 8, 8, 40});
  }

  [[nodiscard]] bool can_run(const Thread& thread) const {
    return thread.steppable() && (!thread.asleep || thread.loop->woken() || thread.deadline <= clock_.uptime());
  }

  std::vector<Thread>::iterator choose() {
    const detail::Uptime earliest = ready_at();
    if (earliest == detail::Uptime::max()) throw std::logic_error("a deadlock or a lost wake-up: every loop sleeps");
    clock_.advance_to(earliest);
    auto chosen = threads_.end();
    std::size_t total = 0;
    for (auto thread = threads_.begin(); thread != threads_.end(); ++thread) {
      if (can_run(*thread) && dice_.below(total += thread->weight) < thread->weight) chosen = thread;
    }
    return chosen;
  }

  static void step_thread(Thread& thread) {
    if (thread.next == 0) {
      thread.loop->take_wake();
      thread.worked = thread.asleep = false;
      thread.deadline = detail::Uptime::max();
    }
    detail::Task* const task = thread.tasks[thread.next];
    thread.in_a_step = true;
    const detail::Outcome outcome = task->step();
    thread.in_a_step = false;
    if (outcome == detail::Outcome::done) {
      std::erase(thread.tasks, task);
    } else {
      ++thread.next;
    }
    if (outcome == detail::Outcome::worked || outcome == detail::Outcome::done) {
      thread.worked = true;
    } else {
      thread.deadline = std::min(thread.deadline, task->deadline());
    }
    if (thread.next == thread.tasks.size()) {
      thread.next = 0;
      thread.asleep = !thread.worked;
    }
  }

  SimulatedClock& clock_;
  Dice dice_;
  std::vector<Thread> threads_;
};

}  // namespace weir::simulation

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <latch>
#include <thread>

#include "threads/cores.hpp"
#include "threads/signal_stack.hpp"
#include "threads/thread_sanitizer.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {
namespace {

// About what parking and waking cost, so a busy job seldom sleeps and a quiet one wastes little.
constexpr Uptime spin_before_parking = std::chrono::microseconds{30};

void relax_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Steps a loop's tasks in turn until all are done.
void run_loop(TaskLoop& loop, bool may_spin) {
  const Clock& clock = system_clock();
  std::vector<Task*> tasks = loop.tasks;
  auto account_for = [&, since = clock.uptime()](std::atomic<std::uint64_t>* account) mutable {
    const Uptime now = clock.uptime();
    if (account != nullptr)
      account->fetch_add(static_cast<std::uint64_t>((now - since).count()), std::memory_order_relaxed);
    return since = now;
  };
  while (!tasks.empty()) {
    loop.take_wake();
    bool worked = false;
    bool blocked = false;
    Uptime deadline = Uptime::max();
    std::erase_if(tasks, [&](Task* task) {
      const Outcome outcome = task->step();
      worked = worked || outcome == Outcome::worked || outcome == Outcome::done;
      blocked = blocked || outcome == Outcome::blocked;
      deadline = std::min(deadline, task->deadline());
      return outcome == Outcome::done;
    });
    Uptime now = account_for(worked ? &loop.busy_ns : nullptr);
    if (worked) continue;

    const Uptime spin_until = std::min(deadline, may_spin ? now + spin_before_parking : now);
    for (; now < spin_until && !loop.woken(); now = clock.uptime()) relax_processor();
    // A blocked worker surfaces now and then, so that its time shows in the metrics while it is still blocked.
    const Uptime longest = blocked ? std::chrono::milliseconds{200} : Uptime::max();
    if (now < deadline && !loop.woken()) loop.park(std::min(deadline - now, longest));
    account_for(blocked ? &loop.blocked_ns : nullptr);
  }
}

/// Each worker keeps a oneTBB thread for the whole run, so all the jobs in a process must fit oneTBB's pool at once.
class PoolReservation {
 public:
  explicit PoolReservation(std::size_t workers) : workers_(workers) {
    // By default the pool has one thread fewer than there are cores. The lowest limit in force wins.
    const std::size_t limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    granted_ = reserved().fetch_add(workers) + workers < limit;
  }
  ~PoolReservation() { reserved() -= workers_; }

  [[nodiscard]] bool granted() const { return granted_; }

 private:
  static std::atomic<std::size_t>& reserved() {
    static std::atomic<std::size_t> count = 0;
    return count;
  }

  // oneTBB makes threads only as arenas ask for them, and never more than 256 on a small machine.
  tbb::global_control control_{tbb::global_control::max_allowed_parallelism, 257};
  std::size_t workers_;
  bool granted_ = false;
};

class ParallelExecutor final : public Executor {
 public:
  explicit ParallelExecutor(bool pin) : pin_(pin) {}

  void run(std::span<TaskLoop* const> loops) override {
    std::vector<TaskLoop*> workers;
    std::vector<std::jthread> threads;
    for (TaskLoop* loop : loops) {
      if (loop->blocking) {
        threads.emplace_back([loop] { run_loop(*loop, false); });
      } else {
        workers.push_back(loop);
      }
    }
    if (workers.empty()) return;

    const std::vector<unsigned> cores = allowed_cores();
    const bool may_spin = workers.size() <= usable_cores();
    const auto work = [&](std::size_t index) {
      const bool pinned = pin_ && !cores.empty();
      if (pinned) set_allowed_cores({cores[index % cores.size()]});
      const SignalStack signal_stack;
      run_loop(*workers[index], may_spin);
      if (pinned) set_allowed_cores(cores);
    };
    if (under_thread_sanitizer || !run_in_arena(workers.size(), work)) {
      for (std::size_t index = 0; index < workers.size(); ++index) threads.emplace_back(work, index);
    }
    threads.clear();
  }

 private:
  /// False, having run nothing, if the host program has limited oneTBB to too few threads.
  static bool run_in_arena(std::size_t count, const auto& work) {
    const PoolReservation reservation(count);
    if (!reservation.granted()) return false;
    tbb::task_arena arena(static_cast<int>(count), 0);
    // Shared, because a worker is still inside `count_down` when the wait returns.
    const auto finished = std::make_shared<std::latch>(count);
    for (std::size_t index = 0; index < count; ++index) {
      arena.enqueue([&work, finished, index] {
        work(index);
        finished->count_down();
      });
    }
    finished->wait();
    return true;
  }

  bool pin_;
};

}  // namespace

std::unique_ptr<Executor> make_parallel_executor(bool pin) { return std::make_unique<ParallelExecutor>(pin); }

}  // namespace weir::detail

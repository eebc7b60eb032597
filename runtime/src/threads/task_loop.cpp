#include "weir/internal/task.hpp"

namespace weir::detail {
namespace {

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
  [[nodiscard]] Uptime uptime() const override { return std::chrono::steady_clock::now().time_since_epoch(); }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

void TaskLoop::wake() {
  if (woken_.exchange(true) || !parked_.load()) return;
  // Taking the lock waits until the sleeper is past its last look at `woken_`.
  {
    const std::lock_guard lock(mutex_);
  }
  condition_.notify_one();
}

void TaskLoop::park(Uptime limit) {
  std::unique_lock lock(mutex_);
  parked_ = true;
  condition_.wait_for(lock, std::min<Uptime>(limit, std::chrono::hours{1}), [&] { return woken_.load(); });
  parked_ = false;
}

}  // namespace weir::detail

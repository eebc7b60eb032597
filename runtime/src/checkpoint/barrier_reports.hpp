// Where tasks hand in what they captured at a barrier.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "weir/detail/stage.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

struct LaneReport {
  /// Found by the task since this process started.
  std::uint64_t late = 0;

  /// The rest is for an operator's lane under checkpoints. The lane leaves its writers alone until the next
  /// barrier, which is not requested before this one's checkpoint is written.
  StateWriter* state = nullptr;
  StateWriter* transient = nullptr;
  std::size_t node = 0;
  std::size_t lane = 0;
  /// `state` starts the lane's chain again, rather than adding to it.
  bool everything = false;
  Time watermark = minus_infinity;
  Time last_time = minus_infinity;
  std::uint64_t keys = 0;
  Uptime alignment{};
};

/// Thread-safe.
class BarrierReports {
 public:
  BarrierReports(std::size_t tasks, TaskLoop& collector) : tasks_(tasks), collector_(collector) {}

  void hand_in(const LaneReport& report) {
    const std::lock_guard lock(mutex_);
    reports_.push_back(report);
    if (reports_.size() == tasks_) collector_.wake();
  }

  /// None until every task has reported.
  std::optional<std::vector<LaneReport>> collect() {
    const std::lock_guard lock(mutex_);
    if (reports_.size() < tasks_) return std::nullopt;
    return std::exchange(reports_, {});
  }

 private:
  std::size_t tasks_;
  TaskLoop& collector_;
  std::mutex mutex_;
  std::vector<LaneReport> reports_;
};

}  // namespace weir::detail

// Owns what one task keeps for one operator, shows its size in the metrics, and holds the job to its memory limit.
#pragma once

#include "job/job_context.hpp"
#include "weir/detail/state/operator_state.hpp"

namespace weir::detail {

/// Belongs to the task's lane.
class StateMeter {
 public:
  StateMeter(JobContext& job, NodeMetrics& metrics);

  OperatorState& state() { return state_; }
  /// Makes the metrics exact, with `more_entries` for what senders hold. Returns when to call it again though nothing
  /// has changed; `Uptime::max()` for never.
  Uptime refresh(std::size_t more_entries);

 private:
  void show_bytes(std::size_t bytes);

  JobContext& job_;
  NodeMetrics& metrics_;
  /// This meter's part of the metrics, which it shares with the lane's others of the same node.
  std::size_t shown_entries_ = 0;
  std::size_t shown_bytes_ = 0;
  /// Since memory was last given back to the system, and when that is next due.
  std::size_t peak_bytes_ = 0;
  Uptime trim_at_ = Uptime::max();
  OperatorState state_;
};

}  // namespace weir::detail

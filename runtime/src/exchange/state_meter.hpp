// Keeps a node's state metrics current, and holds the job to its memory limit.
#pragma once

#include <functional>

#include "job/job_context.hpp"
#include "weir/detail/stage.hpp"

namespace weir::detail {

/// For one operator or one sender, in its lane. Measuring samples every table, so it is done at most every 20 ms.
class StateMeter {
 public:
  StateMeter(const JobContext& job, NodeMetrics& metrics, std::function<StateSize()> measure)
      : job_(job), metrics_(metrics), measure_(std::move(measure)) {}

  void note_change() { stale_ = true; }
  /// Measures if that is due. Returns when to call it again; `Uptime::max()` if the metrics are current.
  Uptime refresh();
  void refresh_now();

 private:
  const JobContext& job_;
  NodeMetrics& metrics_;
  std::function<StateSize()> measure_;
  /// This meter's part of the metrics, which it shares with the lane's others of the same node.
  StateSize reported_;
  Uptime next_ = Uptime::min();
  bool stale_ = false;
};

}  // namespace weir::detail

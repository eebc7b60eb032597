// Where the lanes' records go. Filled before any task runs, and then left as it is.
#pragma once

#include <memory>
#include <vector>

#include "commits/output.hpp"
#include "exchange/progress_board.hpp"
#include "job/per_lane.hpp"
#include "shuffle/shuffle.hpp"
#include "weir/internal/edge.hpp"

namespace weir::detail {

struct Wiring {
  Outputs& outputs;
  /// By node and lane: the edges that lead to it.
  PerLane<std::vector<std::unique_ptr<Edge>>> in_edges;
  /// By node.
  std::vector<ProgressBoard> progress;
  /// By lane: its source task has set an alarm to post the inputs' progress, and need not be woken for that.
  std::vector<std::atomic<bool>> posts_progress_soon;
  /// By node: the watermark that a restart found it at.
  std::vector<Time> resumed_at{};
  /// By node.
  std::vector<Lateness> lateness{};
  /// Null unless the job has several shards.
  Shuffle* shuffle = nullptr;
};

}  // namespace weir::detail

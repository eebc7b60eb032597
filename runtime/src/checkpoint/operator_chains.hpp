// Writes the pieces of operators' state to the store as they come, and then names them in the manifest.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "checkpoint/barrier_reports.hpp"
#include "checkpoint/saved_job.hpp"
#include "weir/internal/checkpoint_store.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Belongs to the coordinator's thread. No manifest may be published between a piece and its `finish`.
class OperatorChains {
 public:
  OperatorChains(const Plan& plan, CheckpointStore& store) : plan_(plan), store_(store) {}

  /// Returns the bytes written.
  std::uint64_t write(StatePiece piece);
  /// Adds the chains to `manifest`, and returns what the header says of the operators.
  std::vector<SavedOperator> finish(const std::vector<LaneReport>& reports, Manifest& manifest);

 private:
  const Plan& plan_;
  CheckpointStore& store_;
  /// By the chain's name, since the last `finish`.
  std::map<std::string, std::vector<Segment>> written_;
};

}  // namespace weir::detail

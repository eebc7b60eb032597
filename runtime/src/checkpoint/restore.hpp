// Reads a checkpoint or a savepoint for a job that may have changed since. Changes nothing.
#pragma once

#include <set>
#include <vector>

#include "checkpoint/lane_loader.hpp"
#include "checkpoint/saved_job.hpp"
#include "job/job_context.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

/// The reasons why a job cannot go on from what was saved. They are gathered, so that one attempt shows them all.
struct Refusals {
  [[nodiscard]] bool any() const { return !of_state.empty() || !of_ports.empty(); }
  void throw_if_any() const;

  /// Such as `the checkpoint in 'state'`.
  std::string saved_in;
  std::vector<std::string> of_state;
  /// What inputs and outputs have thrown.
  std::vector<std::string> of_ports;
  /// The inputs and outputs that it would add nothing to ask.
  std::set<std::string> ports_at_fault;
};

struct Restored {
  /// After `--drop-state` and `--rename-state`. For a fresh start, a new header whose id is 0.
  SavedJob saved;
  PerLane<LaneLoader> lanes;
  /// By node.
  std::vector<Lateness> lateness;
  /// The state is a savepoint's, so the outputs begin afresh.
  bool from_savepoint = false;
  Refusals refusals{};
};

/// `store` is null without checkpoints. Throws if what was saved cannot be read, and returns the reasons if it does not
/// fit.
Restored restore(const JobContext& job, const CheckpointStore* store);

}  // namespace weir::detail

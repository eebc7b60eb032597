// Reads a checkpoint for a job that may have changed since, or refuses it. Changes nothing.
#pragma once

#include <vector>

#include "checkpoint/lane_loader.hpp"
#include "checkpoint/saved_job.hpp"
#include "job/job_context.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

struct Restored {
  /// Without what `--drop-state` names. For a fresh start, a new header whose id is 0.
  SavedJob saved;
  PerLane<LaneLoader> lanes;
};

/// `store` is null without checkpoints. Throws an Error that names the directory and what does not agree.
Restored restore(const JobContext& job, const CheckpointStore* store);

/// Empty if the manifest has none of that name.
const std::vector<Segment>& chain_of(const Manifest& manifest, const std::string& name);

}  // namespace weir::detail

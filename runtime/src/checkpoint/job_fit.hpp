// Finds every reason why a checkpoint does not fit a job that may have changed since. Pure functions.
#pragma once

#include <string>
#include <vector>

#include "checkpoint/state_changes.hpp"

namespace weir::detail {

using Reasons = std::vector<std::string>;

/// Of `--name`, `--recount` and `--shard`.
Reasons identity_misfits(const SavedJob& saved, const Plan& plan);
Reasons input_misfits(const SavedInput& saved, const Graph& graph, const StateChanges& changes);
Reasons output_misfits(const SavedOutput& saved, const Graph& graph);
/// `node` is null if the job has no operator of that name. The saved shapes get their fields' new names.
Reasons operator_misfits(SavedOperator& saved, const Node* node, const StateChanges& changes);

/// The lateness of an operator that is to have `allowed` from now on.
Lateness resumed_lateness(const SavedJob& job, const SavedOperator& saved, Duration allowed);

}  // namespace weir::detail

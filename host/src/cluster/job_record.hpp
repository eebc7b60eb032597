// What a cluster's first process settles for all that follow: which job it is, and where it begins.
#pragma once

#include <map>
#include <string>

#include "weir/internal/plan.hpp"
#include "weir/record.hpp"
#include "weir/run.hpp"

namespace weir::detail {

WEIR_RECORD(ClusterStart, run_id, savepoint, positions)

/// It is stored with its shape, so a later version may add fields.
struct JobRecord {
  std::uint32_t shards = 1;
  /// By what a refusal calls each part of the job. Only hashes are kept, since a parameter may be a secret.
  std::map<std::string, std::uint64_t> parts;
  ClusterStart start;
};
WEIR_RECORD(JobRecord, shards, parts, start)

/// All but its `start`. `plan` has its defaults.
JobRecord describe_job(const Plan& plan, const RunOptions& options);

/// Throws an Error that names every difference. `from` is this process's `--from`, and `place` the job's topic.
void require_same_job(const JobRecord& settled, const JobRecord& own, const std::string& from,
                      const std::string& place);

}  // namespace weir::detail

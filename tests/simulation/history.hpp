// One job's whole life under faults, compared with a run that had none.
#pragma once

#include <cstdint>

namespace weir::simulation {

/// What histories went through, so that a test can tell that they went through something.
struct Tally {
  std::uint64_t kills = 0;
  std::uint64_t power_cuts = 0;
  std::uint64_t disk_errors = 0;
  std::uint64_t stops = 0;
  /// Lives that ended while they were starting, or before their first checkpoint, and had one to resume from.
  std::uint64_t cut_short_recoveries = 0;
  /// Of one output. Then those through which the other outputs got to their end, and those that a stop gave up on.
  std::uint64_t outages = 0;
  std::uint64_t outages_to_the_end = 0;
  std::uint64_t stops_in_outages = 0;
  std::uint64_t repeated_commits = 0;
  std::uint64_t resumes = 0;
  std::uint64_t checkpoints = 0;
  std::uint64_t rows = 0;
  std::uint64_t corrections = 0;
  std::uint64_t late = 0;
  std::uint64_t rejected = 0;
  /// Rolled files that were taken away before the job had finished.
  std::uint64_t shipped_early = 0;
  /// Runs from a savepoint, and those of them whose savepoint was taken beside the running job.
  std::uint64_t forks = 0;
  std::uint64_t live_forks = 0;
};

/// Throws std::logic_error, with the story so far, if a promise is broken. A seed always gives the same history.
void run_history(std::uint64_t seed, Tally& tally);

}  // namespace weir::simulation

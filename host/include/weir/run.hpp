// Runs a job in the caller's process, as `weir run` does.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/graph.hpp"
#include "weir/time.hpp"

namespace weir {

/// Each member is the flag of `weir run` with the same name, and takes the same text.
struct RunOptions {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  /// (name, where)
  Pairs inputs{};
  Pairs outputs{};
  std::string output_dir{};
  /// (name, value)
  Pairs params{};
  /// ("PORT.OPTION", value)
  Pairs settings{};
  /// 0 for every core that the process may use.
  unsigned workers = 0;
  bool pin_workers = false;
  std::string checkpoint_dir{};
  Duration checkpoint_every = std::chrono::seconds{1};
  std::vector<std::string> drop_state{};
  std::string name{};
  bool recount = false;
  /// "FROM..TO"
  std::string replace{};
  /// "I/N"
  std::string shard{};
  /// In bytes; 0 for none.
  std::uint64_t memory_limit = 0;
  /// Stops the job as SIGTERM stops the program.
  std::stop_token stop{};
};

/// Record counts cover the job's whole life, across restarts.
struct Summary {
  std::uint64_t records_in = 0;
  std::uint64_t records_late = 0;
  std::uint64_t records_rejected = 0;
  std::uint64_t checkpoints_completed = 0;
  double seconds = 0;
  /// The inputs ended, as opposed to the job being stopped.
  bool finished = false;
};

/// Returns when the job ends or is stopped, and throws `weir::Error` if it fails. The job runs on threads of its
/// own; several may run at once. Unlike the program, it drops the rows of every output that is left unbound.
/// `job` comes from `WEIR_JOB` or `weir::define_job`.
Summary run(const detail::JobDefinition& job, const RunOptions& options = {});

}  // namespace weir

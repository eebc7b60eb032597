// A job as one process runs it: the whole of it, or whichever shards of a cluster the process is given.
#pragma once

#include "weir/internal/latest_rows.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

class JobRun {
 public:
  virtual ~JobRun() = default;

  /// `--check`: all that `start` tries, changing nothing. Use it instead of `start`.
  virtual void check() = 0;
  /// Throws if the job is refused.
  virtual void start() = 0;
  /// After `start`: runs on threads until the job ends or is stopped, and throws what made it fail.
  virtual void run() = 0;

  /// The rest may be called from any thread at any time, and take no lock that a worker waits for.
  /// Takes a last checkpoint if there are checkpoints, leaves open windows open, and lets `run` return.
  virtual void request_stop() = 0;
  [[nodiscard]] virtual const Graph& graph() const = 0;
  /// Before `start` has returned, it has names but no figures.
  [[nodiscard]] virtual Status status() const = 0;
  /// Empty unless the plan has `keep_recent_rows`.
  [[nodiscard]] virtual LatestRows recent_rows(std::size_t output) const = 0;
};

}  // namespace weir::detail

// One run of a job, from its start or its checkpoint to its end, a stop or a failure.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/internal/latest_rows.hpp"
#include "weir/internal/plan.hpp"
#include "weir/internal/status.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

class Execution {
 public:
  /// Touches nothing outside the process. Throws UsageError for a plan that cannot work.
  explicit Execution(Plan plan);
  ~Execution();

  /// `--check`: all that `start` tries, changing nothing. Use it instead of `start`.
  void check();

  /// For the first process of a cluster: finds where the inputs begin, and changes nothing. Use it instead of `start`.
  ClusterStart settle_start();

  /// Locks the directory, restores, reads the lookup tables, opens the inputs, checks every output and only then opens
  /// them.
  void start();

  /// After `start`: runs on threads until the job ends or is stopped, and throws what made it fail.
  void run();

  /// For a caller that steps the tasks itself: they exist after `start`, and `finish` follows once all are done.
  [[nodiscard]] std::span<TaskLoop* const> loops() const;
  void finish();
  /// The next checkpoint begins now, if anything has changed since the last.
  void request_checkpoint();

  /// The rest may be called from any thread at any time, and take no lock that a worker waits for.
  /// Takes a last checkpoint if there is a directory, leaves open windows open, and lets `run` return.
  void request_stop();
  [[nodiscard]] const Graph& graph() const;
  /// Before `start` has returned, it has names but no figures.
  [[nodiscard]] Status status() const;
  /// Empty unless the plan has `keep_recent_rows`.
  [[nodiscard]] LatestRows recent_rows(std::size_t output) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::detail

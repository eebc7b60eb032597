// Looks at a job once a second, so that health does not depend on who asks and a page opens with its charts full.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "monitoring/health.hpp"
#include "monitoring/metric_set.hpp"
#include "weir/internal/job_run.hpp"

namespace weir::detail {

struct RecordCounts {
  static RecordCounts of_process(const Status& status);
  /// Across restarts.
  static RecordCounts of_whole_life(const Status& status);

  std::uint64_t records = 0;
  std::uint64_t late = 0;
  std::uint64_t partly_late = 0;
  std::uint64_t rejected = 0;
};

/// This process's running totals at one moment.
struct Sample {
  Time at;
  RecordCounts counts;
  std::uint64_t checkpoints = 0;
  double checkpoint_seconds = 0;
};

struct Observations {
  Health health;
  /// The error that ended the job.
  std::optional<std::string> failure;
  /// The last five minutes, oldest first.
  std::deque<Sample> history;
  /// Records a second over the last few seconds, for each node: those that an output takes, or any other sends.
  std::vector<double> node_rates;
  /// The shares of the workers' time over the last few seconds.
  double busy = 0;
  double blocked = 0;
};

/// Thread-safe. Its lock is never taken by a worker.
class Monitor {
 public:
  explicit Monitor(const JobRun& job);

  [[nodiscard]] const JobRun& job() const { return job_; }
  /// The job's metrics at this moment.
  [[nodiscard]] MetricSet metrics() const;
  [[nodiscard]] Health health() const;
  [[nodiscard]] Observations observations() const;
  /// For its owner, once the job has ended: takes a last look, which then stands.
  void note_end(std::optional<std::string> failure);

 private:
  void look();

  const JobRun& job_;
  HealthWatch watch_;
  std::deque<Status> recent_;
  mutable std::mutex mutex_;
  Observations seen_;
  std::jthread thread_;
};

}  // namespace weir::detail

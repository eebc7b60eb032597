// Without checkpoints: commits one output's rows as they come, on a thread of its own.
#pragma once

#include "commits/output.hpp"
#include "job/job_task.hpp"

namespace weir::detail {

class Committer final : public JobTask {
 public:
  /// How the job ended, once every row has been written to its output.
  enum class Ending : std::uint8_t { not_yet, stopped, finished };

  Committer(JobContext& job, Output& output, const std::atomic<Ending>& ending);

 private:
  Outcome work() override;

  Output& output_;
  const std::atomic<Ending>& ending_;
  std::uint64_t commits_ = 0;
  /// A token bucket, kept as the time at which it would be empty.
  Uptime spent_until_ = Uptime::min();
};

}  // namespace weir::detail

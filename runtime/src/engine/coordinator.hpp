// Decides when barriers flow: for each checkpoint, and once more to end the job.
#pragma once

#include <optional>

#include "checkpoint/checkpoint_writer.hpp"
#include "commits/committer.hpp"
#include "reading/scheduler.hpp"

namespace weir::detail {

/// One barrier is under way at a time, and the next starts only when the last one's rows are committed.
class Coordinator final : public JobTask {
 public:
  /// `writer` is null without checkpoints.
  Coordinator(JobContext& job, Outputs& outputs, Scheduler& scheduler, BarrierReports& reports,
              std::unique_ptr<CheckpointWriter> writer, std::uint64_t epoch);

  /// Any thread may read it.
  [[nodiscard]] const std::atomic<Committer::Ending>& ending() const { return ending_; }

 private:
  Outcome work() override;
  Outcome start_barrier_if_due();
  Outcome complete(const std::vector<LaneReport>& reports);
  void warn_if_span_is_cut(const TimeSpan& span) const;
  void end(bool finished);

  Outputs& outputs_;
  Scheduler& scheduler_;
  BarrierReports& reports_;
  std::unique_ptr<CheckpointWriter> writer_;
  std::uint64_t next_id_;
  /// The barrier under way, if its id is not 0.
  Barrier barrier_;
  Uptime due_;
  /// The scheduler's version at this process's last checkpoint.
  std::optional<std::uint64_t> saved_version_;
  std::atomic<Committer::Ending> ending_ = Committer::Ending::not_yet;
};

}  // namespace weir::detail

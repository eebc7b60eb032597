// Decides when barriers flow: for each checkpoint, and once more to end the job.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "checkpoint/checkpoint_writer.hpp"
#include "commits/committer.hpp"
#include "reading/scheduler.hpp"

namespace weir::detail {

/// One barrier is under way at a time. It never waits for a sink, until the last barrier is behind it.
class Coordinator final : public JobTask {
 public:
  /// `writer` is null without checkpoints, and `shuffle` without other shards. The writer has the committers that do
  /// not take their rows `from_memory`.
  Coordinator(JobContext& job, std::vector<Committer*> from_memory, Scheduler& scheduler, BarrierReports& reports,
              std::unique_ptr<CheckpointWriter> writer, const Shuffle* shuffle, std::uint64_t epoch);

  /// Once every task is done: whether the inputs ended and the outputs have all their rows.
  [[nodiscard]] bool finished() const { return finished_; }
  /// On the coordinator's thread.
  void request_checkpoint() { due_ = job().uptime(); }

 private:
  Outcome work() override;
  Outcome advance();
  Outcome start_barrier_if_due();
  [[nodiscard]] bool has_news() const;
  Outcome complete(const std::vector<LaneReport>& reports);
  /// For when nothing has been read since the last one.
  void skip_checkpoint(Uptime now);
  void warn_if_span_is_cut(const TimeSpan& span) const;
  Outcome empty_backlogs();
  /// False without checkpoints.
  [[nodiscard]] bool any_backlog(bool (OutputBacklog::*test)() const) const;

  std::vector<Committer*> from_memory_;
  Scheduler& scheduler_;
  BarrierReports& reports_;
  std::unique_ptr<CheckpointWriter> writer_;
  const Shuffle* shuffle_;
  /// These two are as they were before the last barrier was asked for, and so are true of its checkpoint.
  std::uint64_t shuffle_version_ = 0;
  bool other_shards_ended_ = true;
  std::uint64_t next_id_;
  /// The barrier under way, if its id is not 0.
  Barrier barrier_;
  Uptime due_;
  /// The scheduler's version at this process's last checkpoint, if nothing has changed since while that stays.
  std::optional<std::uint64_t> saved_version_;
  /// Of this process's own.
  bool has_checkpoint_ = false;
  bool past_last_barrier_ = false;
  bool finished_ = false;
};

}  // namespace weir::detail

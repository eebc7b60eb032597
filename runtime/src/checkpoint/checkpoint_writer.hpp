// Writes checkpoints, and keeps in them the rows that the outputs have yet to commit.
#pragma once

#include <span>
#include <vector>

#include "checkpoint/barrier_reports.hpp"
#include "checkpoint/operator_chains.hpp"
#include "checkpoint/output_backlog.hpp"
#include "checkpoint/saved_job.hpp"
#include "job/job_context.hpp"
#include "shuffle/shuffle.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

/// Belongs to the coordinator, whose thread waits for the disk but never for a sink.
class CheckpointWriter {
 public:
  /// `saved` is the checkpoint that the job resumes from, or a fresh job's header. The committers' sinks are open.
  /// `shuffle` is null unless the job has several shards.
  CheckpointWriter(JobContext& job, std::span<Committer* const> committers, CheckpointStore& store, SavedJob saved,
                   Shuffle* shuffle);

  /// One for each committer.
  [[nodiscard]] std::span<OutputBacklog> backlogs() { return backlogs_; }
  /// Takes note of what the sinks have done, and moves rows to disk where they have piled up. Returns whether there
  /// was anything to do.
  bool tend_outputs();

  /// For the barrier under way. Returns whether there were any.
  bool write_state(std::vector<StatePiece> pieces);
  void publish(Cut cut, const std::vector<LaneReport>& reports);
  /// Whether a sink has done something that the directory does not record.
  [[nodiscard]] bool outdated() const { return outdated_; }
  /// Publishes the last checkpoint again with what the sinks have done since. Only after this process's own first
  /// checkpoint, and with no barrier under way.
  void republish();

 private:
  void write_manifest(Manifest manifest);

  JobContext& job_;
  CheckpointStore& store_;
  Shuffle* shuffle_;
  OperatorChains operators_;
  SavedJob saved_;
  OperatorCounts counts_before_start_;
  /// They refer to `saved_.outputs`, which therefore never grows after the constructor.
  std::vector<OutputBacklog> backlogs_;
  std::uint64_t written_bytes_ = 0;
  bool outdated_ = false;
};

}  // namespace weir::detail

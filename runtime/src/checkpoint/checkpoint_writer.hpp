// Writes checkpoints, and commits the rows that each holds once it is durable.
#pragma once

#include <vector>

#include "checkpoint/barrier_reports.hpp"
#include "checkpoint/saved_job.hpp"
#include "commits/output.hpp"
#include "job/job_context.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

/// Belongs to the coordinator, whose thread may wait.
class CheckpointWriter {
 public:
  /// `saved` is the checkpoint that the job resumes from, or a fresh job's header. The sinks are open.
  CheckpointWriter(JobContext& job, Outputs& outputs, CheckpointStore& store, SavedJob saved);

  /// Moves rows of the next checkpoint from memory to disk where they have piled up. Returns whether any had.
  bool spill();
  void publish(Cut cut, const std::vector<LaneReport>& reports);
  /// Commits what the last checkpoint holds, if that is still to do. Returns whether it was.
  bool commit();
  /// Whether the directory still holds rows that have been committed since.
  [[nodiscard]] bool holds_committed_rows() const { return holds_committed_rows_; }
  /// Publishes the last checkpoint again without them. Only straight after this process's own checkpoint, with
  /// nothing read since.
  void settle();

 private:
  struct Spilled {
    std::vector<Segment> segments;
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
  };

  Segment add(std::span<const std::string_view> parts);
  void spill(std::size_t output);
  void save_operators(const std::vector<LaneReport>& reports, Manifest& manifest);
  void write_manifest(Manifest manifest);

  JobContext& job_;
  Outputs& outputs_;
  CheckpointStore& store_;
  SavedJob saved_;
  std::uint64_t late_before_start_;
  std::vector<Spilled> spilled_;
  std::uint64_t written_bytes_ = 0;
  bool holds_committed_rows_ = false;
};

}  // namespace weir::detail

// The rows that wait in the checkpoint store for one output, and the rules by which they are offered to its sink.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/saved_job.hpp"
#include "commits/committer.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

/// The rows form a queue of commits, of which only the first is ever offered, and only once a durable manifest has it
/// first. From then on it keeps its id and its bytes. So after a crash that commit alone can come again.
///
/// Belongs to the coordinator's thread.
class OutputBacklog {
 public:
  /// Keeps `record` up to date, and offers the first commit of a checkpoint that the job resumes from.
  OutputBacklog(Committer& committer, CheckpointStore& store, SavedOutput& record, std::uint64_t byte_limit);

  /// Moves rows of the coming checkpoint from memory to disk if they have piled up. Returns whether they had.
  bool spill(std::uint64_t checkpoint);
  /// Puts all that checkpoint's rows in the queue. `finished`: the inputs have ended.
  void enqueue(std::uint64_t checkpoint, bool finished);
  /// Takes note of what the sink has done. Returns whether that has changed the record.
  bool hear_from_sink();
  /// After the last checkpoint: has the sink closed, if it has every row by now.
  void close_if_empty(bool finished);

  /// These two go before and after each `CheckpointStore::publish`.
  void add_chains(Manifest& manifest) const;
  void published();

  /// The next commit is held back until a manifest records the last.
  [[nodiscard]] bool awaits_manifest() const { return !record_.commits.empty() && !offered_; }
  /// The sink may have something to do once a manifest has its state, so it must not be closed before.
  [[nodiscard]] bool closing_awaits_manifest() const { return has_unsaved_state_ && output().watermark() != nullptr; }
  /// The sink is behind, and so many rows wait that the inputs should pause.
  [[nodiscard]] bool full() const;
  [[nodiscard]] bool closed() const { return closed_; }
  /// If the sink gave up for a stop, a warning that tells of it.
  [[nodiscard]] std::optional<std::string> warning() const;
  [[nodiscard]] bool ended() const { return closed_ || gave_up_.has_value(); }
  /// Since the last call.
  std::uint64_t take_written_bytes();

 private:
  [[nodiscard]] Output& output() const { return committer_.output(); }
  Segment add(std::span<const std::string_view> parts);
  void move_to_disk(std::uint64_t checkpoint);
  void join_small_segments();
  [[nodiscard]] std::vector<Segment>::const_iterator end_of_first_commit() const;
  void offer_first_commit();
  void show() const;

  Committer& committer_;
  CheckpointStore& store_;
  SavedOutput& record_;
  std::uint64_t byte_limit_;
  /// Those of `record_.commits`, in order.
  std::vector<Segment> segments_;
  /// Rows that no checkpoint covers yet.
  std::vector<Segment> spilled_segments_;
  SavedCommit spilled_;
  std::uint64_t written_bytes_ = 0;
  bool offered_ = false;
  /// No manifest has the sink's latest state yet.
  bool has_unsaved_state_ = false;
  bool closing_ = false;
  bool closed_ = false;
  std::optional<std::string> gave_up_;
};

}  // namespace weir::detail

// One shard's part in the exchange between shards. A job on one machine has none.
//
// Parcels for other shards wait here, and leave in the transaction that makes their checkpoint durable, with the
// progress of their senders. So a parcel is never withdrawn, and no barrier has to cross machines.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "job/job_context.hpp"
#include "shuffle/delivery.hpp"
#include "shuffle/other_shards.hpp"

namespace weir::detail {

/// Thread-safe, apart from the calls that name their thread.
class Shuffle {
 public:
  /// `coordinator` is woken when the outbox is full, and when the other shards have ended.
  Shuffle(JobContext& job, std::string run_id, SavedShuffle saved, TaskLoop& coordinator);

  /// Whether the operator's records may come from other shards.
  [[nodiscard]] bool feeds(const Node& node) const { return fed_.contains(&node); }
  [[nodiscard]] const OtherShards& other_shards() const { return other_shards_; }
  /// The watermark that the others have been told for this shard's part of an input. Before any task runs.
  [[nodiscard]] Time announced_watermark(std::size_t input) const;

  // For senders. `epoch` is the id of the barrier that the caller has yet to pass.
  void add_parcels(std::uint64_t epoch, std::uint32_t shard, SentParcels parcels);
  /// As the sender passes that barrier, and after its parcels.
  void add_progress(std::uint64_t epoch, const std::string& operator_name, const Progress& progress);
  /// If so, no more should be read until that barrier has been asked for.
  [[nodiscard]] bool is_full(std::uint64_t epoch) const;

  // For the receiver's thread.
  [[nodiscard]] const std::string& run_id() const { return run_id_; }
  [[nodiscard]] const InboxPosition& inbox_at_start() const { return saved_.inbox; }
  /// The delivery's parcels have been sent on to the lanes.
  void note_taken(std::uint32_t sender, const ShardProgress& progress);
  /// That of the other shards' senders to an operator.
  [[nodiscard]] Progress progress_to(const std::string& operator_name) const;
  /// That progress has been sent on too.
  void note_progress_sent();
  void note_barrier(InboxPosition position);

  // For the coordinator's thread.
  /// Rises with every delivery.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  /// The lanes have been told that no other shard will send any more.
  [[nodiscard]] bool ended() const { return ended_; }
  /// Once every task has passed the barrier: sends what came before it, with the next manifest. Returns what that
  /// manifest must hold.
  SavedShuffle send(std::uint64_t epoch, std::vector<InputProgress> inputs);
  void note_durable();

 private:
  struct Outbox {
    /// By shard.
    std::vector<std::vector<SentParcels>> parcels;
    std::map<std::string, Progress> progress;
    std::atomic<std::size_t> bytes = 0;
  };

  JobContext& job_;
  std::string run_id_;
  std::uint32_t own_shard_;
  TaskLoop& coordinator_;
  std::set<const Node*> fed_;
  /// The receiver's, by shard.
  std::vector<ShardProgress> heard_;
  OtherShards other_shards_;
  std::atomic<std::uint64_t> version_ = 0;
  std::atomic<bool> ended_ = false;

  std::mutex mutex_;
  /// By the epoch's parity, since one barrier is under way at a time.
  std::array<Outbox, 2> outboxes_;
  /// As of the last barrier.
  SavedShuffle saved_;
};

}  // namespace weir::detail

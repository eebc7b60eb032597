// Deals chunks of all the inputs' partitions to the workers, lowest watermark first.
//
// No partition belongs to a worker. A chunk is claimed, taken from its partition, decoded, admitted and then pushed
// through the worker's steps. Only `admit` is serial: it gives the chunk its starting watermark and position, in the
// order that the chunks were taken. Progress reports cover admitted chunks only, and a worker sends one only when it
// holds no admitted chunk, so the lowest progress among the workers is a true promise.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "reading/input.hpp"

namespace weir::detail {

struct Claim {
  PartitionState* partition = nullptr;
  std::size_t max_records = 0;
  /// Set by `Scheduler::taken`.
  std::uint64_t ticket = 0;
};

struct ChunkSummary {
  /// Decoded records, including those that the runtime itself rejects.
  std::size_t decoded = 0;
  std::size_t records = 0;
  std::size_t rejected = 0;
  Time newest = minus_infinity;
  std::optional<Time> promised_watermark;
};

struct ChunkStart {
  Stamp stamp;
  /// The highest event time in the partition before the chunk. Under processing time, the chunk's own time.
  Time newest;
};

/// Thread-safe; one lock, taken a few times a chunk. A lane that is turned away is woken when it may go on.
class Scheduler {
 public:
  explicit Scheduler(JobContext& job);

  [[nodiscard]] std::deque<Input>& inputs() { return inputs_; }
  [[nodiscard]] const std::deque<Input>& inputs() const { return inputs_; }
  /// The loop to wake when the last input ends. Before any task runs.
  void notify_at_end(TaskLoop& loop) { end_listener_ = &loop; }

  /// At most one of the two is set.
  struct Order {
    Barrier barrier;
    Claim claim;
    Uptime retry_at = Uptime::max();
  };
  /// What a lane should do next. Fills `progress` with one for each input.
  Order next(std::size_t lane, std::uint64_t epoch, std::vector<Progress>& progress);
  /// Reports what `Partition::take` said. Returns whether there is a chunk, or a watermark, to admit.
  bool taken(Claim& claim, const Taken& result, Partition::Extent extent);
  /// None until it is the chunk's turn. With `keep_turn`, the next chunk waits for `pass_turn`.
  std::optional<ChunkStart> admit(std::size_t lane, const Claim& claim, const ChunkSummary& chunk, bool keep_turn);
  void pass_turn(const Claim& claim);
  void read_progress(std::uint64_t epoch, std::vector<Progress>& progress);

  /// Counts a bad record that is kept nowhere, and returns how many there have been.
  std::uint64_t count_skipped() { return ++skipped_; }

  /// Claims stop until the chunks in flight are admitted; then the cut is made, and the lanes send the barrier.
  void request_barrier(Barrier barrier);
  /// Once a lane has passed the barrier.
  Cut take_cut();
  [[nodiscard]] bool ended();
  [[nodiscard]] std::uint64_t version();

 private:
  struct Span {
    Time lowest = plus_infinity;
    Time highest = minus_infinity;
  };

  PartitionState* choose(Uptime now, Uptime& retry_at);
  void measure_groups();
  bool is_paused(PartitionState& partition);
  void finish_turn(PartitionState& partition);
  void after_flight(PartitionState& partition);
  void make_cut();
  void copy_progress(std::uint64_t epoch, std::vector<Progress>& progress);
  Uptime share_alarm(std::size_t lane, Uptime now, Uptime retry_at);
  [[nodiscard]] bool all_ended() const;
  [[nodiscard]] std::uint64_t total_version() const;

  JobContext& job_;
  std::deque<Input> inputs_;
  TaskLoop* end_listener_ = nullptr;
  std::atomic<std::uint64_t> skipped_ = 0;

  std::mutex mutex_;
  std::vector<Span> groups_;
  std::size_t claims_in_flight_ = 0;
  /// Lanes that found nothing to claim, and lanes whose chunk waits for its turn.
  std::vector<bool> out_of_work_;
  std::vector<Claim> awaiting_turn_;
  /// One sleeping lane is enough to watch the clock.
  std::size_t alarm_lane_ = 0;
  Uptime alarm_ = Uptime::min();
  Barrier requested_;
  Barrier issued_;
  std::vector<Progress> cut_progress_;
  Cut cut_;
};

}  // namespace weir::detail

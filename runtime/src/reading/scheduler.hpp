// Deals chunks of all the inputs' partitions to the workers. It is the one door through which they reach the rest of
// this folder, and it holds the lock that guards it.
//
// No partition belongs to a worker. A chunk is claimed, taken from its partition, decoded, admitted and then pushed
// through the worker's steps. `admit` gives the chunk its starting watermark and position, in the order that the
// chunks were taken. Progress reports cover admitted chunks only, and a worker sends one only when it holds no
// admitted chunk, so the lowest progress among the workers is a true promise.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "reading/barrier_gate.hpp"
#include "reading/chunk_summary.hpp"
#include "reading/input.hpp"
#include "reading/work_picker.hpp"
#include "threads/resting_workers.hpp"

namespace weir::detail {

/// A lane's right to take one chunk from a partition. The lane reads the first two members, and changes none.
struct Claim {
  PartitionState* partition = nullptr;
  std::size_t max_records = 0;
  std::size_t lane = 0;
  /// See `InputGroup::needs_probe`.
  bool probe = false;
  /// The chunk's place in its partition's `ChunkOrder`.
  std::uint64_t ticket = 0;
  /// When the lane began to keep others from the partition: for its take, and later for its turn.
  Uptime exclusive_since{};
};

/// Thread-safe. The lock is taken three or four times a chunk, for O(log partitions) each time. It is not taken to find
/// that there is no work, to wait for a turn or to read progress, and it is never held around a source's I/O.
/// A lane that is turned away is woken when it may go on.
class Scheduler {
 public:
  explicit Scheduler(JobContext& job);

  [[nodiscard]] std::deque<Input>& inputs() { return inputs_; }
  [[nodiscard]] const std::deque<Input>& inputs() const { return inputs_; }
  /// The loop to wake when the last input ends. Before any task runs.
  void notify_at_end(TaskLoop& loop) { end_listener_ = &loop; }

  /// At most one of the three is set.
  struct Order {
    Barrier barrier;
    Claim claim;
    Uptime retry_at = Uptime::max();
  };
  /// What a lane should do next. Unless that is a claim, it fills `progress` with one for each input.
  Order next(std::size_t lane, std::uint64_t epoch, std::vector<Progress>& progress);
  /// Reports what `Partition::take` said. Returns whether there is a chunk, or a watermark, to admit.
  bool taken(Claim& claim, const Taken& result, Partition::Extent extent);
  /// None until it is the chunk's turn. With `keep_turn`, the next chunk waits for `pass_turn`.
  std::optional<ChunkStart> admit(Claim& claim, const ChunkSummary& chunk, bool keep_turn);
  void pass_turn(const Claim& claim);
  void read_progress(std::uint64_t epoch, std::vector<Progress>& progress) const;

  /// Claims stop until the chunks in flight are admitted; then the cut is made, and the lanes send the barrier.
  void request_barrier(Barrier barrier);
  /// Once a lane has passed the barrier.
  Cut take_cut() { return gate_.take_cut(); }
  [[nodiscard]] bool ended() const;
  /// Rises with every change that a checkpoint would hold.
  [[nodiscard]] std::uint64_t version() const;
  /// The time spent so far in takes, in turns that were kept, and under the lock.
  [[nodiscard]] Uptime serial_time() const { return serial_time_.get(); }

 private:
  class Lock;

  /// What a change leaves to be done once the lock is released.
  struct FollowUp {
    std::optional<std::size_t> lane_in_turn;
    bool input_ended = false;
    bool cut_is_due = false;
  };

  [[nodiscard]] Uptime next_work() const;
  [[nodiscard]] std::uint64_t signals() const;
  Claim try_to_claim(std::size_t lane, std::uint64_t epoch);
  void discover(Input& input);
  FollowUp finish_turn(PartitionState& partition);
  FollowUp finish_claim(PartitionState& partition);
  void follow_up(const FollowUp& due);
  void make_cut();

  JobContext& job_;
  std::deque<Input> inputs_;
  TaskLoop* end_listener_ = nullptr;
  RestingWorkers resting_;

  /// What the picker said when the lock was last released, and how many signals the sources had given by then.
  alignas(64) std::atomic<Uptime> next_work_{Uptime::min()};
  std::atomic<std::uint64_t> signals_seen_ = 0;

  alignas(64) std::mutex mutex_;
  WorkPicker picker_;
  Metric<Uptime> serial_time_;
  BarrierGate gate_;
};

}  // namespace weir::detail

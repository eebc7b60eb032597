// The watermarks of one input's partitions, and the input's progress, which follows from the lowest.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reading/chunk_summary.hpp"
#include "reading/input_rules.hpp"
#include "reading/partition_state.hpp"
#include "threads/seq_lock.hpp"
#include "weir/internal/progress.hpp"

namespace weir::detail {

/// No call visits every partition. Guarded by the scheduler's lock, but for the last four functions.
class Watermarks {
 public:
  /// `rules` and `clock` outlive it.
  Watermarks(const InputRules& rules, const Clock& clock, std::size_t input);

  /// Progress never falls, so it waits for `update_progress`: a partition that is added next may be lower.
  void add(PartitionState& partition);
  void update_progress();

  /// Moves the partition past a chunk, and says where the chunk starts.
  ChunkStart pass(PartitionState& partition, const ChunkSummary& chunk);
  /// Does nothing unless that is higher. It never makes a watermark infinite.
  void raise(PartitionState& partition, Time watermark);
  /// Processing time: reads the clock, and moves every partition's watermark to it.
  Time tick();
  /// For an input whose partitions are all other shards'. It does nothing if they have ended.
  void follow(const Progress& elsewhere);
  void end(PartitionState& partition);

  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] bool is_lowest(const PartitionState& partition) const { return open_.top() == &partition; }

  // Any thread may call these.
  [[nodiscard]] Progress published_progress() const { return published_.load(); }
  /// A tick is not written to each partition. One that has not ended is at this or at its own, whichever is higher.
  [[nodiscard]] Time ticked_watermark() const { return ticked_watermark_.get(); }
  /// How many partitions have not ended.
  [[nodiscard]] std::size_t open_count() const { return open_count_.get(); }
  /// Rises with every change that a checkpoint would hold.
  [[nodiscard]] std::uint64_t version() const { return version_.get(); }

 private:
  /// Whether it rose.
  bool raise_own(PartitionState& partition, Time watermark);

  const InputRules& rules_;
  const Clock& clock_;
  /// No record of the input has a lower one.
  Place first_place_;
  /// The partitions that have not ended, by the stamps of their next records.
  PartitionHeap<Stamp> open_;
  Progress progress_;
  Time clock_time_ = minus_infinity;
  Metric<Time> ticked_watermark_{minus_infinity};
  Count open_count_;
  Count version_{1};
  SeqLock<Progress> published_;
};

}  // namespace weir::detail

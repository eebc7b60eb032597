// One partition of an input: its reader, and how far it has been read.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "checkpoint/saved_job.hpp"
#include "reading/chunk_order.hpp"
#include "reading/indexed_heap.hpp"
#include "weir/internal/metric.hpp"

namespace weir::detail {

class Input;

/// Written under the scheduler's lock. Any thread may read it.
struct PartitionMetrics {
  Count records;
  Count rejected;
  Count read;
  Count total;
  Metric<Time> watermark{minus_infinity};
  /// It had nothing when it was last asked.
  Metric<bool> dry;
  Metric<bool> waiting;
  Metric<bool> idle;
};

struct PartitionState {
  /// The stamp of its next record.
  [[nodiscard]] Stamp head() const { return {record.watermark, {ordinal, 0, record.next_place}}; }

  // These never change, and nor do the name and the number in `record`.
  Input* input = nullptr;
  /// Counts the input's partitions from 0, with no gaps.
  std::size_t index = 0;
  /// Its `Place::partition`.
  std::uint32_t ordinal = 0;

  /// Used outside the lock, by the one lane that has claimed the partition. Null if it ended in an earlier run and
  /// its source no longer has it.
  std::unique_ptr<Partition> reader;

  // These are guarded by the scheduler's lock.
  SavedPartition record;
  ChunkOrder chunks;
  /// The reader has ended, though chunks may still be in flight.
  bool exhausted = false;
  /// It counts as ahead of its group while the group's watermark is below this. See `AheadBudget`.
  Time ahead_until = minus_infinity;

  PartitionMetrics metrics;
  /// Lets any thread walk the input's partitions while more are added.
  std::atomic<const PartitionState*> next = nullptr;
};

template <class Key>
using PartitionHeap = IndexedHeap<Key, PartitionState>;

}  // namespace weir::detail

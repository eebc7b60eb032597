// The metrics that tasks keep as they work. Each has one writer at a time, and any thread may read it.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "job/per_lane.hpp"
#include "weir/detail/stamp.hpp"
#include "weir/internal/metric.hpp"
#include "weir/internal/status.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

inline double to_seconds(Uptime time) { return std::chrono::duration<double>(time).count(); }

inline double to_mebibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

/// Of one node in one lane.
struct alignas(64) NodeMetrics {
  Count records_in;
  Count records_out;
  Count late;
  Count partly_late;
  /// Records that its function declared bad.
  Count rejected;
  Count corrections;
  Count keys;
  Count state_bytes;
  Count messages;
  Metric<Time> watermark{minus_infinity};
  Metric<Uptime> busy;
  Metric<Uptime> longest_pause;
  Metric<Uptime> restore_time;
};

/// Of one input in one lane.
class alignas(64) DisorderMetrics {
 public:
  /// Rounds up to two bits of mantissa, with no branch. The factor keeps 0 and 2 µs in different cells.
  void count(Duration behind) {
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(behind.count() * 4));
    cells_[((bits + (std::uint64_t{1} << 50) - 1) >> 50) % cell_count].add(1);
  }

  void add_to(Disorder& disorder) const;

  Metric<Duration> worst;
  Metric<double> total_microseconds;
  Count overtaken;
  Metric<Duration> overtaken_by;

 private:
  static constexpr std::size_t cell_count = 256;
  std::array<Count, cell_count> cells_;
};

struct CheckpointMetrics {
  Count completed;
  Count failed;
  Count written_bytes;
  Count directory_bytes;
  Metric<Uptime> current_at;
  /// `Uptime::max()` when none is under way.
  Metric<Uptime> started_at{Uptime::max()};
  Metric<Uptime> duration;
  Metric<Uptime> alignment;
};

struct JobMetrics {
  JobMetrics(std::size_t node_count, std::size_t input_count, std::size_t lanes)
      : nodes(node_count, lanes), disorder(input_count, lanes) {}

  PerLane<NodeMetrics> nodes;
  PerLane<DisorderMetrics> disorder;
  CheckpointMetrics checkpoints;
  /// Sent to other shards.
  Count shuffled_bytes;
  /// Of all operators and lookup tables. Unlike the rest, it has many writers, and is kept only under a memory limit.
  alignas(64) std::atomic<std::uint64_t> state_bytes = 0;
  /// The lookup tables' part of that.
  std::atomic<std::uint64_t> lookup_bytes = 0;
  /// Bad records that were kept nowhere. It has many writers.
  std::atomic<std::uint64_t> skipped_records = 0;
  /// The highest event time that has been read. It too has many writers, and is kept only if there are lookup tables.
  alignas(64) std::atomic<Time> newest_record = minus_infinity;

  void raise_newest_record(Time time) {
    for (Time known = newest_record; known < time && !newest_record.compare_exchange_weak(known, time);) {
    }
  }
};

}  // namespace weir::detail

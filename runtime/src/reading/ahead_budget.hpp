// Bounds the records that are read ahead of a group's watermark, since those wait in its operators' state. One budget
// serves all the group's partitions, so the bound does not grow with their number.
//
// A chunk can be ahead in two ways:
// - It starts beyond the watermark, because its partition has run ahead. Too many of these pause such partitions.
// - The watermark is passing through it. Partitions that cover the same time have one such chunk each, and none of
//   them can be paused. Too many of these make the chunks smaller.
#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Guarded by the scheduler's lock.
class AheadBudget {
 public:
  explicit AheadBudget(const Sizes& sizes) : sizes_(sizes) {}

  /// Counts a chunk that took its partition's watermark from `start` to `end`.
  void add(Time start, Time end, std::size_t records);
  /// The group's watermark has come this far.
  void release(Time watermark);

  /// Whether partitions that have run ahead must pause.
  [[nodiscard]] bool is_spent() const { return unreached_.records() >= sizes_.records_ahead; }
  /// How many records to take at a time, when the group has so many partitions that have not ended.
  [[nodiscard]] std::size_t chunk_records(std::size_t partitions) const;

 private:
  /// Counts records until the watermark reaches the time that each was added with.
  class Tally {
   public:
    void add(Time until, std::size_t records);
    void release(Time watermark);
    [[nodiscard]] std::size_t records() const { return records_; }

   private:
    using Entry = std::pair<Time, std::size_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
    std::size_t records_ = 0;
  };

  Sizes sizes_;
  /// The chunks whose start the watermark has not reached, and those whose end it has not.
  Tally unreached_;
  Tally unfinished_;
};

}  // namespace weir::detail

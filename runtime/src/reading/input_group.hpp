// Inputs that share operators, directly or through a third. Keeps their partitions abreast of each other.
#pragma once

#include <cstddef>
#include <vector>

#include "reading/ahead_budget.hpp"
#include "reading/input.hpp"

namespace weir::detail {

/// Guarded by the scheduler's lock.
class InputGroup {
 public:
  explicit InputGroup(const Sizes& sizes) : sizes_(sizes), budget_(sizes) {}

  /// `input` outlives the group.
  void add(Input& input) { inputs_.push_back(&input); }

  /// Call it after any of the inputs has moved.
  void update_watermark();
  /// Counts a chunk that has just been admitted, from the watermark `start`.
  void note_chunk(PartitionState& partition, Time start, std::size_t records, bool probe);

  /// It has run too far ahead. The group's lowest partition never has.
  [[nodiscard]] bool is_paused(const PartitionState& partition) const;
  /// Nothing shows yet what time the partition covers, and it may be far ahead. So its next chunk is a probe: just
  /// enough to find out.
  [[nodiscard]] bool needs_probe(const PartitionState& partition) const;
  /// How many records to take from it next.
  [[nodiscard]] std::size_t chunk_records(const PartitionState& partition) const;
  [[nodiscard]] NeighbourProgress neighbours_of(const Input& input) const;

 private:
  [[nodiscard]] std::size_t open_partitions() const;

  Sizes sizes_;
  std::vector<Input*> inputs_;
  /// The lowest among the inputs, in any shard.
  Time watermark_ = minus_infinity;
  AheadBudget budget_;
  std::size_t records_since_idle_poll_ = 0;
};

}  // namespace weir::detail

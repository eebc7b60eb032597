#include "reading/ahead_budget.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

/// Up to this many partitions always get whole chunks. More than that share as many records among them.
constexpr std::size_t partitions_with_whole_chunks = 64;
/// Of many partitions, often only a few cover any one time. So each may instead take a part of what is left of a pool
/// of this many chunks, which gives those few whole chunks too.
constexpr std::size_t pooled_chunks = 16;
constexpr std::size_t parts_of_pool = 4;
/// Below this, a chunk costs more than its records.
constexpr std::size_t fewest_chunk_records = 32;

}  // namespace

void AheadBudget::add(Time start, Time end, std::size_t records) {
  unreached_.add(start, records);
  unfinished_.add(end, records);
}

void AheadBudget::release(Time watermark) {
  unreached_.release(watermark);
  unfinished_.release(watermark);
}

std::size_t AheadBudget::chunk_records(std::size_t partitions) const {
  const std::size_t whole = sizes_.chunk_records;
  if (partitions <= partitions_with_whole_chunks) return whole;
  const std::size_t equal_share = partitions_with_whole_chunks * whole / partitions;
  const std::size_t pool = pooled_chunks * whole;
  const std::size_t being_passed = unfinished_.records() - unreached_.records();
  const std::size_t part_of_pool = (pool - std::min(pool, being_passed)) / parts_of_pool;
  return std::min(whole, std::max({equal_share, part_of_pool, fewest_chunk_records}));
}

void AheadBudget::Tally::add(Time until, std::size_t records) {
  entries_.emplace(until, records);
  records_ += records;
}

void AheadBudget::Tally::release(Time watermark) {
  for (; !entries_.empty() && entries_.top().first <= watermark; entries_.pop()) records_ -= entries_.top().second;
}

}  // namespace weir::detail

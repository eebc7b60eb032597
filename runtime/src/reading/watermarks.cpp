#include "reading/watermarks.hpp"

#include <algorithm>

#include "weir/detail/assert.hpp"

namespace weir::detail {

Watermarks::Watermarks(const InputRules& rules, const Clock& clock, std::size_t input)
    : rules_(rules), clock_(clock), first_place_{.partition = static_cast<std::uint32_t>(input << partition_bits)} {}

void Watermarks::add(PartitionState& partition) {
  const SavedPartition& record = partition.record;
  if (!record.ended) open_.set(partition, partition.head());
  open_count_.set(open_.size());
  partition.metrics.watermark.set(record.ended ? plus_infinity : record.watermark);
  progress_.last_watermark = std::max(progress_.last_watermark, record.watermark);
  progress_.last_time = std::max(progress_.last_time, record.newest);
  clock_time_ = std::max(clock_time_, record.watermark);
  version_.add(1);
}

void Watermarks::update_progress() {
  if (!open_.empty()) {
    progress_.frontier = std::max({progress_.frontier, open_.top_key(), Stamp{ticked_watermark(), first_place_}});
  } else if (!rules_.endless) {
    // An endless input with no partition to read is waiting for one, and stays where it is.
    progress_.frontier = {plus_infinity, {}};
  }
  published_.store(progress_);
}

ChunkStart Watermarks::pass(PartitionState& partition, const ChunkSummary& chunk) {
  SavedPartition& record = partition.record;
  assert_that(!record.ended, "a partition ends only after its last chunk");
  const Time newest = rules_.by_clock ? tick() : chunk.newest;
  raise_own(partition, ticked_watermark());
  const ChunkStart start{partition.head(), rules_.by_clock ? newest : record.newest};

  record.newest = std::max(record.newest, newest);
  record.next_place += chunk.decoded;
  progress_.last_time = std::max(progress_.last_time, newest);
  raise_own(partition, std::max(held_back(newest, rules_.delay), chunk.promised_watermark.value_or(minus_infinity)));
  if (chunk.records > 0) version_.add(1);
  open_.set(partition, partition.head());
  update_progress();
  return start;
}

void Watermarks::raise(PartitionState& partition, Time watermark) {
  if (!raise_own(partition, watermark)) return;
  open_.set(partition, partition.head());
  update_progress();
}

bool Watermarks::raise_own(PartitionState& partition, Time watermark) {
  watermark = std::min(watermark, latest_time);
  if (rules_.held || partition.record.ended || watermark <= partition.record.watermark) return false;
  partition.record.watermark = watermark;
  partition.metrics.watermark.set(watermark);
  progress_.last_watermark = std::max(progress_.last_watermark, watermark);
  version_.add(1);
  return true;
}

Time Watermarks::tick() {
  clock_time_ = std::max(clock_time_, clock_.now());
  const Time watermark = std::min(clock_time_, latest_time);
  if (!rules_.held && watermark > ticked_watermark()) {
    ticked_watermark_.set(watermark);
    progress_.last_watermark = std::max(progress_.last_watermark, watermark);
    version_.add(1);
    update_progress();
  }
  return clock_time_;
}

void Watermarks::follow(const Progress& elsewhere) {
  if (elsewhere.frontier <= progress_.frontier || elsewhere.frontier.watermark == plus_infinity) return;
  progress_.frontier = elsewhere.frontier;
  progress_.take_highest_times(elsewhere);
  version_.add(1);
  update_progress();
}

void Watermarks::end(PartitionState& partition) {
  raise_own(partition, ticked_watermark());
  partition.record.ended = true;
  partition.metrics.watermark.set(plus_infinity);
  open_.erase(partition);
  open_count_.set(open_.size());
  version_.add(1);
  update_progress();
}

}  // namespace weir::detail

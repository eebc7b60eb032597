#include "reading/input_group.hpp"

#include <algorithm>

namespace weir::detail {

void InputGroup::update_watermark() {
  watermark_ = plus_infinity;
  for (const Input* input : inputs_)
    watermark_ =
        std::min({watermark_, input->progress().frontier.watermark, input->elsewhere().progress.frontier.watermark});
  budget_.release(watermark_);
}

void InputGroup::note_chunk(PartitionState& partition, Time start, std::size_t records, bool probe) {
  if (records == 0 || partition.input->role.operators.empty()) return;
  // Probes cannot be done without, so they use none of the budget.
  partition.ahead_until = probe ? partition.record.watermark : start;
  if (!probe) budget_.add(start, partition.record.watermark, records);

  // An idle partition moves only when it is polled. Left to the clock, that would pause the busy ones.
  records_since_idle_poll_ += records;
  if (records_since_idle_poll_ < sizes_.records_ahead / 2) return;
  records_since_idle_poll_ = 0;
  for (Input* input : inputs_) input->poll_again_if_idle();
}

bool InputGroup::is_paused(const PartitionState& partition) const {
  return budget_.is_spent() && partition.ahead_until > watermark_;
}

bool InputGroup::needs_probe(const PartitionState& partition) const {
  const InputRules& rules = partition.input->rules;
  return partition.record.newest == minus_infinity && !rules.held && !rules.by_clock && open_partitions() > 1;
}

std::size_t InputGroup::chunk_records(const PartitionState& partition) const {
  // Probes double for as long as they find only bad records.
  if (needs_probe(partition)) return std::clamp<std::size_t>(partition.record.records, 1, sizes_.chunk_records);
  return partition.input->rules.held ? sizes_.chunk_records : budget_.chunk_records(open_partitions());
}

NeighbourProgress InputGroup::neighbours_of(const Input& input) const {
  NeighbourProgress furthest;
  for (const Input* other : inputs_) {
    if (!std::ranges::binary_search(input.role.neighbours, other->index)) continue;
    for (const Progress& progress : {other->progress(), other->elsewhere().progress}) {
      furthest.newest = std::max(furthest.newest, progress.last_time);
      furthest.highest_watermark = std::max(furthest.highest_watermark, progress.last_watermark);
    }
  }
  return furthest;
}

std::size_t InputGroup::open_partitions() const {
  std::size_t count = 0;
  for (const Input* input : inputs_) count += input->watermarks().open_count();
  return count;
}

}  // namespace weir::detail

#include "reading/work_picker.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

/// A poll that finds nothing costs far less than a chunk, so several go between two chunks.
constexpr std::size_t most_polls_in_a_row = 16;

}  // namespace

WorkPicker::WorkPicker(std::deque<Input>& inputs, const Sizes& sizes)
    : inputs_(inputs), groups_(inputs.size(), InputGroup(sizes)) {
  for (Input& input : inputs) group_of(input).add(input);
}

WorkPicker::Work WorkPicker::pick(Uptime now) {
  const Candidates found = find_candidates(now);
  if (found.discovery != nullptr) {
    found.discovery->begin_discovery();
    return {.discovery = found.discovery};
  }
  const bool polls = found.dry != nullptr && (found.ready == nullptr || polls_in_a_row_ < most_polls_in_a_row);
  PartitionState* partition = polls ? found.dry : found.ready;
  if (partition == nullptr) return {};
  polls_in_a_row_ = polls ? polls_in_a_row_ + 1 : 0;
  if (polls) last_polled_input_ = partition->input->index;
  partition->input->queue.remove(*partition, now);
  return {.partition = partition};
}

Uptime WorkPicker::next_work(Uptime now) {
  const Candidates found = find_candidates(now);
  return found.discovery != nullptr || found.ready != nullptr || found.dry != nullptr ? Uptime::min() : found.later;
}

WorkPicker::Candidates WorkPicker::find_candidates(Uptime now) {
  for (InputGroup& group : groups_) group.update_watermark();
  Candidates found;
  const auto is_due = [&](Uptime time) {
    if (time > now) found.later = std::min(found.later, time);
    return time <= now;
  };
  for (std::size_t step = 1; step <= inputs_.size(); ++step) {
    Input& input = inputs_[(last_polled_input_ + step) % inputs_.size()];
    if (is_due(input.next_discovery())) found.discovery = &input;
    const Uptime rate_allows = input.rate.ready_at(now);

    const ReadQueue::Dry dry = input.queue.next_dry();
    if (is_due(std::max(dry.due, rate_allows)) && found.dry == nullptr) found.dry = dry.partition;

    // The input's other ready partitions are further ahead still, so they wait while this one does.
    PartitionState* ready = input.queue.lowest_ready();
    const bool paused = ready != nullptr && group_of(input).is_paused(*ready);
    input.show_paused_from(paused ? ready : nullptr);
    if (ready == nullptr || paused || !is_due(rate_allows)) continue;
    if (found.ready == nullptr || ready->head() < found.ready->head()) found.ready = ready;
  }
  return found;
}

}  // namespace weir::detail

#include "shuffle/delivery.hpp"

#include <algorithm>

#include "weir/detail/codec.hpp"

namespace weir::detail {
namespace {

constexpr std::uint8_t delivery_version = 1;

/// Tells this job's messages from those that an earlier one of the same name has left in the topic.
std::string mark_of_run(const std::string& run_id) { return run_id.substr(0, 8); }

void raise_progress(Progress& progress, const Progress& later) {
  progress.frontier = std::max(progress.frontier, later.frontier);
  progress.take_highest_times(later);
}

}  // namespace

void ShardProgress::raise_to(const ShardProgress& later) {
  for (const auto& [name, progress] : later.operators) raise_progress(operators[name], progress);
  inputs.resize(later.inputs.size());
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    raise_progress(inputs[input].progress, later.inputs[input].progress);
    inputs[input].has_partitions = later.inputs[input].has_partitions;
    inputs[input].is_idle = later.inputs[input].is_idle;
  }
}

std::vector<std::string> messages_of(const Delivery& delivery, const std::string& run_id, std::uint32_t sender,
                                     std::size_t most_bytes) {
  ByteWriter whole;
  save(whole, delivery);
  std::vector<std::string> messages;
  for (std::size_t start = 0; start < whole.size(); start += most_bytes) {
    const bool is_last = start + most_bytes >= whole.size();
    messages.push_back(to_bytes(std::tuple(delivery_version, mark_of_run(run_id), sender, is_last)));
    messages.back() += whole.view().substr(start, most_bytes);
  }
  return messages;
}

Inbox::Inbox(const std::string& run_id, std::size_t shards, InboxPosition position)
    : run_mark_(mark_of_run(run_id)), read_(std::move(position)) {
  read_.taken_until.resize(shards);
}

std::optional<Inbox::Arrival> Inbox::add(const ShardMessage& message) {
  read_.offset = message.offset + 1;
  ByteReader in(message.bytes);
  if (load<std::uint8_t>(in) != delivery_version)
    throw Error("a message from another shard was written by a later version of weir");
  const auto [run_mark, sender, is_last] = load<std::tuple<std::string, std::uint32_t, bool>>(in);
  if (run_mark != run_mark_) return std::nullopt;
  if (sender >= read_.taken_until.size()) ByteReader::malformed();
  if (message.offset < read_.taken_until[sender]) return std::nullopt;

  unfinished_.try_emplace(sender, Unfinished{message.offset, {}}).first->second.bytes += in.rest();
  if (!is_last) return std::nullopt;
  read_.taken_until[sender] = message.offset + 1;
  return Arrival{sender, from_bytes<Delivery>(unfinished_.extract(sender).mapped().bytes)};
}

InboxPosition Inbox::position() const {
  InboxPosition position = read_;
  for (const auto& [sender, unfinished] : unfinished_)
    position.offset = std::min(*position.offset, unfinished.first_offset);
  return position;
}

}  // namespace weir::detail

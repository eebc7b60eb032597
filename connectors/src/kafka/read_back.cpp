#include "kafka/read_back.hpp"

#include <algorithm>
#include <utility>

#include "kafka/stored.hpp"

namespace weir::detail::kafka {

ReadBack::ReadBack(std::uint64_t writer, std::uint64_t commit, const Offsets& floors, const Offsets& firsts,
                   Offsets ends, Pending* rows)
    : writer_(writer), commit_(commit), ends_(std::move(ends)), all_have_keys_(rows != nullptr) {
  for (const auto& [partition, first] : firsts) {
    const std::int64_t floor = floors.contains(partition) ? floors.at(partition) : 0;
    // The offset at the floor is that of the last transaction's end marker, which is no message.
    if (first > floor + 1) trimmed_ = partition;
    const std::int64_t start = std::max(first, floor);
    if (start >= ends_.at(partition)) continue;
    from_[partition] = start;
    hidden_offsets_ += ends_.at(partition) - start;
  }
  if (rows == nullptr) return;
  rows->read([this](std::string_view block) {
    for (ByteReader in(block); all_have_keys_ && !in.done();) {
      const Message message = take_pending_message(in);
      all_have_keys_ = message.key.has_value();
      if (message.key) keys_not_superseded_.emplace(*message.key);
    }
  });
}

void ReadBack::add(const Message& message, std::int32_t partition, std::int64_t offset) {
  --hidden_offsets_;
  const std::int64_t distance = offset - from_.at(partition);
  const bool follows_a_gap = distance > 0 && ++seen_after_start_[partition] < distance;

  const std::optional<CommitHeader> mark = CommitHeader::read(message.mark);
  if (mark && mark->writer == writer_) {
    newest_commit_ = std::max(newest_commit_, mark->commit);
    if (mark->commit == commit_) found_.insert(mark->index);
  } else if (follows_a_gap && message.key) {
    keys_not_superseded_.erase(std::string(*message.key));
  }
}

/// A transaction is all or nothing, and its end takes an offset. A server that only imitates transactions, as
/// librdkafka's mock does, leaves no such gap, and shows part of one that failed.
bool ReadBack::found_a_transaction() const { return found_any() && (hidden_offsets_ > 0 || trimmed_); }

}  // namespace weir::detail::kafka

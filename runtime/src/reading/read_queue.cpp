#include "reading/read_queue.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

constexpr Uptime dry_poll_interval = std::chrono::milliseconds{50};
/// Under processing time each poll also moves the watermark.
constexpr Uptime clock_poll_interval = std::chrono::milliseconds{10};
/// Partitions that stay dry are polled about this far apart, so thousands cost no more than a few hundred.
constexpr Uptime quiet_poll_spacing = std::chrono::microseconds{250};

}  // namespace

ReadQueue::ReadQueue(const InputRules& rules)
    : poll_interval_(rules.by_clock ? clock_poll_interval : dry_poll_interval), backs_off_(rules.live) {}

void ReadQueue::add_ready(PartitionState& partition) {
  if (history_.size() <= partition.index) history_.resize(partition.index + 1);
  history_[partition.index].dry_since.reset();
  ready_.set(partition, partition.head());
}

void ReadQueue::add_dry(PartitionState& partition, Uptime now, bool urgent) {
  History& history = history_[partition.index];
  history.dry_since = history.dry_since.value_or(now);
  dry_by_asked_.set(partition, history.asked);
  dry_by_due_.set(partition, next_poll(partition, now, urgent));
}

Uptime ReadQueue::next_poll(const PartitionState& partition, Uptime now, bool urgent) const {
  const Uptime longest = quiet_poll_spacing * static_cast<std::int64_t>(dry_by_asked_.size());
  const Uptime wait = std::min(dry_for(partition, now) / 4, longest);
  if (!backs_off_ || urgent || wait <= poll_interval_) return now + poll_interval_;
  // Rounded, so that a worker wakes once for many of them.
  return ((now + wait) / poll_interval_ + 1) * poll_interval_;
}

void ReadQueue::remove(PartitionState& partition, Uptime now) {
  ready_.erase(partition);
  dry_by_due_.erase(partition);
  dry_by_asked_.erase(partition);
  history_[partition.index].asked = {signals(), now};
}

void ReadQueue::reorder(PartitionState& partition) {
  if (ready_.contains(partition)) ready_.set(partition, partition.head());
}

ReadQueue::Dry ReadQueue::next_dry() const {
  if (dry_by_due_.empty()) return {};
  if (dry_by_asked_.top_key().first != signals()) return {dry_by_asked_.top(), Uptime::min()};
  return {dry_by_due_.top(), dry_by_due_.top_key()};
}

Uptime ReadQueue::dry_for(const PartitionState& partition, Uptime now) const {
  return now - history_[partition.index].dry_since.value_or(now);
}

}  // namespace weir::detail

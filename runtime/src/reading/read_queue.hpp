// Which of an input's partitions to ask next. A partition is ready if it may have records, and dry if it had none when
// it was last asked. One that is being asked, or has ended, is neither.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "reading/input_rules.hpp"
#include "reading/partition_state.hpp"

namespace weir::detail {

/// Guarded by the scheduler's lock, but for `signal` and `signals`.
class ReadQueue {
 public:
  explicit ReadQueue(const InputRules& rules);

  void add_ready(PartitionState& partition);
  /// It is due again after a while, or as soon as the source signals. `urgent` keeps that while short.
  void add_dry(PartitionState& partition, Uptime now, bool urgent);
  /// The partition is about to be asked.
  void remove(PartitionState& partition, Uptime now);
  /// The partition's next stamp has changed.
  void reorder(PartitionState& partition);

  /// The ready partition that comes first in replay order, or null.
  [[nodiscard]] PartitionState* lowest_ready() const { return ready_.top(); }

  struct Dry {
    PartitionState* partition = nullptr;
    Uptime due = Uptime::max();
  };
  /// The dry partition that is due first, whatever its watermark, so that none is left out.
  [[nodiscard]] Dry next_dry() const;
  /// How long a dry partition has had nothing.
  [[nodiscard]] Uptime dry_for(const PartitionState& partition, Uptime now) const;

  /// The source may have more, in any partition.
  void signal() { ++signals_; }
  [[nodiscard]] std::uint64_t signals() const { return signals_.load(); }

 private:
  /// How many signals there had been when a partition was asked, and the time.
  using Asked = std::pair<std::uint64_t, Uptime>;

  struct History {
    Asked asked;
    std::optional<Uptime> dry_since;
  };

  [[nodiscard]] Uptime next_poll(const PartitionState& partition, Uptime now, bool urgent) const;

  Uptime poll_interval_;
  bool backs_off_;
  PartitionHeap<Stamp> ready_;
  /// Each dry partition is in both.
  PartitionHeap<Uptime> dry_by_due_;
  PartitionHeap<Asked> dry_by_asked_;
  /// By each partition's index.
  std::vector<History> history_;
  alignas(64) std::atomic<std::uint64_t> signals_ = 0;
};

}  // namespace weir::detail

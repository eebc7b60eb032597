// How far the other shards have come with each input, for keeping abreast of them and for judging idleness.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "shuffle/delivery.hpp"
#include "threads/seq_lock.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Of the partitions of one input that other shards read. By default there are none.
struct ProgressElsewhere {
  /// The lowest frontier among them, and the highest of the other two figures.
  Progress progress{.frontier = {plus_infinity, {}}};
  /// They all count as idle until then.
  Uptime idle_until = Uptime::max();
};

/// One thread updates it, and any may read it without a lock.
class OtherShards {
 public:
  explicit OtherShards(const Plan& plan)
      : plan_(plan), heard_at_(plan.shard.count, Uptime::min()), inputs_(plan.graph.inputs.size()) {}

  [[nodiscard]] ProgressElsewhere of_input(std::size_t input) const { return inputs_[input].load(); }

  void note_news_of(std::size_t shard) { heard_at_[shard] = plan_.clock->uptime(); }
  /// `shards` has one for each, this one included.
  void update(std::span<const ShardProgress> shards) {
    // An idle shard says so at each checkpoint. One that has fallen silent may have no owner, and records waiting.
    const Uptime idle_lasts = 2 * plan_.checkpoint_every + std::chrono::seconds{3};
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      ProgressElsewhere all;
      for (std::size_t shard = 0; shard < shards.size(); ++shard) {
        const InputProgress& one = shards[shard].inputs[input];
        if (shard == plan_.shard.index) continue;
        all.progress.take_highest_times(one.progress);
        if (!one.has_partitions) continue;
        all.progress.frontier = std::min(all.progress.frontier, one.progress.frontier);
        all.idle_until = std::min(all.idle_until, one.is_idle ? heard_at_[shard] + idle_lasts : Uptime::min());
      }
      inputs_[input].store(all);
    }
  }

 private:
  const Plan& plan_;
  std::vector<Uptime> heard_at_;
  std::deque<SeqLock<ProgressElsewhere>> inputs_;
};

}  // namespace weir::detail

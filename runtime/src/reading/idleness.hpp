// Which of an input's partitions are idle, and where that takes their watermarks.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "reading/watermarks.hpp"
#include "shuffle/other_shards.hpp"

namespace weir::detail {

/// The furthest that an input, and those that share an operator with it, have come.
struct NeighbourProgress {
  Time newest = minus_infinity;
  Time highest_watermark = minus_infinity;
};

/// A partition is judged and moved only on its own fresh answer, so that backpressure never passes for silence.
/// Guarded by the scheduler's lock.
class Idleness {
 public:
  /// `rules` and `watermarks` outlive it.
  Idleness(const InputRules& rules, Watermarks& watermarks) : rules_(rules), watermarks_(watermarks) {}

  /// The partition has given records, or has ended.
  void note_activity(PartitionState& partition);
  /// The partition had nothing. If it has been silent for long enough, this raises its watermark.
  void note_dry(PartitionState& partition, Poll poll, Uptime now, const NeighbourProgress& neighbours,
                const ProgressElsewhere& elsewhere);

  [[nodiscard]] bool any_idle() const { return idle_count_.get() > 0; }
  /// Of this shard's partitions. Any thread may call it.
  [[nodiscard]] bool all_idle() const { return any_idle() && idle_count_.get() == watermarks_.open_count(); }

 private:
  /// A watermark that moves on with the clock.
  struct Pace {
    Uptime since;
    Time from;
  };

  void set_idle(PartitionState& partition, bool idle);
  Time watermark_of_idle_input(Uptime now, const Progress& own, const NeighbourProgress& neighbours);

  const InputRules& rules_;
  Watermarks& watermarks_;
  /// By each partition's index: since when it has been known to be read to its end.
  std::vector<std::optional<Uptime>> silent_since_;
  Count idle_count_;
  /// Set only while the whole input is idle.
  std::optional<Pace> pace_;
};

}  // namespace weir::detail

#include "reading/idleness.hpp"

#include <algorithm>

namespace weir::detail {

void Idleness::note_activity(PartitionState& partition) {
  if (partition.index < silent_since_.size()) silent_since_[partition.index].reset();
  set_idle(partition, false);
  pace_.reset();
}

void Idleness::note_dry(PartitionState& partition, Poll poll, Uptime now, const NeighbourProgress& neighbours,
                        const ProgressElsewhere& elsewhere) {
  if (!rules_.idle) return;
  if (silent_since_.size() <= partition.index) silent_since_.resize(partition.index + 1);
  std::optional<Uptime>& since = silent_since_[partition.index];
  const bool silent = poll == Poll::caught_up && !partition.chunks.any_in_flight();
  since = silent ? std::optional(since.value_or(now)) : std::nullopt;
  const bool idle = silent && std::chrono::floor<Duration>(now - *since) >= *rules_.idle;
  set_idle(partition, idle);

  const bool is_whole_input_idle = all_idle() && now < elsewhere.idle_until;
  if (!is_whole_input_idle) pace_.reset();
  if (!idle || rules_.by_clock) return;
  Progress own = watermarks_.progress();
  own.take_highest_times(elsewhere.progress);
  watermarks_.raise(partition,
                    is_whole_input_idle ? watermark_of_idle_input(now, own, neighbours) : own.last_watermark);
}

void Idleness::set_idle(PartitionState& partition, bool idle) {
  if (partition.metrics.idle.get() == idle) return;
  partition.metrics.idle.set(idle);
  idle_count_.set(idle ? idle_count_.get() + 1 : idle_count_.get() - 1);
}

Time Idleness::watermark_of_idle_input(Uptime now, const Progress& own, const NeighbourProgress& neighbours) {
  // An input that has never had a record also goes by the watermarks that its neighbours' sources promise.
  const Time newest =
      own.last_time == minus_infinity ? std::max(neighbours.newest, neighbours.highest_watermark) : neighbours.newest;
  const Time followed = std::max(own.last_watermark, held_back(newest, rules_.delay));
  if (followed == minus_infinity) return followed;

  if (pace_) {
    const Time paced = pace_->from + std::chrono::floor<Duration>(now - pace_->since);
    if (paced >= followed) return paced;
  }
  pace_ = Pace{.since = now, .from = followed};
  return followed;
}

}  // namespace weir::detail

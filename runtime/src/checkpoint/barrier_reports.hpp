// Where the coordinator announces a barrier, and tasks hand in what they captured at it.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "job/operator_counts.hpp"
#include "weir/detail/lateness.hpp"
#include "weir/detail/state/operator_state.hpp"
#include "weir/internal/progress.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

struct LaneReport {
  /// Found by the task since this process started.
  OperatorCounts counts;

  /// The rest is for an operator's lane.
  std::optional<std::size_t> node{};
  std::size_t lane = 0;
  /// Its pieces start the lane's chain again, rather than add to it.
  bool everything = false;
  /// That of the progress that it has been told, which is the same in every lane.
  Time watermark = minus_infinity;
  /// Empty if it has emitted all that is due by `watermark`. Otherwise, for each key group, how far it has.
  std::vector<Time> emitted_until{};
  Time last_time = minus_infinity;
  std::uint64_t keys = 0;
  std::vector<Time> kept_from{};
  Lateness lateness{};
  Uptime alignment{};
};

/// Part of a lane's state, on its way to the store.
struct StatePiece {
  std::size_t node;
  std::size_t lane;
  StatePart::Lifetime lifetime;
  StateWriter::Piece bytes;
  /// Once the piece is written and freed, its size is taken from the first, and the second is woken.
  std::atomic<std::size_t>* unwritten_bytes;
  TaskLoop* worker;
};

/// Thread-safe.
class BarrierReports {
 public:
  BarrierReports(std::size_t tasks, TaskLoop& collector) : tasks_(tasks), collector_(collector) {}

  void announce(Barrier barrier) { announced_ = barrier.id << 1 | (barrier.last ? 1 : 0); }
  /// The last one announced, which may be complete.
  [[nodiscard]] Barrier announced() const {
    const std::uint64_t packed = announced_;
    return {packed >> 1, (packed & 1) != 0};
  }

  void hand_in(StatePiece piece) {
    const std::lock_guard lock(mutex_);
    pieces_.push_back(std::move(piece));
    collector_.wake();
  }
  /// After all the task's pieces.
  void hand_in(LaneReport report) {
    const std::lock_guard lock(mutex_);
    reports_.push_back(std::move(report));
    if (reports_.size() == tasks_) collector_.wake();
  }

  std::vector<StatePiece> take_pieces() {
    const std::lock_guard lock(mutex_);
    return std::exchange(pieces_, {});
  }
  /// None until every task has reported, and every piece has been taken.
  std::optional<std::vector<LaneReport>> collect() {
    const std::lock_guard lock(mutex_);
    if (reports_.size() < tasks_ || !pieces_.empty()) return std::nullopt;
    return std::exchange(reports_, {});
  }

 private:
  std::size_t tasks_;
  TaskLoop& collector_;
  std::atomic<std::uint64_t> announced_ = 0;
  std::mutex mutex_;
  std::vector<StatePiece> pieces_;
  std::vector<LaneReport> reports_;
};

}  // namespace weir::detail

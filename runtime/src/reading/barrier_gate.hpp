// Finds a moment for a barrier: it lets no new reading start, and waits for what is under way.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "checkpoint/saved_job.hpp"
#include "weir/detail/assert.hpp"
#include "weir/internal/progress.hpp"

namespace weir::detail {

/// A lane enters before it asks a source for anything, and leaves once the answer is accounted for. So when the gate
/// is closed and empty, nothing changes the inputs, and they can be saved without the scheduler's lock.
class BarrierGate {
 public:
  // These are guarded by the scheduler's lock.
  [[nodiscard]] bool is_closed() const { return requested_.id != 0; }
  void enter() { ++inside_; }

  /// True if that leaves the gate closed and empty. The caller then makes the cut, and calls `issue`.
  [[nodiscard]] bool leave() { return --inside_ == 0 && is_closed(); }

  /// Returns what `leave` does.
  [[nodiscard]] bool close(Barrier barrier) {
    assert_that(!is_closed(), "one barrier is requested at a time");
    requested_ = barrier;
    return inside_ == 0;
  }

  /// Opens the gate, and hands the barrier to the lanes.
  void issue(Cut cut, std::vector<Progress> progress) {
    assert_that(is_closed() && inside_ == 0, "no chunk is in flight at a cut");
    cut_ = std::move(cut);
    progress_ = std::move(progress);
    issued_ = std::exchange(requested_, {});
    issued_id_.store(issued_.id);
  }

  // These need no lock, since the next barrier is requested only after every lane has passed this one.
  /// Whether a lane whose next barrier has the id `epoch` must send it now. Only then may it call the next two.
  [[nodiscard]] bool is_due(std::uint64_t epoch) const { return issued_id_.load() >= epoch; }
  [[nodiscard]] Barrier barrier() const { return issued_; }
  /// Each input's, at the cut.
  [[nodiscard]] const std::vector<Progress>& progress() const { return progress_; }
  Cut take_cut() { return std::move(cut_); }

 private:
  std::size_t inside_ = 0;
  Barrier requested_;
  alignas(64) std::atomic<std::uint64_t> issued_id_ = 0;
  Barrier issued_;
  std::vector<Progress> progress_;
  Cut cut_;
};

}  // namespace weir::detail

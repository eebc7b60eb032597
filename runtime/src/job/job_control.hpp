// The threads of one run, and the ways in which it is held up or cut short: a pause, a stop and a failure.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "job/failure.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// Thread-safe, but for `add_blocking_loop`.
class JobControl {
 public:
  explicit JobControl(std::size_t workers);

  /// A loop whose tasks wait on disks and servers. Before any task runs.
  TaskLoop& add_blocking_loop();
  [[nodiscard]] std::span<TaskLoop* const> loops() const { return loops_; }
  /// In the order of their lanes.
  [[nodiscard]] std::span<TaskLoop* const> workers() const { return loops().first(workers_); }
  void wake_all() const;

  /// A lane reads no input while it is in this epoch or a later one. It can still pass an earlier epoch's barrier, so
  /// checkpoints and stops go on. None ends the pause. By one thread at a time.
  void pause_inputs_from(std::optional<std::uint64_t> epoch);
  /// If so, the lane is woken when that changes.
  [[nodiscard]] bool inputs_paused(std::uint64_t epoch) const { return epoch >= paused_from_; }

  void request_stop() { stopping_.request_stop(); }
  /// Requested by a stop, and by a failure.
  [[nodiscard]] std::stop_token stopping() const { return stopping_.get_token(); }
  [[nodiscard]] bool stop_requested() const { return stopping_.stop_requested(); }

  /// Ends the job with the exception being handled.
  void fail() noexcept;
  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  std::size_t workers_;
  std::deque<TaskLoop> storage_;
  std::vector<TaskLoop*> loops_;
  std::atomic<std::uint64_t> paused_from_ = UINT64_MAX;
  Failure failure_;
  std::stop_source stopping_;
};

}  // namespace weir::detail

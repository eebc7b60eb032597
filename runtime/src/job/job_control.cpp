#include "job/job_control.hpp"

namespace weir::detail {

JobControl::JobControl(std::size_t workers) : workers_(workers), storage_(workers) {
  for (TaskLoop& loop : storage_) loops_.push_back(&loop);
}

TaskLoop& JobControl::add_blocking_loop() {
  TaskLoop& loop = storage_.emplace_back();
  loop.blocking = true;
  loops_.push_back(&loop);
  return loop;
}

void JobControl::wake_all() const {
  for (TaskLoop* loop : loops_) loop->wake();
}

void JobControl::pause_inputs_from(std::optional<std::uint64_t> epoch) {
  const std::uint64_t from = epoch.value_or(UINT64_MAX);
  if (from == paused_from_) return;
  paused_from_ = from;
  wake_all();
}

void JobControl::fail() noexcept {
  failure_.record_current();
  request_stop();
  wake_all();
}

}  // namespace weir::detail

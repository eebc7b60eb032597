#include "exchange/progress_board.hpp"

#include <algorithm>

namespace weir::detail {

std::size_t ProgressBoard::add_sender() {
  frontiers_.emplace_back();
  return frontiers_.size() - 1;
}

void ProgressBoard::post(std::size_t sender, const Progress& progress, std::span<TaskLoop* const> readers) {
  {
    const std::lock_guard lock(mutex_);
    const Progress before = combined_;
    if (std::exchange(frontiers_[sender], progress.frontier) <= before.frontier) {
      combined_.frontier = std::ranges::min(frontiers_);
    }
    combined_.take_highest_times(progress);
    if (combined_ != before) published_.store(combined_);
    if (combined_.frontier == before.frontier) return;
  }
  for (TaskLoop* reader : readers) reader->wake();
}

}  // namespace weir::detail

#include "web/viewers.hpp"

#include <algorithm>

namespace weir::detail {

void Viewers::note_visit(std::uint64_t viewer) {
  constexpr std::size_t most_viewers = 256;
  const std::scoped_lock lock(mutex_);
  forget_silent();
  if (expiries_.size() < most_viewers) expiries_[viewer] = TimePoint::clock::now() + patience;
}

void Viewers::leave(std::uint64_t viewer) {
  const std::scoped_lock lock(mutex_);
  expiries_.erase(viewer);
  left_.notify_all();
}

void Viewers::wait_until_gone() {
  const TimePoint deadline = TimePoint::clock::now() + patience;
  std::unique_lock lock(mutex_);
  for (forget_silent(); !expiries_.empty() && TimePoint::clock::now() < deadline; forget_silent()) {
    const TimePoint next = std::min(deadline, expiries_.begin()->second);
    left_.wait_until(lock, next);
  }
}

void Viewers::forget_silent() {
  std::erase_if(expiries_, [now = TimePoint::clock::now()](const auto& viewer) { return viewer.second <= now; });
}

}  // namespace weir::detail

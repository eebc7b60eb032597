#include "commits/recent_rows.hpp"

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

constexpr std::size_t recent_row_limit = 500;
// Bounds what the live page costs a fast job.
constexpr std::size_t recent_rows_a_period = 500;
constexpr Uptime recent_period = std::chrono::milliseconds{100};

}  // namespace

void RecentRows::add(const Rows& rows) {
  const Uptime now = clock_.uptime();
  if (now < complete_until_.get()) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (now >= period_end_) {
    period_end_ = now + recent_period;
    left_in_period_ = recent_rows_a_period;
  }
  const std::size_t count = std::min(rows.count, left_in_period_);
  left_in_period_ -= count;
  if (left_in_period_ == 0) complete_until_.set(period_end_);
  for (std::size_t row = rows.count - count; row < rows.count; ++row) {
    std::string& json = rows_.size() < recent_row_limit
                            ? rows_.emplace_back()
                            : rows_[std::exchange(oldest_, (oldest_ + 1) % recent_row_limit)];
    json.clear();
    append_json_record(schema_, rows.data + row * schema_.stride, json);
  }
}

std::vector<std::string> RecentRows::get() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> rows(rows_.size());
  std::ranges::rotate_copy(rows_, rows_.begin() + static_cast<std::ptrdiff_t>(oldest_), rows.begin());
  return rows;
}

}  // namespace weir::detail

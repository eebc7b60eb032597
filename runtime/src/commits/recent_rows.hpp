// An output's latest rows as JSON, for the live page. A sample when rows come very fast.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "weir/detail/sink.hpp"
#include "weir/internal/metric.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// Thread-safe. Workers only ever try the lock, and leave it alone once a period's sample is complete.
class alignas(64) RecentRows {
 public:
  RecentRows(const Schema& schema, const Clock& clock) : schema_(schema), clock_(clock) {}

  void add(const Rows& rows);
  /// Oldest first.
  [[nodiscard]] std::vector<std::string> get() const;

 private:
  const Schema& schema_;
  const Clock& clock_;
  Metric<Uptime> complete_until_{Uptime::min()};

  mutable std::mutex mutex_;
  /// A ring, once it has its full size.
  std::vector<std::string> rows_;
  std::size_t oldest_ = 0;
  Uptime period_end_ = Uptime::min();
  std::size_t left_in_period_ = 0;
};

}  // namespace weir::detail

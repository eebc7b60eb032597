// The `rate` option: a token bucket. Not thread-safe.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "job/metrics.hpp"

namespace weir::detail {

class RateLimit {
 public:
  explicit RateLimit(std::optional<double> records_a_second) : rate_(records_a_second.value_or(0)) {}

  /// When it is next worth reading: a millisecond's records at a time, or one.
  [[nodiscard]] Uptime ready_at(Uptime now) {
    if (rate_ == 0) return now;
    // A stall earns little credit, so it is never followed by a burst.
    constexpr double most_credit_seconds = 0.05;
    tokens_ = std::min(tokens_ + rate_ * to_seconds(now - refilled_at_.value_or(now)), 1 + rate_ * most_credit_seconds);
    refilled_at_ = now;
    const double lacking = std::max(1.0, rate_ / 1000) - tokens_;
    if (lacking <= 0) return now;
    return now + std::chrono::ceil<Uptime>(std::chrono::duration<double>(std::min(lacking / rate_, 3600.0)));
  }

  /// Takes tokens for up to `wanted` records, after `ready_at` has said now.
  std::size_t reserve(std::size_t wanted) {
    if (rate_ == 0) return wanted;
    const auto granted = static_cast<std::size_t>(std::min(tokens_, static_cast<double>(wanted)));
    tokens_ -= static_cast<double>(granted);
    return granted;
  }

  void settle(std::size_t reserved, std::size_t used) {
    tokens_ += static_cast<double>(reserved) - static_cast<double>(used);
  }

 private:
  /// 0 for no limit.
  double rate_;
  double tokens_ = 0;
  std::optional<Uptime> refilled_at_;
};

}  // namespace weir::detail

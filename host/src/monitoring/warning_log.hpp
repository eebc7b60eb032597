// A job's last few warnings, which tell the live page why a server is being waited for. Thread-safe.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "weir/internal/shortened.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

struct Warning {
  Time at;
  std::string text;
};

class WarningLog {
 public:
  void add(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back({system_clock().now(), shortened(text, most_bytes)});
    if (warnings_.size() > most_warnings) warnings_.pop_front();
  }

  /// Oldest first.
  [[nodiscard]] std::deque<Warning> latest() const {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

 private:
  static constexpr std::size_t most_warnings = 5;
  static constexpr std::size_t most_bytes = 1'000;

  mutable std::mutex mutex_;
  std::deque<Warning> warnings_;
};

}  // namespace weir::detail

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
  /// A warning begins with its subject and a colon. It replaces the last on that subject, so that forty silent
  /// partitions do not push out the one word on a database.
  void add(const std::string& text) {
    const std::size_t colon = text.find(':');
    const std::string subject = colon == std::string::npos ? text : text.substr(0, colon + 1);
    const std::scoped_lock lock(mutex_);
    std::erase_if(warnings_, [&](const Warning& earlier) { return earlier.text.starts_with(subject); });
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

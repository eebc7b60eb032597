// Which tumbling or sliding windows hold a record. The job counts partly late records but does not say which they are,
// and a run for each delay would take minutes with a short hop; the tests hold this arithmetic to the job's counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "explore/choice.hpp"
#include "weir/detail/stamp.hpp"

namespace weir::cli {

class WindowGrid {
 public:
  /// A record's windows, and how many of them, from the first, were forgotten before it came.
  struct Reach {
    Time first_start;
    std::int64_t windows = 0;
    std::int64_t missed = 0;
  };

  /// None for sessions and calendar windows.
  static std::optional<WindowGrid> of(const Choice& choice, const detail::Settings& params) {
    if (choice.shape != "tumbling" && choice.shape != "sliding") return std::nullopt;
    return WindowGrid(choice, parse_duration(param_named(params, "offset").value_or("0")).value_or(Duration{}));
  }

  /// Of a record at `time` that is read under `watermark`.
  [[nodiscard]] Reach reach(Time time, Time watermark) const {
    const Time first = start_at_or_before(time - size_) + hop_;
    const std::int64_t windows = (time - first) / hop_ + 1;
    const Time forgotten_until = detail::held_back(watermark, lateness_);
    if (forgotten_until < first + size_) return {first, windows, 0};
    return {first, windows, std::min(windows, (forgotten_until - first - size_) / hop_ + 1)};
  }

 private:
  WindowGrid(const Choice& choice, Duration offset)
      : size_(choice.size),
        hop_(choice.shape == "sliding" ? choice.hop : choice.size),
        offset_(offset),
        lateness_(choice.lateness) {}

  [[nodiscard]] Time start_at_or_before(Time time) const {
    return detail::floor_to_step(time - offset_, hop_) + offset_;
  }

  Duration size_;
  Duration hop_;
  Duration offset_;
  Duration lateness_;
};

}  // namespace weir::cli

// What travels beside the records. Plain values.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/detail/stamp.hpp"

namespace weir::detail {

/// How far a stream has come.
struct Progress {
  friend bool operator==(const Progress&, const Progress&) = default;

  void take_highest_times(const Progress& other) {
    last_watermark = std::max(last_watermark, other.last_watermark);
    last_time = std::max(last_time, other.last_time);
  }

  /// No record with a lower stamp will follow.
  Stamp frontier;
  /// The highest finite watermark and event time so far. They make what happens at the end of the input the same
  /// whichever watermarks happened to be sent before it.
  Time last_watermark = minus_infinity;
  Time last_time = minus_infinity;
};
WEIR_RECORD(Progress, frontier, last_watermark, last_time)

struct Barrier {
  /// The checkpoint that it belongs to; 0 for no barrier.
  std::uint64_t id = 0;
  /// Tasks end once they have passed it on.
  bool last = false;
};

}  // namespace weir::detail

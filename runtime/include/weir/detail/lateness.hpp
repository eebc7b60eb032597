// An operator's lateness, which a restart may change. A plain value, stored in checkpoints.
#pragma once

#include <algorithm>
#include <vector>

#include "weir/detail/stamp.hpp"

namespace weir::detail {

/// A lateness that holds until the watermark has passed `until`.
struct EarlierLateness {
  Duration allowed{};
  Time until;
};
WEIR_RECORD(EarlierLateness, allowed, until)

/// The horizon is the watermark less the lateness. It never falls, so after a change the lateness that held before
/// still counts: a longer one cannot bring back what was forgotten, and a shorter one must not forget what the records
/// that wait in state were promised.
struct Lateness {
  /// The operator forgets what is behind it.
  [[nodiscard]] Time horizon(Time watermark) const {
    Time reached = floor;
    for (const EarlierLateness& one : earlier) {
      reached = std::max(reached, held_back(std::min(watermark, one.until), one.allowed));
      if (watermark <= one.until) return reached;
    }
    return std::max(reached, held_back(watermark, allowed));
  }
  /// The same for a record that is being read, to which a shorter lateness applies at once.
  [[nodiscard]] Time horizon_of_reading(Time watermark) const {
    return std::max(horizon(watermark), held_back(watermark, allowed));
  }
  /// The first watermark whose horizon is not before `time`, which is finite and after the floor.
  [[nodiscard]] Time reaches(Time time) const {
    Time from = minus_infinity;
    for (const EarlierLateness& one : earlier) {
      if (time + one.allowed <= one.until) return std::max(from, time + one.allowed);
      from = one.until + Duration{1};
    }
    return std::max(from, time + allowed);
  }
  /// Whether the horizon of every later watermark is that watermark.
  [[nodiscard]] bool is_none_after(Time watermark) const {
    return allowed == Duration{} && (earlier.empty() || earlier.back().until <= watermark);
  }

  Duration allowed{};
  /// Their `until`s rise.
  std::vector<EarlierLateness> earlier{};
  /// The horizon that the operator had reached at the last change.
  Time floor = minus_infinity;
};
WEIR_RECORD(Lateness, allowed, earlier, floor)

}  // namespace weir::detail

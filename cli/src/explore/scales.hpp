// The ranges of the page's axes and sliders, fitted to the bulk of a recording. Immutable, so threads may share it.
#pragma once

#include <cstddef>
#include <vector>

#include "explore/recording.hpp"

namespace weir::cli {

struct Scales {
  /// `recording` is not empty.
  explicit Scales(const Recording& recording);

  /// Whether a time is so far from the rest, as a missing date read as 1970 is, that no scale could show both.
  [[nodiscard]] bool is_outlier(Time time) const { return time < earliest || time > latest; }

  std::size_t outliers = 0;
  Time first_outlier;
  /// The rest leaves outliers out.
  Time earliest = detail::plus_infinity;
  Time latest = detail::minus_infinity;
  Duration worst_disorder{};
  /// Where the sliders stop.
  std::vector<Duration> sizes;
  std::vector<Duration> delays;
  Duration first_size{};
};

}  // namespace weir::cli

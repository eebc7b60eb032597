#include "explore/scales.hpp"

#include <algorithm>
#include <utility>

namespace weir::cli {
namespace {

/// Round durations from about `low` to the first that reaches `high`.
std::vector<Duration> round_durations(Duration low, Duration high) {
  using namespace std::chrono_literals;
  std::vector<Duration> all;
  const auto add = [&](Duration unit, std::initializer_list<int> counts) {
    for (const int count : counts) all.push_back(unit * count);
  };
  add(1ms, {1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 750});
  add(1s, {1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45});
  add(1min, {1, 2, 3, 5, 10, 15, 20, 30, 45});
  add(1h, {1, 2, 3, 6, 12});
  add(24h, {1, 2, 3, 7, 14, 30, 90, 180, 365});
  while (all.back() < high) all.push_back(std::min(all.back() * 2, detail::longest_duration));
  return {std::ranges::lower_bound(all, low), std::ranges::lower_bound(all, high) + 1};
}

/// Five times the span of the middle nine tenths of the times, on either side of it.
std::pair<Time, Time> outlier_fences(const Recording& recording) {
  if (recording.size() < 5) return {detail::minus_infinity, detail::plus_infinity};
  std::vector<Time> times(recording.size());
  for (std::size_t index = 0; index < times.size(); ++index) times[index] = recording.time(index);
  const auto ranked = [&](std::size_t rank) {
    std::nth_element(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(rank), times.end());
    return times[rank];
  };
  const std::size_t tail = std::max<std::size_t>(1, times.size() / 20);
  const Time low = ranked(tail);
  const Time high = ranked(times.size() - 1 - tail);
  const Duration reach = 5 * std::max<Duration>(high - low, std::chrono::minutes{1});
  return {low - reach, high + reach};
}

}  // namespace

Scales::Scales(const Recording& recording) {
  const auto [low, high] = outlier_fences(recording);
  for (std::size_t index = 0; index < recording.size(); ++index) {
    const Time time = recording.time(index);
    if (time < low || time > high) {
      if (outliers++ == 0) first_outlier = time;
      continue;
    }
    earliest = std::min(earliest, time);
    latest = std::max(latest, time);
    worst_disorder = std::max(worst_disorder, latest - time);
  }

  const Duration span = std::max<Duration>(latest - earliest, std::chrono::seconds{1});
  sizes = round_durations(span / 2000, span);
  first_size = *std::ranges::lower_bound(sizes, span / 16);
  const Duration worst = worst_disorder > Duration::zero() ? worst_disorder : first_size;
  delays = round_durations(worst / 100, worst);
  delays.insert(delays.begin(), Duration::zero());
}

}  // namespace weir::cli

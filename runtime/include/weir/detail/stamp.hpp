// Where a record stands in replay order.
#pragma once

#include <compare>
#include <cstdint>

#include "weir/record.hpp"
#include "weir/time.hpp"

namespace weir::detail {

// Far enough from the ends of the range that adding a duration cannot overflow.
inline constexpr Time minus_infinity{Duration{-(std::int64_t{1} << 62)}};
inline constexpr Time plus_infinity{Duration{std::int64_t{1} << 62}};
/// The years 1 to 9999.
inline constexpr Time earliest_time{Duration{-62'135'596'800'000'000}};
inline constexpr Time latest_time{Duration{253'402'300'799'999'999}};
inline constexpr Duration longest_duration = std::chrono::hours{24 * 366 * 10'000};

constexpr bool is_finite(Time time) { return minus_infinity < time && time < plus_infinity; }

/// `watermark - lag`, which leaves the infinities as they are.
constexpr Time held_back(Time watermark, Duration lag) { return is_finite(watermark) ? watermark - lag : watermark; }

/// The last multiple of `step` that is not after `time`, which likewise stays as it is if it is infinite.
constexpr Time floor_to_step(Time time, Duration step) {
  return is_finite(time) ? time - (time.time_since_epoch() % step + step) % step : time;
}

inline constexpr unsigned partition_bits = 22;
/// The `partition` of rows that are not made from one record. Their `position` is a hash of what they were made from.
inline constexpr std::uint32_t derived_partition = UINT32_MAX;

/// Breaks ties between records in the same way on every run.
struct Place {
  /// The input's index above `partition_bits`, the partition's number below.
  std::uint32_t partition = 0;
  /// Tells apart the records that one record became; see `child_place`.
  std::uint64_t branch = 0;
  std::uint64_t position = 0;

  friend constexpr bool operator==(const Place&, const Place&) = default;
  friend constexpr std::strong_ordering operator<=>(const Place& left, const Place& right) {
    if (left.partition != right.partition) return left.partition <=> right.partition;
    if (left.position != right.position) return left.position <=> right.position;
    return left.branch <=> right.branch;
  }
};
WEIR_RECORD(Place, partition, branch, position)

/// Stamps sort in replay order.
struct Stamp {
  /// That of the record's partition, just before the record was read.
  Time watermark = minus_infinity;
  Place place;

  friend constexpr std::strong_ordering operator<=>(const Stamp&, const Stamp&) = default;
};
WEIR_RECORD(Stamp, watermark, place)

/// What travels beside each record.
struct Meta {
  Time time;
  Stamp stamp;
};

}  // namespace weir::detail

// A made-up on-sale night, for the gatepass job.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weir/time.hpp"

namespace weir::cli {

inline constexpr Duration demo_length = std::chrono::hours{1};

/// A click, a hold, a payment or a sale; each input reads the members that it has. Times count from the opening.
struct DemoEvent {
  Duration time{};
  /// When it reaches the job: never before `time`, nor after the night's end.
  Duration arrival{};
  std::uint32_t fan = 0;
  std::uint32_t hold = 0;
  std::string_view show;
  std::string_view city;
  std::int64_t tickets = 0;
  std::int64_t paise = 0;
  bool failed = false;
};

/// The events of each of the job's inputs, by its name, in order of arrival.
using DemoEvents = std::map<std::string, std::vector<DemoEvent>>;

/// The same seed gives the same night.
DemoEvents generate_events(std::uint64_t seed);

}  // namespace weir::cli

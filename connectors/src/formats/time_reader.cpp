#include "formats/time_reader.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>

#include "weir/decimal.hpp"
#include "weir/internal/value_text.hpp"

namespace weir::detail {
namespace {

/// Abseil's own `%Y` takes any number of digits, which would read `26` as the year 26, and swallow all of `20260314`.
std::string_view to_abseil_item(std::string_view item) {
  if (item == "%Y") return "%E4Y";
  if (item == "%F") return "%E4Y-%m-%d";
  if (item == "%f") return "%E*f";
  return item == "%z" ? "%Ez" : item;
}

/// Lets seconds have a fraction, whether or not the pattern has Python's `.%f`.
std::string to_abseil_pattern(std::string_view pattern) {
  std::string converted;
  while (!pattern.empty()) {
    const std::string_view item = pattern.substr(0, pattern[0] == '%' ? 2 : 1);
    pattern.remove_prefix(item.size());
    if ((item == "%S" || item == "%T") && !pattern.starts_with('.')) {
      converted += item == "%S" ? "%E*S" : "%H:%M:%E*S";
    } else {
      converted += to_abseil_item(item);
    }
  }
  return converted;
}

std::optional<absl::TimeZone> find_time_zone(const std::string& name) {
  if (name.starts_with('+') || name.starts_with('-')) {
    const auto midnight = parse_time("1970-01-01T00:00" + name);
    if (!midnight) return std::nullopt;
    return absl::FixedTimeZone(static_cast<int>((Time() - *midnight) / std::chrono::seconds(1)));
  }
  // Abseil would open a path, and `localtime` would make results depend on the machine.
  absl::TimeZone zone;
  const bool is_name = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos && name != "localtime";
  if (name.empty() || !is_name || !absl::LoadTimeZone(name, &zone)) return std::nullopt;
  return zone;
}

}  // namespace

struct TimeReader::Zone {
  absl::TimeZone rules;
};

TimeReader::TimeReader(PortOptions& options) : port_(options.port()), pattern_(options.text("time_format")) {
  if (const auto unit = options.choice("time_unit", {"s", "ms", "us", "ns"})) {
    nanoseconds_in_unit_ = *unit == "s" ? 1'000'000'000 : *unit == "ms" ? 1'000'000 : *unit == "us" ? 1000 : 1;
  }
  if (pattern_) {
    if (pattern_->find('%') == std::string::npos) {
      options.refuse("time_format", "a strptime pattern such as '%d/%m/%Y %H:%M:%S'");
    }
    abseil_pattern_ = to_abseil_pattern(*pattern_);
  }
  if (const auto name = options.text("zone")) {
    const auto rules = find_time_zone(*name);
    if (!rules) options.refuse("zone", "a zone of the tz database such as Asia/Kolkata, or an offset such as +05:30");
    zone_ = std::make_unique<const Zone>(Zone{*rules});
  }
  by_size_ = !pattern_ && nanoseconds_in_unit_ == 0;
}

TimeReader::~TimeReader() = default;

std::optional<Time> TimeReader::read(std::string_view text) const {
  auto time = pattern_ ? read_pattern(text) : read_iso(text);
  if (!time && (!pattern_ || nanoseconds_in_unit_ != 0)) time = read_number(text);
  return time && is_event_time(*time) ? time : std::nullopt;
}

std::optional<Time> TimeReader::read_number(std::string_view text) const {
  const auto number = Decimal::parse(text);
  if (!number) return std::nullopt;
  std::int64_t unit = nanoseconds_in_unit_;
  if (unit == 0) {
    const Decimal size = std::max(*number, -*number);
    if (size < smallest_seconds) return std::nullopt;
    const bool nanoseconds = size >= smallest_nanoseconds;
    unit = nanoseconds
               ? 1
               : 1000 * microseconds_in_unit_of(static_cast<std::uint64_t>(size.units() / Decimal::units_per_one));
  }
  // A number has at most 29 digits and a unit 9, so the product fits.
  constexpr Decimal::Units per_microsecond = Decimal::Units{Decimal::units_per_one} * 1000;
  const Decimal::Units scaled = number->units() * unit;
  const Decimal::Units floored = (scaled < 0 ? scaled - per_microsecond + 1 : scaled) / per_microsecond;
  if (floored != static_cast<std::int64_t>(floored)) return std::nullopt;
  return Time(Duration(static_cast<std::int64_t>(floored)));
}

std::optional<Time> TimeReader::read_iso(std::string_view text) const {
  const auto written = parse_written_time(text);
  if (!written) return std::nullopt;
  return written->has_zone || !zone_ ? written->time : in_zone(written->time);
}

Time TimeReader::in_zone(Time reading) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(reading);
  const absl::CivilSecond clock = absl::CivilSecond(1970) + whole.time_since_epoch().count();
  return Time(Duration(absl::ToUnixMicros(zone_->rules.At(clock).pre))) + (reading - whole);
}

std::optional<Time> TimeReader::read_pattern(std::string_view text) const {
  absl::Time time;
  // Abseil stops reading at a null character.
  if (text.find('\0') != std::string_view::npos ||
      !absl::ParseTime(abseil_pattern_, std::string(text), zone_ ? zone_->rules : absl::UTCTimeZone(), &time,
                       nullptr)) {
    return std::nullopt;
  }
  return Time(Duration(absl::ToUnixMicros(time)));
}

std::string TimeReader::expectation(std::string_view text) const {
  if (pattern_) return fmt::format("a time that fits {}.time_format, '{}'", port_, *pattern_);
  const auto number = Decimal::parse(text);
  if (number && by_size_ && std::max(*number, -*number) < smallest_seconds) {
    return fmt::format(
        "a time; a number this small does not show its unit, so give --set {0}.time_unit=s, ms, us or ns, "
        "or a pattern in {0}.time_format",
        port_);
  }
  if (number || parse_written_time(text)) return "a time in the years 1 to 9999";
  constexpr std::string_view usual = "a time such as 2026-03-14T12:00:00Z or an epoch number";
  if (text.find_first_of("0123456789") == std::string_view::npos) return std::string(usual);
  return fmt::format("{}; for another spelling give a pattern, such as --set '{}.time_format=%d/%m/%Y %H:%M:%S'", usual,
                     port_);
}

std::shared_ptr<const TimeReader> time_reader_option(PortOptions& options) {
  return std::make_shared<const TimeReader>(options);
}

}  // namespace weir::detail

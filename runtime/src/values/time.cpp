#include "weir/time.hpp"

#include "weir/internal/value_text.hpp"

namespace weir {
namespace {

/// Reads the parts of a time from left to right. After one mismatch, `finished` stays false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool finished() const { return sound_ && rest_.empty(); }
  void require(bool condition) { sound_ = sound_ && condition; }

  bool skip(char wanted) {
    if (rest_.empty() || rest_[0] != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip(std::string_view wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  int number(int fewest_digits, int most_digits, int largest) {
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits) value = value * 10 + take_digit();
    require(digits >= fewest_digits && value <= largest);
    return value;
  }

  /// Digits past the sixth are dropped, so that a time never moves into the next window.
  Duration fraction() {
    require(at_digit());
    int microseconds = 0;
    for (int weight = 100'000; at_digit(); weight /= 10) microseconds += weight * take_digit();
    return Duration(microseconds);
  }

 private:
  int take_digit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool sound_ = true;
};

/// `compact` is ISO 8601's basic format, `20260314T120000`.
std::chrono::sys_days scan_date(TimeScanner& scanner, bool compact) {
  const int year = scanner.number(4, 4, 9999);
  const char separator = !compact && scanner.skip('/') ? '/' : '-';
  scanner.require(compact || separator == '/' || scanner.skip('-'));
  const auto month = static_cast<unsigned>(scanner.number(1, 2, 12));
  scanner.require(compact || scanner.skip(separator));
  const auto day = static_cast<unsigned>(scanner.number(1, 2, 31));
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
  scanner.require(date.ok());
  return date.ok() ? std::chrono::sys_days(date) : std::chrono::sys_days();
}

Duration scan_clock(TimeScanner& scanner, bool compact) {
  Duration clock = std::chrono::hours(scanner.number(1, 2, 24));
  const bool ends_the_day = clock == std::chrono::days(1);
  scanner.require(compact || scanner.skip(':'));
  clock += std::chrono::minutes(scanner.number(2, 2, 59));
  if (compact ? scanner.at_digit() : scanner.skip(':')) {
    // A leap second reads as the second after it.
    clock += std::chrono::seconds(scanner.number(2, 2, 60));
    if (scanner.skip('.') || scanner.skip(',')) clock += scanner.fraction();
  }
  scanner.require(!ends_the_day || clock == std::chrono::days(1));
  return clock;
}

Duration scan_zone_offset(TimeScanner& scanner) {
  scanner.skip(' ');
  if (scanner.skip('Z') || scanner.skip('z') || scanner.skip("UTC") || scanner.skip("GMT")) return {};
  const bool west = scanner.skip('-');
  scanner.require(west || scanner.skip('+'));
  Duration offset = std::chrono::hours(scanner.number(2, 2, 23));
  if (scanner.skip(':') || scanner.at_digit()) offset += std::chrono::minutes(scanner.number(2, 2, 59));
  return west ? -offset : offset;
}

}  // namespace

std::optional<detail::WrittenTime> detail::parse_written_time(std::string_view text) {
  TimeScanner scanner(text);
  const bool compact = text.size() > 8 && text[8] == 'T' && text[4] != '-' && text[4] != '/';
  WrittenTime written{.time = scan_date(scanner, compact)};
  if (scanner.skip('T') || scanner.skip(' ') || scanner.skip('t')) {
    written.time += scan_clock(scanner, compact);
    written.has_zone = !scanner.at_end();
    if (written.has_zone) written.time -= scan_zone_offset(scanner);
  }
  if (!scanner.finished()) return std::nullopt;
  return written;
}

std::optional<Time> parse_time(std::string_view text) {
  const auto written = detail::parse_written_time(text);
  if (!written || !detail::is_event_time(written->time)) return std::nullopt;
  return written->time;
}

std::string format_time(Time time) {
  std::string text;
  detail::append_time(time, text);
  return text;
}

}  // namespace weir

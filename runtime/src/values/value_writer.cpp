#include "weir/internal/value_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <string_view>

#include "weir/internal/value_text.hpp"

namespace weir::detail {
namespace {

char* write_six_digits(std::uint32_t number, char* out) {
  store_word(six_digits(number) | zero_characters, out);
  return out + 6;
}

char* write_two_digits(unsigned number, char* out) {
  out[0] = static_cast<char>('0' + number / 10);
  out[1] = static_cast<char>('0' + number % 10);
  return out + 2;
}

/// `-03-14T`.
char* write_month_and_day(std::chrono::year_month_day date, char* out) {
  *out++ = '-';
  out = write_two_digits(static_cast<unsigned>(date.month()), out);
  *out++ = '-';
  out = write_two_digits(static_cast<unsigned>(date.day()), out);
  *out++ = 'T';
  return out;
}

}  // namespace

constinit const std::array<std::uint32_t, 1000> three_digits = [] {
  std::array<std::uint32_t, 1000> table{};
  for (std::uint32_t number = 0; number < table.size(); ++number) {
    table[number] = number / 100 | number / 10 % 10 << 8 | number % 10 << 16;
  }
  return table;
}();

constinit const DigitGroups digit_groups = [] {
  DigitGroups groups{};
  for (std::size_t number = 0; number < 1000; ++number) {
    const auto digit = [number](std::size_t weight) { return static_cast<char>('0' + number / weight % 10); };
    const char first = digit(100);
    const char second = digit(10);
    const char third = digit(1);
    groups.whole[1000 + number] = {{first, second, third}, 3};
    groups.whole[number] = number >= 100  ? DigitGroup{{first, second, third}, 3}
                           : number >= 10 ? DigitGroup{{second, third}, 2}
                                          : DigitGroup{{third}, 1};
    const int size = third != '0' ? 4 : second != '0' ? 3 : first != '0' ? 2 : 0;
    groups.thousandths[number] = {{'.', first, second, third}, static_cast<std::uint8_t>(size)};
  }
  return groups;
}();

// NOLINTNEXTLINE(misc-no-recursion): each call takes off six digits.
char* write_any_whole(std::uint64_t number, char* out) {
  if (number < 1'000'000) return write_under_million(static_cast<std::uint32_t>(number), out);
  return write_six_digits(static_cast<std::uint32_t>(number % 1'000'000), write_any_whole(number / 1'000'000, out));
}

char* write_any_decimal(Decimal number, char* out) {
  __extension__ using Wide = unsigned __int128;
  constexpr std::uint64_t one = Decimal::units_per_one;
  auto magnitude = static_cast<Wide>(number.units());
  if (number.units() < 0) {
    *out++ = '-';
    magnitude = 0 - magnitude;
  }
  // A 64-bit division by a constant is a multiplication; a 128-bit one is a call.
  const auto low = static_cast<std::uint64_t>(magnitude);
  const Wide whole = low == magnitude ? Wide{low / one} : magnitude / one;
  out = whole > std::numeric_limits<std::uint64_t>::max() ? fmt::format_to(out, "{}", whole)
                                                          : write_any_whole(static_cast<std::uint64_t>(whole), out);
  const auto places = static_cast<std::uint32_t>(magnitude - whole * one);
  if (places % 1'000'000 == 0) return digit_groups.thousandths[places / 1'000'000].write(out);
  store_word((three_digits[places / 1'000'000] | zero_characters) << 8 | '.', out);
  out = write_six_digits(places % 1'000'000, out + 4);
  while (out[-1] == '0') --out;
  return out;
}

std::optional<DateText> date_text(Time time) {
  constexpr Time year_zero = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  if (time < year_zero || time >= end_of_event_time) return std::nullopt;
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const auto year = static_cast<unsigned>(static_cast<int>(date.year()));
  DateText text;
  write_month_and_day(date, write_two_digits(year % 100, write_two_digits(year / 100, text.bytes.data())));
  text.midnight = static_cast<std::uint64_t>(Time(day).time_since_epoch().count());
  return text;
}

char* write_distant_time(Time time, char* out) {
  // Only a watermark lies beyond the calendar.
  constexpr Duration calendar_reach = std::chrono::years(30'000);
  if (time < Time(-calendar_reach) || time > Time(calendar_reach)) {
    return std::ranges::copy(std::string_view(time < Time() ? "-infinity" : "infinity"), out).out;
  }
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const ClockText clock(static_cast<std::uint64_t>((time - day).count()));
  return clock.write(write_month_and_day(date, fmt::format_to(out, "{:+07}", static_cast<int>(date.year()))));
}

void append_time(Time time, std::string& out) {
  std::array<char, value_room> text{};
  out.append(text.data(), static_cast<std::size_t>(TimeWriter().write(time, text.data()) - text.data()));
}

void append_decimal(Decimal number, std::string& out) {
  std::array<char, value_room> text{};
  out.append(text.data(), static_cast<std::size_t>(write_decimal(number, text.data()) - text.data()));
}

}  // namespace weir::detail

// The writers that work a word at a time, held to plain ones that work a digit at a time.
#include "weir/internal/value_writer.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <limits>
#include <random>
#include <string>

#include "weir/detail/schema.hpp"

namespace weir::detail {
namespace {

template <class Write>
std::string written_by(Write write) {
  std::array<char, value_room> text{};
  return {text.data(), write(text.data())};
}

std::int64_t of_any_size(std::mt19937_64& random) {
  const auto number = static_cast<std::int64_t>(random());
  return number >> (random() % 64);
}

std::string decimal_by_digits(Decimal number) {
  __extension__ const __int128 units = number.units();
  std::string digits = fmt::format("{:010}", units < 0 ? -units : units);
  digits.insert(digits.size() - 9, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return number.units() < 0 ? "-" + digits : digits;
}

std::string time_by_parts(Time time) {
  if (time > Time(std::chrono::years(30'000))) return "infinity";
  if (time < Time(std::chrono::years(-30'000))) return "-infinity";
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  const int year = static_cast<int>(date.year());
  std::string places = fmt::format("{:06}", clock.subseconds().count());
  if (places.ends_with("000")) places.resize(3);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{}Z",
                     year >= 0 && year <= 9999 ? fmt::format("{:04}", year) : fmt::format("{:+07}", year),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), places);
}

TEST(ValueWriter, WholeNumbers) {
  const auto check = [](auto number) {
    ASSERT_EQ(written_by([=](char* out) { return write_whole(number, out); }), std::to_string(number));
  };
  for (int number = -2100; number < 2100; ++number) check(number);
  for (std::uint64_t power = 10; power <= 1'000'000'000'000'000'000; power *= 10) {
    check(power - 1);
    check(power);
  }
  check(std::numeric_limits<std::int64_t>::min());
  check(std::numeric_limits<std::uint64_t>::max());
  std::mt19937_64 random(value_room);
  for (int round = 0; round < 20'000 && !HasFailure(); ++round) check(of_any_size(random));
}

TEST(ValueWriter, Decimals) {
  std::mt19937_64 random(value_room);
  for (int round = 0; round < 60'000; ++round) {
    Decimal::Units units = of_any_size(random);
    for (auto zeros = random() % 12; zeros > 0; --zeros) units *= 10;
    // The low half alone would pass for a small amount.
    if (round % 10 == 0) units += Decimal::Units{of_any_size(random) / 4} * (Decimal::Units{1} << 64);
    const Decimal number = Decimal::from_units(units);
    ASSERT_EQ(written_by([=](char* out) { return write_decimal(number, out); }), decimal_by_digits(number));
  }
}

TEST(ValueWriter, TimesWhateverCameBefore) {
  using std::chrono::days;
  const std::array landmarks{Time(), Time(days(20'526)), Time(days(-719'528)), Time(days(2'932'897))};
  std::mt19937_64 random(value_room);
  TimeWriter writer;
  Time near;
  for (int round = 0; round < 60'000; ++round) {
    if (round % 8 == 7) near = landmarks[random() % landmarks.size()];
    const Duration step = std::array{Duration(1), Duration(1000), Duration(days(1))}[random() % 3];
    const Time time = round % 3 == 2 ? Time(Duration(of_any_size(random)))
                                     : near + step * (static_cast<std::int64_t>(random() % 3) - 1);
    ASSERT_EQ(written_by([&](char* out) { return writer.write(time, out); }), time_by_parts(time));
  }
  EXPECT_EQ(format_time(Time::min()), "-infinity");
}

TEST(ValueWriter, AJsonStringEscapesAByteWhereverItStands) {
  for (int byte = 0; byte < 256; ++byte) {
    std::string alone;
    append_json_string(std::string(1, static_cast<char>(byte)), alone);
    for (std::size_t place = 0; place < 17; ++place) {
      const std::string before(place, 'a');
      const std::string after(16 - place, 'b');
      std::string json;
      append_json_string(fmt::format("{}{}{}", before, static_cast<char>(byte), after), json);
      ASSERT_EQ(json, fmt::format("\"{}{}{}\"", before, alone.substr(1, alone.size() - 2), after));
    }
  }
}

}  // namespace
}  // namespace weir::detail

// Writes numbers and times through a raw pointer, for the paths that run once a cell. Each function returns the end of
// what it wrote. It stores whole words, so it needs `value_room` bytes and may leave junk after that end.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "weir/decimal.hpp"
#include "weir/time.hpp"

namespace weir::detail {

static_assert(std::endian::native == std::endian::little, "a word's lowest byte is its first character");

/// Enough for any number or time.
inline constexpr std::size_t value_room = 64;

/// Turns each byte of a word from a digit's value into its character.
inline constexpr std::uint64_t zero_characters = 0x3030303030303030;

/// For each number under 1,000, the values of its three digits, one a byte.
extern const std::array<std::uint32_t, 1000> three_digits;

[[gnu::always_inline]] inline void store_word(std::uint64_t word, char* out) { std::memcpy(out, &word, sizeof word); }

/// As `three_digits`, for a number under a million.
[[gnu::always_inline]] inline std::uint64_t six_digits(std::uint32_t number) {
  return three_digits[number / 1000] | std::uint64_t{three_digits[number % 1000]} << 24;
}

/// How a group of three digits is written at one place in a number.
struct DigitGroup {
  std::array<char, 4> text;
  std::uint8_t size;

  [[gnu::always_inline]] char* write(char* out) const {
    char* const end = out + size;
    std::memcpy(out, text.data(), text.size());
    return end;
  }
};

struct DigitGroups {
  /// `7` and `0`; then from 1,000 on, `007` and `000`.
  std::array<DigitGroup, 2000> whole;
  /// `.125`, `.5`, and for 0 nothing.
  std::array<DigitGroup, 1000> thousandths;
};
extern const DigitGroups digit_groups;

/// It has no branch, since the sizes of a column's numbers are hard to predict.
[[gnu::always_inline]] inline char* write_under_million(std::uint32_t number, char* out) {
  const std::uint32_t thousands = number / 1000;
  const std::size_t has_thousands = thousands != 0 ? 1 : 0;
  out = digit_groups.whole[thousands].write(out) + has_thousands - 1;
  return digit_groups.whole[number + (has_thousands - thousands) * 1000].write(out);
}

char* write_any_whole(std::uint64_t number, char* out);

template <std::integral Integer>
[[gnu::always_inline]] inline char* write_whole(Integer number, char* out) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an `int8_t` is a number here.
  auto magnitude = static_cast<std::uint64_t>(number);
  if constexpr (std::signed_integral<Integer>) {
    if (number < 0) {
      *out++ = '-';
      magnitude = 0 - magnitude;
    }
  }
  return magnitude < 1'000'000 ? write_under_million(static_cast<std::uint32_t>(magnitude), out)
                               : write_any_whole(magnitude, out);
}

/// As `Decimal::to_string`.
char* write_any_decimal(Decimal number, char* out);

/// The same, and faster for the usual amount of money: not negative, under a million, and with at most three places.
[[gnu::always_inline]] inline char* write_decimal(Decimal number, char* out) {
  const auto units = static_cast<std::uint64_t>(number.units());
  const auto thousandths = static_cast<std::uint32_t>(units / 1'000'000);
  if (number.units() >> 64 != 0 || std::uint64_t{thousandths} * 1'000'000 != units || thousandths >= 1'000'000'000) {
    return write_any_decimal(number, out);
  }
  return digit_groups.thousandths[thousandths % 1000].write(write_under_million(thousandths / 1000, out));
}

/// `2026-03-14T`, in an array that one instruction copies.
struct DateText {
  static constexpr std::size_t size = 11;
  std::array<char, 16> bytes = {'1', '9', '7', '0', '-', '0', '1', '-', '0', '1', 'T'};
  /// In microseconds, and unsigned so that a difference cannot overflow.
  std::uint64_t midnight = 0;
};

/// Nothing unless the year has four digits.
std::optional<DateText> date_text(Time time);

/// `12:00:00.000Z`, or with six places if it needs them.
class ClockText {
 public:
  [[gnu::always_inline]] explicit ClockText(std::uint64_t microseconds) {
    const auto seconds = static_cast<std::uint32_t>(microseconds / 1'000'000);
    const std::uint32_t minutes = seconds / 60;
    const std::uint32_t hours = minutes / 60;
    // The first of three digits is 0, and leaves room for a colon.
    clock_ = three_digits[hours] >> 8 | std::uint64_t{three_digits[minutes - hours * 60]} << 16 |
             std::uint64_t{three_digits[seconds - minutes * 60]} << 40 | 0x30303A30303A3030;
    const std::uint64_t places = six_digits(static_cast<std::uint32_t>(microseconds % 1'000'000));
    const bool three = places >> 24 == 0;
    // `.000Z` and `.000000Z`.
    places_ = places << 8 | (three ? 0x5A3030302E : 0x5A3030303030302E);
    size_ = three ? 13 : 16;
  }

  [[gnu::always_inline]] char* write(char* out) const {
    store_word(clock_, out);
    store_word(places_, out + 8);
    return out + size_;
  }

 private:
  std::uint64_t clock_;
  std::uint64_t places_;
  std::size_t size_;
};

/// For a time that has no `date_text`.
char* write_distant_time(Time time, char* out);

/// Writes times as `format_time` does. A column's times repeat and mostly share a day, so it remembers the last one.
/// Belongs to one thread.
class TimeWriter {
 public:
  [[gnu::always_inline]] char* write(Time time, char* out) {
    if (time != time_) {
      const auto microseconds = static_cast<std::uint64_t>(time.time_since_epoch().count());
      if (microseconds - date_.midnight >= microseconds_in_day) [[unlikely]] {
        const std::optional<DateText> date = date_text(time);
        if (!date) return write_distant_time(time, out);
        date_ = *date;
      }
      clock_ = ClockText(microseconds - date_.midnight);
      time_ = time;
    }
    std::memcpy(out, date_.bytes.data(), date_.bytes.size());
    return clock_.write(out + DateText::size);
  }

 private:
  static constexpr std::uint64_t microseconds_in_day = 86'400'000'000;

  Time time_;
  DateText date_;
  ClockText clock_{0};
};

}  // namespace weir::detail

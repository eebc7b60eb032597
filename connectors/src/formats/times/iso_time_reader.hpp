// Reads ISO 8601 times as programs write them, a word at a time. Belongs to one thread.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "formats/number_text.hpp"
#include "weir/internal/value_text.hpp"

namespace weir::detail::decoding {

/// Record after record has the same date, so it remembers the last.
class IsoTimeReader {
 public:
  /// Reads `2026-03-14T12:00:00`, with up to nine places, and with `Z`, `+05:30` or no zone, as `parse_written_time`
  /// does. False leaves any other spelling to that.
  [[gnu::always_inline]] bool read(std::string_view text, WrittenTime& written) {
    if (text.size() < seconds_end) return false;
    if (std::memcmp(text.data(), date_.data(), date_.size()) != 0 && !set_date(text)) return false;
    written.time = midnight_;
    written.has_zone = true;
    if (text.back() == 'Z') {
      text.remove_suffix(1);
    } else if (text.size() >= seconds_end + offset_bytes && text[text.size() - 3] == ':') {
      if (!subtract_offset(text.substr(text.size() - offset_bytes), written.time)) return false;
      text.remove_suffix(offset_bytes);
    } else {
      written.has_zone = false;
    }
    const std::uint64_t seconds = read_clock(load<std::uint64_t>(text.data() + date_.size()));
    const std::uint64_t microseconds = text.size() == seconds_end ? 0 : read_fraction(text);
    if ((seconds | microseconds) == not_digits) return false;
    written.time += Duration(static_cast<std::int64_t>(seconds * 1'000'000 + microseconds));
    return true;
  }

 private:
  static constexpr std::size_t seconds_end = 19;
  static constexpr std::size_t offset_bytes = 6;

  /// The seconds of `23:59:59`, or `not_digits`.
  [[gnu::always_inline]] static std::uint64_t read_clock(std::uint64_t word) {
    word ^= 0x30303A30303A3030;
    // The sum sets the top bit of a byte that is too large: any but a colon, and a digit over 5 or 9 as fits its place.
    if (((word + 0x767A7F767A7F7676) | word) & 0x8080808080808080) return not_digits;
    word = word * 10 + (word >> 8);
    const std::uint64_t hours = word & 0xFF;
    return hours > 23 ? not_digits : (hours * 60 + (word >> 24 & 0xFF)) * 60 + (word >> 48 & 0xFF);
  }

  /// The microseconds of the places that end `text`, or `not_digits`.
  [[gnu::always_inline]] static std::uint64_t read_fraction(std::string_view text) {
    if (text.size() == seconds_end + 10 && text.back() >= '0' && text.back() <= '9') text.remove_suffix(1);
    const std::size_t places = text.size() - seconds_end - 1;
    if (places - 1 >= 8 || text[seconds_end] != '.') return not_digits;
    constexpr std::uint64_t zeros = 0x3030303030303030;
    const std::uint64_t last = load<std::uint64_t>(text.data() + text.size() - 8) ^ zeros;
    const std::uint64_t eight_places = read_eight_digits(last >> (64 - 8 * places) ^ zeros);
    return eight_places == not_digits ? not_digits : static_cast<std::uint32_t>(eight_places) / 100;
  }

  static bool subtract_offset(std::string_view offset, Time& time) {
    const std::uint64_t hours = read_few_digits(&offset[1], 2);
    const std::uint64_t minutes = read_few_digits(&offset[4], 2);
    if ((offset[0] != '+' && offset[0] != '-') || hours > 23 || minutes > 59) return false;
    const std::chrono::minutes size(static_cast<std::int64_t>(hours * 60 + minutes));
    time -= offset[0] == '+' ? size : -size;
    return true;
  }

  [[gnu::noinline]] bool set_date(std::string_view text) {
    const char before_clock = text[date_.size() - 1];
    if (before_clock != 'T' && before_clock != ' ') return false;
    // Ten characters are too few to hold a clock as well.
    const auto date = parse_written_time(text.substr(0, date_.size() - 1));
    if (!date) return false;
    text.copy(date_.data(), date_.size());
    midnight_ = date->time;
    return true;
  }

  std::array<char, 11> date_{'1', '9', '7', '0', '-', '0', '1', '-', '0', '1', 'T'};
  Time midnight_;
};

}  // namespace weir::detail::decoding

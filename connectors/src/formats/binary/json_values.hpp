// Writes the values of binary formats as the JSON that weir's readers take them from. Pure functions.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::detail::decoding {

/// Bytes that say little can stand for much JSON. Throws Malformed if `out`, or its depth, has passed the limit.
void check_json_limits(const std::string& out, std::size_t depth);

/// `"name":`
std::string json_key(std::string_view name);

/// Ends an object or a list, each of whose items has a comma after it.
inline void close_json(char bracket, std::string& out) {
  out.back() == ',' ? void(out.back() = bracket) : out.push_back(bracket);
}

template <class Integer>
void append_json_integer(Integer number, std::string& out) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}
void append_json_real(float number, std::string& out);
void append_json_real(double number, std::string& out);

/// If it `matters`, text that is not UTF-8 throws Malformed.
void append_json_text(std::string_view text, bool matters, std::string& out);
/// In base64.
void append_json_bytes(std::string_view bytes, std::string& out);
/// `unscaled` is a big-endian integer in two's complement, whose last `scale` digits follow the point.
void append_json_decimal(std::string_view unscaled, std::int64_t scale, std::string& out);

/// Holds a count of any unit in microseconds.
__extension__ using WideMicroseconds = __int128;

enum class TimeForm : std::uint8_t { instant, local, date, clock };
/// One that is out of range becomes text that is no time.
void append_json_time(WideMicroseconds since_1970, TimeForm form, std::string& out);
void append_json_duration(WideMicroseconds length, std::string& out);

}  // namespace weir::detail::decoding

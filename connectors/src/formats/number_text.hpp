// Numbers as people and programs write them. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_masks.hpp"

namespace weir::detail::decoding {

/// What `read_digits` returns for anything else. Above every number that it reads.
inline constexpr std::uint64_t not_digits = ~std::uint64_t{0};

/// Sets the top bit of the first byte that is no digit, and maybe of later ones.
[[gnu::always_inline]] inline std::uint64_t find_non_digits(std::uint64_t word) {
  word ^= 0x3030303030303030;
  return ((word + 0x7676767676767676) | word) & 0x8080808080808080;
}

/// The value of eight characters in a little-endian word.
[[gnu::always_inline]] inline std::uint64_t read_eight_digits(std::uint64_t word) {
  if (find_non_digits(word) != 0) return not_digits;
  word ^= 0x3030303030303030;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return (word * 10'000 + (word >> 32)) & 0xFFFFFFFF;
}

/// 1 to 8 characters in a word, after as many zeros as fill it. It loads overlapping pieces, so that it neither loops
/// nor reads beyond them.
[[gnu::always_inline]] inline std::uint64_t load_after_zeros(const char* text, std::size_t size) {
  const auto byte = [text](std::size_t index) {
    return std::uint64_t{static_cast<unsigned char>(text[index])} << (8 * index);
  };
  const std::uint64_t word = size >= 4 ? load<std::uint32_t>(text) | std::uint64_t{load<std::uint32_t>(text + size - 4)}
                                                                         << (8 * (size - 4))
                                       : byte(0) | byte(size / 2) | byte(size - 1);
  return word << (64 - 8 * size) | std::uint64_t{0x0030303030303030} >> (8 * (size - 1));
}

/// The value of 1 to 8 digits.
[[gnu::always_inline]] inline std::uint64_t read_few_digits(const char* text, std::size_t size) {
  return read_eight_digits(load_after_zeros(text, size));
}

/// The value of 1 to 16 digits.
[[gnu::always_inline]] inline std::uint64_t read_digits(std::string_view text) {
  if (text.empty() || text.size() > 16) return not_digits;
  if (text.size() <= 8) return read_few_digits(text.data(), text.size());
  const std::uint64_t high = read_few_digits(text.data(), text.size() - 8);
  const std::uint64_t low = read_eight_digits(load<std::uint64_t>(text.data() + text.size() - 8));
  return (high | low) == not_digits ? not_digits : high * 100'000'000 + low;
}

/// Decides what `1.234` and `1,234` mean.
struct DecimalMark {
  char mark = '.';
  /// The other one is known to group thousands. If not, a number that it might group is refused.
  bool certain = false;
};

struct Amount {
  /// Empty if there is none. It is borrowed from the text.
  std::string_view currency;
  std::string number;
};

/// Parts `$12.50`, `-12,50 €`, `USD 3` or `($4.00)`, which is negative, from its currency.
Amount split_amount(std::string_view text);

/// The decimal mark that a number like `10,5` or `1,234.50` proves.
std::optional<char> evident_decimal_mark(std::string_view text);

/// Rewrites `-1.234,5` or `−1 234.5` as `-1234.5`. Nothing if it is ambiguous or its groups are uneven.
std::optional<std::string> plain_number(std::string_view text, DecimalMark decimal);

}  // namespace weir::detail::decoding

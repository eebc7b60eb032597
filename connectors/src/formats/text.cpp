#include "formats/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "weir/internal/value_text.hpp"

namespace weir::detail::decoding {
namespace {

/// The bytes 0x80 to 0x9F. The other bytes equal their code points.
constexpr std::u32string_view windows_1252_extras = U"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
static_assert(windows_1252_extras.size() == 32);

char32_t code_point_of(std::string_view character) {
  if (character.size() == 1) return static_cast<unsigned char>(character[0]);
  char32_t code = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

/// Removes and returns the first character, or the first byte if that starts none.
std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, std::max<std::size_t>(utf8_character_bytes(text), 1));
  text.remove_prefix(character.size());
  return character;
}

}  // namespace

void append_code_point(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xFF80U >> trailing) | code >> (6 * trailing));
  for (unsigned left = trailing; left > 0; --left) out += static_cast<char>(0x80 | (code >> (6 * (left - 1)) & 0x3F));
}

void make_utf8(std::string& text) {
  if (is_utf8(text)) return;
  const std::size_t size = text.size();
  for (std::size_t index = 0; index < size; ++index) {
    const auto byte = static_cast<unsigned char>(text[index]);
    append_code_point(byte >= 0x80 && byte < 0xA0 ? windows_1252_extras[byte - 0x80] : byte, text);
  }
  text.erase(0, size);
}

std::string as_utf8(std::string_view text) {
  std::string converted(text);
  make_utf8(converted);
  return converted;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; };
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    if (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    if (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  }
  return text;
}

std::string_view without_hole(std::string_view line) {
  while (line.starts_with('\0')) line.remove_prefix(1);
  return line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line;
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size(); begin += parts.back().size() + 1) {
    parts.emplace_back(text.substr(begin, text.find(separator, begin) - begin));
  }
  return parts;
}

std::string lower_case(std::string_view text) {
  // Not the process's locale, so that a file reads the same everywhere.
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string lower;
  while (!text.empty()) {
    char32_t code = code_point_of(take_character(text));
    if (code >= 'A' && code <= 'Z') code += 'a' - 'A';
    if (code >= 0x80 && unicode != nullptr) code = towlower_l(code, unicode);
    append_code_point(code, lower);
  }
  return lower;
}

std::string quoted_excerpt(std::string_view text) {
  constexpr std::size_t most_bytes = 100;
  std::string excerpt = "'";
  while (!text.empty() && excerpt.size() <= most_bytes) {
    const std::string_view character = take_character(text);
    const char32_t code = code_point_of(character);
    if (code < 0x20 || (code >= 0x7F && (code < 0xA0 || character.size() == 1))) {
      excerpt += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
    } else {
      excerpt += character;
    }
  }
  return excerpt + (text.empty() ? "'" : "...'");
}

std::string quoted_list(const std::vector<std::string>& names) {
  constexpr std::size_t most_names = 100;
  std::string list;
  for (std::size_t index = 0; index < std::min(names.size(), most_names); ++index) {
    list += (index == 0 ? "" : ", ") + quoted_excerpt(names[index]);
  }
  if (names.size() > most_names) list += ", and more";
  return names.empty() ? "none" : list;
}

}  // namespace weir::detail::decoding

#include "sql/storable_text.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "weir/internal/value_text.hpp"

namespace weir::detail::sql {
namespace {

/// The bytes in the first character of `text`, or 0 if it cannot be stored.
std::size_t character_size(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) >= 0x80) return utf8_character_bytes(text);
  return text[0] == '\0' ? 0 : 1;
}

}  // namespace

bool is_storable(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string escape_unstorable(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    if (size == 0) escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    escaped += text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return escaped;
}

bool escape_json_nuls(std::string& json) {
  constexpr std::string_view nul = "\\u0000";
  std::string escaped;
  std::size_t copied = 0;
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    if (json.compare(at, nul.size(), nul) != 0) continue;
    escaped.append(json, copied, at - copied).append("\\\\x00");
    copied = at + nul.size();
  }
  if (copied == 0) return false;
  json.replace(0, copied, escaped);
  return true;
}

}  // namespace weir::detail::sql

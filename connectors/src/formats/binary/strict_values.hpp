// A row's values as a format with a schema needs them. Any thread may call these.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "formats/text.hpp"
#include "weir/internal/field_access.hpp"
#include "weir/internal/nested_fields.hpp"
#include "weir/internal/value_text.hpp"

namespace weir::detail::encoding {

/// A field as text. Other readers refuse bytes that are not UTF-8, so those become U+FFFD, as in JSON. The result lasts
/// until the thread's next call.
inline std::string_view utf8_text_of(const Field& field, const void* outer) {
  thread_local std::string text;
  append_field_text(field, outer, text.erase());
  if (decoding::is_utf8(text)) return text;
  std::string mended;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t bytes = utf8_character_bytes(rest);
    mended += bytes > 0 ? rest.substr(0, bytes) : "\xEF\xBF\xBD";
    rest.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return text = std::move(mended);
}

/// Its place in WEIR_ENUM. Throws if it has none, since the schema then has no symbol for it.
inline std::size_t enumerator_index(const NestedType& enumeration, const void* value) {
  const std::int64_t number = enumeration.number(value);
  const auto found = std::ranges::find(enumeration.enumerators, number, &Enumerator::number);
  if (found == enumeration.enumerators.end())
    throw Error(
        fmt::format("a row has the {0} {1}, which WEIR_ENUM({0}, ...) does not name", enumeration.name, number));
  return static_cast<std::size_t>(found - enumeration.enumerators.begin());
}

}  // namespace weir::detail::encoding

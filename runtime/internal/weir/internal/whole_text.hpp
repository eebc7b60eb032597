// Reads a number that is all of a text. A pure function.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace weir::detail {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace weir::detail

// Bounds a user's text before it is kept or sent for display. Pure.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::detail {

/// Up to `bytes` of `text`, with `…` for the middle: keys and paths often differ only at the end. No character of
/// UTF-8 is cut in two.
inline std::string shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  const auto continues = [&](std::size_t at) { return (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80; };
  std::size_t head = bytes / 2;
  std::size_t tail = text.size() - bytes / 2;
  while (head > 0 && continues(head)) --head;
  while (tail < text.size() && continues(tail)) ++tail;
  return std::string(text.substr(0, head)).append("…").append(text.substr(tail));
}

}  // namespace weir::detail

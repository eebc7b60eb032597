// For stored bytes that a test keeps as text.
#pragma once

#include <string>
#include <string_view>

namespace weir::test {

inline std::string bytes_of_hex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  return bytes;
}

}  // namespace weir::test

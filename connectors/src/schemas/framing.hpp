// Confluent's framing: a zero byte, the id of a schema in four bytes, big-endian, and then the value. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::detail::schemas {

inline constexpr std::size_t frame_bytes = 5;

/// Nothing if the message is not framed.
inline std::optional<std::uint32_t> schema_id_of(std::string_view message) {
  if (message.size() < frame_bytes || message[0] != '\0') return std::nullopt;
  std::uint32_t id = 0;
  for (const char byte : message.substr(1, frame_bytes - 1)) id = id << 8 | static_cast<std::uint8_t>(byte);
  return id;
}

inline std::string frame_of(std::uint32_t id) {
  return {'\0', static_cast<char>(id >> 24), static_cast<char>(id >> 16), static_cast<char>(id >> 8),
          static_cast<char>(id)};
}

}  // namespace weir::detail::schemas

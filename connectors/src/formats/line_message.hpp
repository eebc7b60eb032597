// A message of a text format, as the line that the format's decoder expects. Belongs to one thread.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

#include "formats/padded_text.hpp"
#include "formats/text.hpp"
#include "weir/internal/formats.hpp"

namespace weir::detail::decoding {

/// Without a byte-order mark or a last line end.
inline std::string_view message_body(std::string_view message) {
  if (message.starts_with(byte_order_mark)) message.remove_prefix(byte_order_mark.size());
  if (message.ends_with('\n')) message.remove_suffix(1);
  return message;
}

/// Sets `line` to the body and a line end, or returns why the message is a bad record.
inline std::optional<std::string> copy_as_line(std::string_view message, PaddedText& line) {
  if (message.size() > max_record_bytes) {
    return fmt::format("the message has {} bytes, over the limit of {} MiB", message.size(), max_record_bytes >> 20);
  }
  line.assign(message_body(message));
  line.append("\n");
  return std::nullopt;
}

}  // namespace weir::detail::decoding

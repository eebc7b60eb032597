// Turns rows into keys and values. Immutable, so threads may share it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/detail/sink.hpp"
#include "weir/internal/formats.hpp"

namespace weir::detail::kafka {

class MessageEncoder {
 public:
  /// `key_option` names the key's fields, with commas between. Throws UsageError if the rows have no such field.
  MessageEncoder(const Port& port, const Format& format, const std::optional<std::string>& key_option);

  /// Appends each row as `append_pending_message` does.
  void encode(const Rows& rows, std::string& out) const;

 private:
  /// False if the row has no key.
  bool append_key(const void* row, std::string& out) const;

  std::unique_ptr<RowEncoder> values_;
  std::size_t stride_;
  /// Absent if messages have no key. Empty if all have the same, as for a window over the whole stream.
  std::optional<std::vector<Field>> key_;
};

}  // namespace weir::detail::kafka

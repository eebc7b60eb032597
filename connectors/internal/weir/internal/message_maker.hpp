// Turns a row into a message. Immutable, so threads may share it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/detail/port.hpp"
#include "weir/internal/formats.hpp"
#include "weir/message.hpp"

namespace weir::detail {

/// Whether an output's messages have keys.
enum class MessageKeys : std::uint8_t { never, always, as_the_job_says };

class MessageMaker {
 public:
  /// `key_option` names the key's fields, with commas between. Throws UsageError if the rows have no such field.
  MessageMaker(const Port& port, const Format& format, const std::optional<std::string>& key_option = {});

  [[nodiscard]] MessageKeys keys() const {
    return own_encoder_ ? MessageKeys::as_the_job_says : key_ ? MessageKeys::always : MessageKeys::never;
  }

  /// Sets all of `message`, whose value starts with `frame`, and then lets the job's own encoder change it.
  void make(const void* row, std::string_view frame, Message& message) const;

 private:
  void append_key(const void* row, std::string& out) const;

  std::unique_ptr<RowEncoder> values_;
  decltype(Schema::encoder) own_encoder_;
  /// Absent if messages have no key. Empty if all have the same, as for a window over the whole stream.
  std::optional<std::vector<Field>> key_;
};

}  // namespace weir::detail

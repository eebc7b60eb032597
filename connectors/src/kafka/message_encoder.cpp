#include "kafka/message_encoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kafka/stored.hpp"
#include "weir/internal/field_access.hpp"

namespace weir::detail::kafka {
namespace {

std::vector<Field> named_fields(const Port& port, std::string_view names) {
  const std::vector<Field>& fields = port.schema.fields;
  std::vector<Field> chosen;
  for (std::size_t from = 0; from <= names.size();) {
    const std::size_t comma = std::min(names.find(',', from), names.size());
    const std::string_view name = names.substr(from, comma - from);
    const auto found = std::ranges::find(fields, name, &Field::name);
    if (found == fields.end()) {
      std::vector<std::string_view> valid(fields.size());
      std::ranges::transform(fields, valid.begin(), [](const Field& field) -> std::string_view { return field.name; });
      throw UsageError(fmt::format("--set {}.key: the rows have no field '{}'; they have {}", port.name, name,
                                   fmt::join(valid, ", ")));
    }
    chosen.push_back(*found);
    from = comma + 1;
  }
  return chosen;
}

/// A window's bounds are left out. With them, a session's retraction and the merged session that replaces it would
/// go to different partitions, and could be read in either order.
std::optional<std::vector<Field>> own_key(const Schema& schema) {
  if (schema.key_fields.empty()) {
    const auto found = std::ranges::find(schema.fields, "key", &Field::name);
    if (found == schema.fields.end()) return std::nullopt;
    return std::vector{*found};
  }
  std::vector<Field> key;
  for (const std::size_t index : schema.key_fields) {
    const Field& field = schema.fields[index];
    if (field.name != "window_start" && field.name != "window_end") key.push_back(field);
  }
  return key;
}

}  // namespace

MessageEncoder::MessageEncoder(const Port& port, const Format& format, const std::optional<std::string>& key_option)
    : values_(format->make_row_encoder(port.schema)),
      stride_(port.schema.stride),
      key_(key_option ? named_fields(port, *key_option) : own_key(port.schema)) {}

void MessageEncoder::encode(const Rows& rows, std::string& out) const {
  ByteWriter messages;
  std::string key;
  std::string value;
  for (std::size_t index = 0; index < rows.count; ++index) {
    const std::byte* row = rows.data + (index * stride_);
    key.clear();
    value.clear();
    values_->append(row, value);
    Message message{.key = {}, .value = value, .mark = {}};
    if (append_key(row, key)) message.key = key;
    append_pending_message(message, messages);
  }
  out += messages.view();
}

bool MessageEncoder::append_key(const void* row, std::string& out) const {
  if (!key_) return false;
  // An absent value is the empty key, so that its rows too stay in order.
  if (key_->size() == 1) append_field_text(key_->front(), row, out);
  if (key_->size() <= 1) return true;
  for (const Field& field : *key_) {
    out += out.empty() ? '[' : ',';
    append_json_value(field, row, out);
  }
  out += ']';
  return true;
}

}  // namespace weir::detail::kafka

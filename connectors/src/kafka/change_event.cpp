#include "kafka/change_event.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <array>
#include <optional>

#include "formats/binary/json_values.hpp"
#include "formats/text.hpp"
#include "weir/decimal.hpp"
#include "weir/error.hpp"
#include "weir/internal/whole_text.hpp"

namespace weir::detail::kafka {
namespace {

using decoding::JsonValue;
using decoding::TimeForm;

/// A Connect type that is a count of some unit since 1970.
struct ConnectTime {
  std::string_view name;
  std::int64_t nanoseconds;
  TimeForm form;
};

constexpr std::int64_t nanoseconds_a_day = 86'400'000'000'000;
/// Debezium's timestamps are of columns with no zone.
constexpr std::array connect_times{
    ConnectTime{"io.debezium.time.Date", nanoseconds_a_day, TimeForm::local},
    ConnectTime{"io.debezium.time.Timestamp", 1'000'000, TimeForm::local},
    ConnectTime{"io.debezium.time.MicroTimestamp", 1000, TimeForm::local},
    ConnectTime{"io.debezium.time.NanoTimestamp", 1, TimeForm::local},
    ConnectTime{"org.apache.kafka.connect.data.Date", nanoseconds_a_day, TimeForm::local},
    ConnectTime{"org.apache.kafka.connect.data.Timestamp", 1'000'000, TimeForm::instant}};

const JsonValue* member_named(const JsonValue* object, std::string_view name) {
  if (object == nullptr || object->kind != JsonValue::Kind::object) return nullptr;
  for (const JsonValue& member : *object) {
    if (member.key == name) return &member;
  }
  return nullptr;
}

std::string_view text_of_member(const JsonValue* object, std::string_view name) {
  const JsonValue* const member = member_named(object, name);
  return member == nullptr ? std::string_view() : member->text;
}

/// The Connect schema of one field of a struct, or null.
const JsonValue* schema_of_field(const JsonValue* described, std::string_view name) {
  const JsonValue* const fields = member_named(described, "fields");
  if (fields == nullptr) return nullptr;
  for (const JsonValue& field : *fields) {
    if (text_of_member(&field, "field") == name) return &field;
  }
  return nullptr;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (text.empty() || text.size() % 4 != 0 || !absl::Base64Unescape({text.data(), text.size()}, &bytes))
    return std::nullopt;
  return bytes;
}

}  // namespace

ChangeEventReader::ChangeEventReader(const Schema& rows, DecimalScales scales, std::string port)
    : scales_(std::move(scales)), port_(std::move(port)) {
  for (const Field& field : rows.fields) {
    types_.emplace(field.name, field.type);
    const std::string_view outermost = std::string_view(field.name).substr(0, field.name.find('.'));
    reads_wrapper_ = reads_wrapper_ || field.name.starts_with("payload.");
    reads_envelope_ = reads_envelope_ || outermost == "after";
  }
}

ChangeEvent ChangeEventReader::read(std::string_view json, bool has_key) {
  using enum ChangeEvent::Kind;
  advice_.clear();
  const JsonValue* value = parser_.parse_any(json);
  // The decoder says best what is wrong with it.
  if (value == nullptr || value->kind != JsonValue::Kind::object) return {put, json};

  const JsonValue* described = member_named(value, "schema");
  const JsonValue* const payload = member_named(value, "payload");
  if (described != nullptr && payload != nullptr && value->count() == 2 && !reads_wrapper_) {
    if (payload->kind == JsonValue::Kind::null) return {remove};
    value = payload;
  } else {
    described = nullptr;
  }

  const std::string_view operation = text_of_member(value, "op");
  const bool is_envelope = !operation.empty() && !reads_envelope_ &&
                           (member_named(value, "after") != nullptr || member_named(value, "before") != nullptr ||
                            (member_named(value, "source") != nullptr && !types_.contains("op")));
  if (!is_envelope) {
    // Debezium's transformation that flattens events marks a deletion so.
    if (text_of_member(value, "__deleted") != "true") return {put, plain_row(*value, described)};
    return {remove, has_key ? "" : plain_row(*value, described)};
  }

  if (operation == "m") return {nothing};
  if (operation == "t") throw Error("the database's table was truncated, which weir does not apply to a lookup table");
  if (operation != "c" && operation != "r" && operation != "u" && operation != "d")
    throw Error(fmt::format("field 'op': found {}, expected c, r, u or d", decoding::quoted_excerpt(operation)));
  if (operation == "d" && has_key) return {remove};
  const char* const side = operation == "d" ? "before" : "after";
  const JsonValue* const row = member_named(value, side);
  if (row != nullptr && row->kind == JsonValue::Kind::object)
    return {operation == "d" ? remove : put, plain_row(*row, schema_of_field(described, side))};
  throw Error(fmt::format("field '{}': expected the row, as an object, since 'op' is {}", side, operation));
}

std::string_view ChangeEventReader::plain_row(const JsonValue& row, const JsonValue* described) {
  if (row.kind != JsonValue::Kind::object) return row.token;
  row_ = '{';
  for (const JsonValue& value : row) {
    append_json_string(value.key, row_);
    row_ += ':';
    const auto wanted = types_.find(value.key);
    const FieldType type = wanted == types_.end() ? FieldType::json : wanted->second;
    if (wanted != types_.end() && value.text == "__debezium_unavailable_value") {
      throw Error(
          fmt::format("field '{}': Debezium has left out this long value, since it did not change. Give the "
                      "database's table REPLICA IDENTITY FULL",
                      value.key));
    }
    if (type >= FieldType::int8 && type <= FieldType::decimal) {
      append_number(value, schema_of_field(described, value.key));
    } else if (type == FieldType::time) {
      append_time(value, schema_of_field(described, value.key));
    } else {
      row_ += value.token;
    }
    row_ += ',';
  }
  decoding::close_json('}', row_);
  return row_;
}

void ChangeEventReader::append_number(const JsonValue& value, const JsonValue* described) {
  // A column whose scale is not fixed has it in each value.
  const JsonValue* const unscaled = member_named(&value, "value");
  if (const auto scale = whole_text_as<std::int64_t>(text_of_member(&value, "scale")); scale && unscaled != nullptr)
    return append_decimal(*unscaled, *scale, value.key);

  if (value.kind == JsonValue::Kind::text) {
    if (text_of_member(described, "name") == "org.apache.kafka.connect.data.Decimal") {
      if (const auto scale =
              whole_text_as<std::int64_t>(text_of_member(member_named(described, "parameters"), "scale")))
        return append_decimal(value, *scale, value.key);
    }
    if (const auto given = scales_.find(std::string(value.key)); given != scales_.end())
      return append_decimal(value, given->second, value.key);
    if (!Decimal::parse(value.text) && from_base64(value.text)) {
      advice_ = fmt::format(". If it is a decimal in base64, give its number of places as --set {}.scale.{}=N", port_,
                            value.key);
    }
  }
  row_ += value.token;
}

void ChangeEventReader::append_decimal(const JsonValue& base64, std::int64_t scale, std::string_view column) {
  const std::optional<std::string> bytes = from_base64(base64.text);
  if (!bytes) {
    throw Error(fmt::format("field '{}': found {}, expected a decimal in base64", column,
                            decoding::quoted_excerpt(base64.token)));
  }
  decoding::append_json_decimal(*bytes, scale, row_);
}

void ChangeEventReader::append_time(const JsonValue& value, const JsonValue* described) {
  const auto* const type = std::ranges::find(connect_times, text_of_member(described, "name"), &ConnectTime::name);
  const std::optional<std::int64_t> count = whole_text_as<std::int64_t>(value.text);
  if (type == connect_times.end() || !count) {
    row_ += value.token;
    return;
  }
  const auto nanoseconds = static_cast<decoding::WideMicroseconds>(*count) * type->nanoseconds;
  decoding::append_json_time((nanoseconds - (nanoseconds < 0 ? 999 : 0)) / 1000, type->form, row_);
}

}  // namespace weir::detail::kafka

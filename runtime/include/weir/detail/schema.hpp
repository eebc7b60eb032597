// A record type with the C++ erased, so that connectors know no job and no job knows them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weir::detail {

/// In memory: bool, the fixed-width numbers, Decimal, std::string, Time, Duration and Change.
/// `json` is anything else (a list, an optional record); it can be written but not read.
enum class FieldType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  decimal,
  text,
  time,
  duration,
  change,
  json
};

struct Field {
  /// The column. A nested record's fields are named `outer.inner`.
  std::string name;
  FieldType type = FieldType::text;
  /// The value is held in a std::optional. Never set for `json`, which writes its own null.
  bool optional = false;
  std::size_t offset = 0;
  /// For `json`: appends the value at the field's address.
  void (*append_json)(const void* value, std::string& out) = nullptr;
};

struct Schema {
  std::vector<Field> fields;
  /// Bytes from one record to the next in a batch.
  std::size_t stride = 0;
  /// Inputs: the index of the field that holds the event time; none under processing time.
  std::optional<std::size_t> time_field;
  /// Outputs: the indexes of the fields that identify a row, for upserts and message keys.
  std::vector<std::size_t> key_fields;
};

std::vector<std::string> column_names(const Schema& schema);

/// Appends one field of `record` as a JSON value.
void append_json_value(const Field& field, const void* record, std::string& out);

/// Appends `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string_view text, std::string& out);

/// Appends `record` as one JSON object, with no line end.
void append_json_record(const Schema& schema, const void* record, std::string& out);

}  // namespace weir::detail

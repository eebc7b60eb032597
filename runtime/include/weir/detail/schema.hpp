// A record type with the C++ erased, so that connectors know no job and no job knows them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weir {
class InputMessage;
struct Message;
}  // namespace weir

namespace weir::detail {

struct NestedType;

/// In memory, the plain types are bool, the fixed-width numbers, Decimal, std::string, Time, Duration and Change.
/// `named` is an enum with WEIR_ENUM, or an optional one, and `json` anything else, such as a list.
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
  json,
  named
};

struct Field {
  [[nodiscard]] bool is_plain() const { return type < FieldType::json; }
  /// Only if it is not plain.
  [[nodiscard]] const NestedType& nested() const { return adapted ? *adapted : describe(); }

  /// The column. A nested record's fields are named `outer.inner`.
  std::string name;
  FieldType type = FieldType::text;
  /// A plain value that is held in a std::optional.
  bool optional = false;
  std::size_t offset = 0;
  /// A function, since a type may hold a list of its own kind.
  const NestedType& (*describe)() = nullptr;
  /// Stands in for that, where one port knows the type's parts by other names.
  std::shared_ptr<const NestedType> adapted{};
  /// The names of the records that it lies within, outermost first.
  std::vector<std::string> outer{};
};

/// Gives the place for each record that a job's own decoder has made.
using NextRecord = std::function<void*()>;

struct Schema {
  std::vector<Field> fields;
  /// Bytes from one record to the next in a batch.
  std::size_t stride = 0;
  /// Inputs: the index of the field that holds the event time, if one does.
  std::optional<std::size_t> time_field;
  /// Outputs: the indexes of the fields that identify a row, for upserts and message keys.
  std::vector<std::size_t> key_fields;
  /// The job's own, if it has them. Each thread calls its own copy of a decoder, and all share an encoder.
  std::function<void(const InputMessage&, const NextRecord&)> decoder{};
  std::function<void(const void* row, Message&)> encoder{};
};

/// An input of several types is one field with no name, which is the whole record.
inline bool has_several_types(const Schema& schema) {
  return schema.fields.size() == 1 && schema.fields[0].name.empty();
}

std::vector<std::string> column_names(const Schema& schema);

/// How JSON has a map. One whose keys are not single values is a list of pairs in any case.
enum class JsonMaps : std::uint8_t { as_pairs, as_objects };

/// Appends one field of `record` as a JSON value.
void append_json_value(const Field& field, const void* record, std::string& out, JsonMaps maps = JsonMaps::as_pairs);

/// Appends `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string_view text, std::string& out);

/// Appends `record` as one JSON object, with no line end.
void append_json_record(const Schema& schema, const void* record, std::string& out);

}  // namespace weir::detail

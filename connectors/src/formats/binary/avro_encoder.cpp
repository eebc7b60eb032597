#include <array>

#include "formats/binary/avro_writing.hpp"
#include "formats/binary/strict_values.hpp"
#include "weir/internal/field_access.hpp"
#include "weir/internal/nested_fields.hpp"
#include "weir/json.hpp"

namespace weir::detail::encoding {
namespace {

void append_avro_long(std::int64_t number, std::string& out) {
  std::uint64_t zigzag = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) out += static_cast<char>(zigzag | 0x80);
  out += static_cast<char>(zigzag);
}

void append_avro_bytes(std::string_view bytes, std::string& out) {
  append_avro_long(std::ssize(bytes), out);
  out += bytes;
}

/// Big-endian, in as few bytes as keep its sign.
void append_avro_decimal(Decimal::Units units, std::string& out) {
  std::array<char, sizeof units> bytes{};
  std::size_t first = bytes.size();
  do {
    bytes[--first] = static_cast<char>(units);
    units >>= 8;
  } while (first > 0 && units != (static_cast<signed char>(bytes[first]) < 0 ? -1 : 0));
  append_avro_bytes({&bytes[first], bytes.size() - first}, out);
}

void append_avro_plain(const Field& field, const void* outer, std::string& out) {
  with_field_type(field.type, [&]<class T>(std::type_identity<T>) {
    const T* const value = field_value<T>(field, outer);
    if (field.optional) append_avro_long(value != nullptr ? 1 : 0, out);
    if (value == nullptr) return;
    if constexpr (std::is_same_v<T, bool>) {
      out += static_cast<char>(*value);
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      append_avro_decimal(*value, out);
    } else if constexpr (std::is_integral_v<T>) {
      append_avro_long(*value, out);
    } else if constexpr (std::is_floating_point_v<T>) {
      out.append(reinterpret_cast<const char*>(value), sizeof(T));
    } else if constexpr (std::is_same_v<T, Decimal>) {
      append_avro_decimal(value->units(), out);
    } else if constexpr (std::is_same_v<T, Time>) {
      append_avro_long(value->time_since_epoch().count(), out);
    } else if constexpr (std::is_same_v<T, Duration>) {
      append_avro_long(value->count(), out);
    } else {
      append_avro_bytes(utf8_text_of(field, outer), out);
    }
  });
}

void append_avro(const Field& field, const void* outer, std::string& out) {
  using enum NestedType::Kind;
  if (field.is_plain()) return append_avro_plain(field, outer, out);
  const NestedType& type = field.nested();
  const void* const value = address_of(field, outer);
  switch (type.kind) {
    case record:
    case tuple:
      for (const Field& part : type.parts) append_avro(part, value, out);
      return;
    case list:
    case map:
      if (type.size(value) > 0) append_avro_long(static_cast<std::int64_t>(type.size(value)), out);
      type.for_each(value, [&](const void* item) {
        if (type.kind == map)
          has_single_keys(type) ? append_avro_bytes(utf8_text_of(type.parts[0], item), out)
                                : append_avro(type.parts[0], item, out);
        append_avro(type.parts.back(), item, out);
        return true;
      });
      return append_avro_long(0, out);
    case optional:
    case variant: {
      const NestedType::Choice choice = type.chosen(value);
      append_avro_long(
          type.kind == optional ? static_cast<int>(choice.value != nullptr) : static_cast<std::int64_t>(choice.index),
          out);
      if (choice.value != nullptr) append_avro(type.parts[choice.index], choice.value, out);
      return;
    }
    case enumeration:
      return append_avro_long(static_cast<std::int64_t>(enumerator_index(type, value)), out);
    case ticks:
      return append_avro_long(type.number(value), out);
    case raw:
      return append_avro_bytes(static_cast<const Json*>(value)->text(), out);
    case nothing:
      return;
  }
}

class AvroEncoder final : public RowByRowEncoder {
 public:
  explicit AvroEncoder(const Schema& schema) : RowByRowEncoder(schema), fields_(schema.fields) {}

  /// A record within another adds no bytes of its own.
  void append(const void* row, std::string& out) const override {
    for (const Field& field : fields_) append_avro(field, row, out);
  }

 private:
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<RowEncoder> make_avro_encoder(const Schema& schema) { return std::make_unique<AvroEncoder>(schema); }

}  // namespace weir::detail::encoding

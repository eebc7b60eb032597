// Typed access to a record's fields through its schema. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include "weir/decimal.hpp"
#include "weir/detail/schema.hpp"
#include "weir/error.hpp"
#include "weir/record.hpp"
#include "weir/time.hpp"

namespace weir::detail {

/// Calls `visit(std::type_identity<T>{})` with the C++ type of a plain field.
template <class Visit>
decltype(auto) with_field_type(FieldType type, Visit&& visit) {
  switch (type) {
    case FieldType::boolean:
      return visit(std::type_identity<bool>{});
    case FieldType::int8:
      return visit(std::type_identity<std::int8_t>{});
    case FieldType::int16:
      return visit(std::type_identity<std::int16_t>{});
    case FieldType::int32:
      return visit(std::type_identity<std::int32_t>{});
    case FieldType::int64:
      return visit(std::type_identity<std::int64_t>{});
    case FieldType::uint8:
      return visit(std::type_identity<std::uint8_t>{});
    case FieldType::uint16:
      return visit(std::type_identity<std::uint16_t>{});
    case FieldType::uint32:
      return visit(std::type_identity<std::uint32_t>{});
    case FieldType::uint64:
      return visit(std::type_identity<std::uint64_t>{});
    case FieldType::float32:
      return visit(std::type_identity<float>{});
    case FieldType::float64:
      return visit(std::type_identity<double>{});
    case FieldType::decimal:
      return visit(std::type_identity<Decimal>{});
    case FieldType::text:
      return visit(std::type_identity<std::string>{});
    case FieldType::time:
      return visit(std::type_identity<Time>{});
    case FieldType::duration:
      return visit(std::type_identity<Duration>{});
    case FieldType::change:
      return visit(std::type_identity<Change>{});
    case FieldType::json:
    case FieldType::named:
      break;
  }
  throw Error("a field that holds a list or a record has no plain value");
}

/// Null when the value is absent.
template <class T>
const T* field_value(const Field& field, const void* record) {
  const void* address = static_cast<const std::byte*>(record) + field.offset;
  if (!field.optional) return static_cast<const T*>(address);
  const auto& held = *static_cast<const std::optional<T>*>(address);
  return held ? &*held : nullptr;
}

/// Only for an optional field.
template <class T>
std::optional<T>& optional_field(const Field& field, void* record) {
  return *static_cast<std::optional<T>*>(static_cast<void*>(static_cast<std::byte*>(record) + field.offset));
}

/// The value to assign to, made present if it was absent.
template <class T>
T& field_slot(const Field& field, void* record) {
  if (!field.optional) return *static_cast<T*>(static_cast<void*>(static_cast<std::byte*>(record) + field.offset));
  std::optional<T>& held = optional_field<T>(field, record);
  return held ? *held : held.emplace();
}

/// Only for an optional field.
template <class T>
void clear_field(const Field& field, void* record) {
  optional_field<T>(field, record).reset();
}

/// Appends a field as plain text, unquoted, as a CSV cell or an SQL parameter has it. False if it is absent.
bool append_field_text(const Field& field, const void* record, std::string& out);

}  // namespace weir::detail

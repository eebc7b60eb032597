// Builds a Schema from a C++ type.
#pragma once

#include <string>
#include <string_view>

#include "weir/detail/codec.hpp"
#include "weir/detail/schema.hpp"
#include "weir/record.hpp"

namespace weir::detail {

/// Text that is JSON already.
struct RawJson {
  std::string text;
};

template <class T>
constexpr FieldType field_type_of() {
  using enum FieldType;
  if constexpr (std::is_same_v<T, Change>) {
    return change;
  } else if constexpr (std::is_enum_v<T>) {
    return field_type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr FieldType by_width[2][4] = {{uint8, uint16, uint32, uint64}, {int8, int16, int32, int64}};
    return by_width[std::is_signed_v<T> ? 1 : 0][std::countr_zero(sizeof(T))];
  } else {
    if (std::is_same_v<T, float>) return float32;
    if (std::is_same_v<T, double>) return float64;
    if (std::is_same_v<T, Decimal>) return decimal;
    if (std::is_same_v<T, std::string>) return text;
    if (std::is_same_v<T, Time>) return time;
    return std::is_same_v<T, Duration> ? duration : json;
  }
}

void append_json_scalar(FieldType type, const void* value, std::string& out);

template <class T>
void append_json(const void* address, std::string& out) {
  const T& value = *static_cast<const T*>(address);
  bool first = true;
  const auto item = [&]<class Item>(std::string_view name, const Item& part) {
    if (!std::exchange(first, false)) out += ',';
    if (!name.empty()) {
      append_json_string(name, out);
      out += ':';
    }
    detail::append_json<Item>(&part, out);
  };
  if constexpr (field_type_of<T>() != FieldType::json) {
    append_json_scalar(field_type_of<T>(), address, out);
  } else if constexpr (std::is_same_v<T, RawJson>) {
    out += value.text.empty() ? "null" : value.text;
  } else if constexpr (is_duration<T>) {
    const auto exact = std::chrono::duration_cast<Duration>(value);
    append_json_scalar(FieldType::duration, &exact, out);
  } else if constexpr (is_optional<T>) {
    value ? item({}, *value) : void(out += "null");
  } else if constexpr (is_variant<T>) {
    std::visit([&](const auto& choice) { item({}, choice); }, value);
  } else if constexpr (RecordType<T>) {
    out += '{';
    for_each_field(value, item);
    out += '}';
  } else if constexpr (Container<T>) {
    out += '[';
    for (const typename T::value_type& part : value) item({}, part);
    out += ']';
  } else if constexpr (TupleLike<T>) {
    out += '[';
    std::apply([&](const auto&... parts) { (item({}, parts), ...); }, value);
    out += ']';
  } else {
    static_assert(std::is_empty_v<T>, "weir: this type is read or written: name its fields with WEIR_RECORD");
    out += "null";
  }
}

/// Adds the fields of one sample record to a schema.
class SchemaBuilder {
 public:
  SchemaBuilder(const void* sample, std::size_t size) : sample_(sample) { schema_.stride = size; }

  /// Adds `value`, which lies inside the sample. A record adds each of its fields, as `name.field`, or as `field`
  /// if `name` is empty.
  template <class T>
  [[gnu::cold]] void add(std::string_view name, const T& value) {
    if constexpr (RecordType<T>) {
      for_each_field(value, [&](std::string_view inner, const auto& field) { add(nested(name, inner), field); });
    } else if constexpr (field_type_of<Unwrapped<T>>() != FieldType::json) {
      add_field(name, field_type_of<Unwrapped<T>>(), is_optional<T>, &value, nullptr);
    } else if constexpr (!std::is_empty_v<T>) {
      add_field(name, FieldType::json, false, &value, append_json<T>);
    }
  }

  /// The fields so far identify a row.
  void end_key();
  Schema take() { return std::move(schema_); }

 private:
  static std::string nested(std::string_view outer, std::string_view inner);
  void add_field(std::string_view name, FieldType type, bool optional, const void* address,
                 void (*append)(const void*, std::string&));

  const void* sample_;
  Schema schema_;
};

/// A type that is no record becomes the one column `value`.
template <class T>
Schema schema_of() {
  const T sample{};
  SchemaBuilder builder(&sample, sizeof sample);
  builder.add(RecordType<T> ? "" : "value", sample);
  return builder.take();
}

}  // namespace weir::detail

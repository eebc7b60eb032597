// Builds a Schema from a C++ type.
#pragma once

#include <string>
#include <string_view>

#include "weir/detail/nested_type_of.hpp"
#include "weir/detail/schema.hpp"

namespace weir::detail {

/// Adds the fields of one sample record to a schema.
class SchemaBuilder {
 public:
  SchemaBuilder(const void* sample, std::size_t size) : sample_(sample) { schema_.stride = size; }

  /// Adds `value`, which lies inside the sample. A record adds each of its fields, as `name.field`, or as `field`
  /// if `name` is empty.
  template <class T>
  void add(std::string_view name, const T& value) {
    add_field(name, part_type_of<T>(), &value);
  }

  /// The fields so far identify a row.
  void end_key();
  Schema take() { return std::move(schema_); }

 private:
  void add_field(std::string_view name, PartType type, const void* address);

  const void* sample_;
  Schema schema_;
};

/// A type that is no record becomes the one column `value`.
template <class T>
Schema schema_of() {
  const T sample{};
  SchemaBuilder builder(&sample, sizeof sample);
  builder.add(RecordType<T> && !std::is_same_v<T, Json> ? "" : "value", sample);
  return builder.take();
}

}  // namespace weir::detail

#include <numeric>

#include "weir/detail/schema_of.hpp"

namespace weir::detail {

void append_json_scalar(FieldType type, const void* value, std::string& out) {
  append_json_value({.name = {}, .type = type}, value, out);
}

std::vector<std::string> column_names(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.fields.size());
  for (const Field& field : schema.fields) names.push_back(field.name);
  return names;
}

void SchemaBuilder::end_key() {
  schema_.key_fields.resize(schema_.fields.size());
  std::iota(schema_.key_fields.begin(), schema_.key_fields.end(), 0);
}

std::string SchemaBuilder::nested(std::string_view outer, std::string_view inner) {
  return outer.empty() ? std::string(inner) : std::string(outer) + '.' + std::string(inner);
}

void SchemaBuilder::add_field(std::string_view name, FieldType type, bool optional, const void* address,
                              void (*append)(const void*, std::string&)) {
  const auto offset = static_cast<const std::byte*>(address) - static_cast<const std::byte*>(sample_);
  schema_.fields.push_back({std::string(name), type, optional, static_cast<std::size_t>(offset), append});
}

}  // namespace weir::detail

#include <numeric>

#include "weir/detail/schema_of.hpp"
#include "weir/internal/nested_fields.hpp"

namespace weir::detail {
namespace {

Field make_field(std::string_view name, PartType part, const void* start, const void* address) {
  const auto offset = static_cast<const std::byte*>(address) - static_cast<const std::byte*>(start);
  return {std::string(name), part.type, part.optional, static_cast<std::size_t>(offset), part.describe};
}

/// `shop::Box<int>` is `Box`.
std::string_view bare_type_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

NestedType make_nested_type(NestedType::Kind kind, std::string_view name, std::span<const Enumerator> enumerators) {
  return {
      .kind = kind, .name = std::string(bare_type_name(name)), .enumerators = {enumerators.begin(), enumerators.end()}};
}

void add_part(NestedType& whole, std::string_view name, PartType part, const void* start, const void* address) {
  whole.parts.push_back(make_field(bare_type_name(name), part, start, address));
}

void append_json_part(PartType part, const void* value, std::string& out) {
  append_json_value(make_field({}, part, value, value), value, out);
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

void SchemaBuilder::add_field(std::string_view name, PartType type, const void* address) {
  append_flattened(make_field(name, type, sample_, address), schema_.fields);
}

}  // namespace weir::detail

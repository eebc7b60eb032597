// The ways in which readers and writers see a nested type. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/graph.hpp"
#include "weir/detail/nested_type.hpp"

namespace weir::detail {

inline bool is_kind(const Field& field, NestedType::Kind kind) {
  return !field.is_plain() && field.nested().kind == kind;
}
inline bool may_be_absent(const Field& field) { return field.optional || is_kind(field, NestedType::Kind::optional); }

inline const void* address_of(const Field& field, const void* whole) {
  return static_cast<const std::byte*>(whole) + field.offset;
}
inline void* address_of(const Field& field, void* whole) { return static_cast<std::byte*>(whole) + field.offset; }

/// Whether a map's keys can be the names in an object.
bool has_single_keys(const NestedType& map);

/// Empty if the value has no name.
std::string_view enumerator_name(const NestedType& enumeration, const void* value);

/// Whether two names differ only in case and in how their words are joined, as `OrderPlaced` and `order_placed` do.
bool names_agree(std::string_view one, std::string_view other);

/// Appends a record's fields as `outer.inner`, or any other field as it is. A type with nothing in it adds none.
void append_flattened(const Field& field, std::vector<Field>& out);
std::vector<Field> flattened(const NestedType& record);

/// The other way: a whole row as one record, in which those within it are records again.
Field as_one_record(const Schema& schema, std::string type_name);

/// Gives fields the names of their `columns`, which are (path, column). An empty column leaves the field out. A path
/// may lead into lists, maps, optionals and variants, which add nothing to it. Returns the paths that led nowhere.
std::vector<std::string> rename_fields(std::vector<Field>& fields, const Settings& columns);

}  // namespace weir::detail

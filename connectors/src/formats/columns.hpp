// Finds the schema's fields among the named columns of a table or a log. Pure functions.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/field_reader.hpp"

namespace weir::detail::decoding {

inline constexpr std::string_view several_types_need_names =
    "the input has records of several types, so it must be JSON, Avro or Protobuf, and not a table or a log";

/// The names that `Date+Time` joins. None for a name that joins nothing.
std::vector<std::string> joined_names(std::string_view name);

/// Adds the next of a joined field's values.
void append_joined(std::string_view value, std::string& joined);

struct FieldColumns {
  [[nodiscard]] bool are_all_found() const { return missing.empty() && repeated.empty(); }
  /// Why they are not.
  [[nodiscard]] std::string problem(const std::vector<std::string>& names) const;

  /// The text of the field `index`. `value_in` gives a column's, and `buffer` holds a joined one.
  template <class ValueIn>
  std::string_view text_of(std::size_t index, const ValueIn& value_in, std::string& buffer) const {
    if (further.empty() || further[index].empty()) return value_in(first[index]);
    buffer.clear();
    append_joined(value_in(first[index]), buffer);
    for (const std::size_t column : further[index]) append_joined(value_in(column), buffer);
    return buffer;
  }

  /// For each field.
  std::vector<std::size_t> first;
  /// Empty, or for each field the columns that are joined to its first.
  std::vector<std::vector<std::size_t>> further;
  std::vector<std::string> missing;
  std::vector<std::string> repeated;
};

FieldColumns find_columns(const std::vector<FieldReader>& fields, const std::vector<std::string>& names);

}  // namespace weir::detail::decoding

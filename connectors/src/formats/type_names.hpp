// Names for the schemas that weir writes for a registry. Used by one thread.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/nested_type.hpp"

namespace weir::detail::encoding {

/// Letters, digits and `_`, with no digit first.
std::string as_identifier(std::string_view name);

/// Those of a record's fields, a tuple's items or a map's key and value. Throws UsageError if two are the same.
std::vector<std::string> part_identifiers(const NestedType& type);

class TypeNames {
 public:
  /// The type's own name or else `hint`, in CamelCase, and whether this is the first time that it is asked for.
  std::pair<std::string, bool> name_of(const NestedType& type, std::string_view hint);
  /// One that no type has.
  std::string new_name(std::string_view hint);

 private:
  std::map<const NestedType*, std::string> names_;
  std::set<std::string> taken_;
};

}  // namespace weir::detail::encoding

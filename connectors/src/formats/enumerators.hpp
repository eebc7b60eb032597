// Finds an enum's value by its name. Pure functions.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text.hpp"
#include "weir/internal/nested_fields.hpp"

namespace weir::detail::decoding {

/// Of a `named` field, which may be an optional one.
inline const NestedType& enumeration_of(const Field& field) {
  return may_be_absent(field) ? field.nested().parts[0].nested() : field.nested();
}

/// `PAID` is `paid`, and so are Protobuf's `STATUS_PAID` and the value's number. Null if there is none.
inline const Enumerator* find_enumerator(const NestedType& enumeration, std::string_view text) {
  const std::vector<Enumerator>& all = enumeration.enumerators;
  auto found = std::ranges::find(all, text, &Enumerator::name);
  if (found == all.end())
    found = std::ranges::find_if(all, [&](const Enumerator& one) { return names_agree(one.name, text); });
  for (std::size_t end = 0; found == all.end() && (end = text.find('_', end + 1)) != std::string_view::npos;) {
    if (!names_agree(enumeration.name, text.substr(0, end))) continue;
    found = std::ranges::find_if(all, [&](const Enumerator& one) { return names_agree(one.name, text.substr(end)); });
  }
  if (found == all.end())
    found = std::ranges::find_if(all, [&](const Enumerator& one) { return std::to_string(one.number) == text; });
  return found == all.end() ? nullptr : &*found;
}

inline std::string expectation_of_name(const NestedType& enumeration) {
  std::vector<std::string> names;
  names.reserve(enumeration.enumerators.size());
  for (const Enumerator& one : enumeration.enumerators) names.emplace_back(one.name);
  return "one of " + quoted_list(names);
}

}  // namespace weir::detail::decoding

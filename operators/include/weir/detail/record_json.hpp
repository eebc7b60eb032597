// A record as the `late` and `rejected` outputs show it, where the text that it was read from is out of reach.
#pragma once

#include <string>

#include "weir/detail/schema_of.hpp"
#include "weir/detail/storable.hpp"

namespace weir::detail {

/// Empty if its type has no WEIR_RECORD.
template <class T>
[[gnu::cold, gnu::noinline]] std::string json_of([[maybe_unused]] const T& record) {
  std::string json;
  if constexpr (is_storable<T>()) append_json_part(part_type_of<T>(), &record, json);
  return json;
}

}  // namespace weir::detail

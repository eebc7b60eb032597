// What kind of place the WHERE of `--input` or `--output` is. Pure functions.
#pragma once

#include <cstdint>
#include <string>

namespace weir::detail::planning {

enum class AddressKind : std::uint8_t { file, kafka, sqlite, postgresql, unknown };

/// Standard input or standard output.
inline constexpr const char* standard_stream = "-";

AddressKind address_kind(const std::string& address);

}  // namespace weir::detail::planning

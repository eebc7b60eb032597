// PostgreSQL refuses a NUL and any byte that is not UTF-8, and SQLite's readers stumble on them. Writing them as
// `\xNN` keeps one odd record from stopping the job, and keeps keys apart that differ only there. Pure functions.
#pragma once

#include <string>
#include <string_view>

namespace weir::detail::sql {

bool is_storable(std::string_view text);
std::string escape_unstorable(std::string_view text);

/// The same for the strings inside a JSON value. Returns whether there were any.
bool escape_json_nuls(std::string& json);

}  // namespace weir::detail::sql

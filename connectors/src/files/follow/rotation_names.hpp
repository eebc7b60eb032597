// What rotating a log does to its name. Pure functions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::decoding {

enum class Kinship : std::uint8_t {
  none,
  /// It only starts alike: `app.csv.old` or `app-backup.csv`.
  alike,
  /// It has a number or a date before the extension, as `app.1.csv` has, but so may another log.
  numbered,
  /// It has one after the whole name: `app.csv.1`, `app.csv-20260314` or `app.csv.2.gz`.
  rotated,
};

/// Both are names without a folder, or both have the same.
Kinship kinship_of(std::string_view name, std::string_view live);

/// How the names of all that are akin to `live` start.
std::string_view stem_of(std::string_view live);

/// The paths of which `path` could be a numbered or a rotated form, shortest first.
std::vector<std::string> names_rotated_to(const std::string& path);

template <class IsLive>
bool is_rotation_of_any(const std::string& path, const IsLive& is_live) {
  return std::ranges::any_of(names_rotated_to(path), [&](const std::string& live) {
    return kinship_of(path, live) == Kinship::rotated && is_live(live);
  });
}

/// Whether `path` is an earlier file of one of the `sorted` names, whose partition answers for it.
inline bool is_rotation_of_listed(const std::string& path, const std::vector<std::string>& sorted) {
  return is_rotation_of_any(path, [&](const std::string& live) { return std::ranges::binary_search(sorted, live); });
}

/// The name without its folder and its compression, and with each run of digits as one `#`.
std::string shape_of_name(std::string_view path);

/// The count in `app.csv.2`, which falls with time. 0 for a date, which rises.
int rotation_count(std::string_view name, std::string_view live);

}  // namespace weir::detail::decoding

// Reads the values of flags. A wrong one throws a UsageError that names `flag`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "weir/time.hpp"

namespace weir::cli {

/// Splits at the first `=`. `form` is such as `NAME=VALUE`.
std::pair<std::string, std::string> read_pair(std::string_view flag, const std::string& text, std::string_view form);

Duration read_duration(std::string_view flag, std::string_view text);

std::uint64_t read_whole_number(std::string_view flag, std::string_view text, std::uint64_t least, std::uint64_t most);

/// Above 0, and perhaps with a fraction.
double read_seconds(std::string_view flag, std::string_view text);

/// `2GiB`, `1.5GB` or a number of bytes; above 0.
std::uint64_t read_size(std::string_view flag, std::string_view text);

}  // namespace weir::cli

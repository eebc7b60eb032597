// What the names of input files stand for. Safe on any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/formats.hpp"

namespace weir::detail::decoding {

/// By the extension, in any case, before any `.gz` or `.zst`. Null if it does not tell.
Format format_of_name(const FormatRegistry& formats, std::string_view path);

/// A glob or a folder, whose files may change.
bool is_file_pattern(const std::string& address);

/// Whether `path` is `live` with the ending that a rotation adds: `.1`, `-20260314` or `.2.gz`.
bool is_rotated_name(std::string_view path, std::string_view live);

/// The regular files in the folder of `path`, spelled as `path` is.
std::vector<std::string> files_beside(const std::string& path);

/// The files that took the name `live` after `finished` was rotated away and have been rotated themselves, oldest
/// first. `finished` is where that file is now, or empty; `written_ns` is when it was last written.
std::vector<std::string> later_rotations(const std::string& live, const std::string& finished, std::int64_t written_ns);

}  // namespace weir::detail::decoding

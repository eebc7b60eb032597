// Small helpers for the text of inputs. Pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::decoding {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_utf8(std::string_view text);
void append_code_point(char32_t code, std::string& out);

/// `text` itself if it is UTF-8, and otherwise what it means in Windows-1252.
std::string as_utf8(std::string_view text);
/// The same in place.
void make_utf8(std::string& text);

/// Without the spaces, no-break spaces, tabs and line ends around it.
std::string_view trimmed(std::string_view text);

/// Without the NUL bytes or the byte-order mark that a truncated or a joined file has before a line.
std::string_view without_hole(std::string_view line);

/// Whether a line is `#`, or starts with that and a space. Others that start with `#` may be records.
inline bool is_plain_comment(std::string_view line) { return line == "#" || line.starts_with("# "); }

/// The parts between the separators, of which there is one more than there are of those.
std::vector<std::string> split_list(std::string_view text, char separator);

/// `text` is UTF-8.
std::string lower_case(std::string_view text);

/// For a message: in quotes, on one line, cut short if it is long, and with no control characters.
std::string quoted_excerpt(std::string_view text);
std::string quoted_list(const std::vector<std::string>& names);

}  // namespace weir::detail::decoding

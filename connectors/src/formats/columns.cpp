#include "formats/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

/// 0 keeps a name as it is, 1 ignores its case, 2 also how its words are joined, and 3 also the `#` of a header that is
/// written as a comment.
std::string loosened(std::string_view name, int looseness) {
  std::string loose = looseness == 0 ? std::string(trimmed(name)) : lower_case(trimmed(name));
  if (looseness < 2) return loose;
  std::erase_if(loose, [](char byte) { return byte == ' ' || byte == '_' || byte == '-'; });
  return looseness == 3 && loose.starts_with('#') ? loose.substr(1) : loose;
}

std::vector<std::size_t> columns_named(const std::string& name, const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  const int loosest = !names.empty() && names[0].starts_with('#') ? 3 : 2;
  for (int looseness = 0; looseness <= loosest && columns.empty(); ++looseness) {
    const std::string wanted = loosened(name, looseness);
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (loosened(names[column], looseness) == wanted) columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace

std::vector<std::string> joined_names(std::string_view name) {
  std::vector<std::string> names = split_list(name, '+');
  if (names.size() < 2 || std::ranges::any_of(names, &std::string::empty)) names.clear();
  return names;
}

void append_joined(std::string_view value, std::string& joined) {
  value = trimmed(value);
  if (!joined.empty() && !value.empty()) joined += ' ';
  joined += value;
}

std::string FieldColumns::problem(const std::vector<std::string>& names) const {
  if (std::ranges::count(missing, "") > 0) return std::string(several_types_need_names);
  return fmt::format("{} column is named {}; the columns are {}", missing.empty() ? "more than one" : "no",
                     quoted_list(missing.empty() ? repeated : missing), quoted_list(names));
}

FieldColumns find_columns(const std::vector<FieldReader>& fields, const std::vector<std::string>& names) {
  FieldColumns found;
  const auto the_one = [&](const std::string& name, const std::vector<std::size_t>& columns) {
    if (columns.size() != 1) (columns.empty() ? found.missing : found.repeated).push_back(name);
    return columns.empty() ? 0 : columns[0];
  };
  for (const FieldReader& field : fields) {
    const std::string& name = field.field().name;
    const std::vector<std::size_t> columns = name.empty() ? std::vector<std::size_t>() : columns_named(name, names);
    const std::vector<std::string> parts = columns.empty() ? joined_names(name) : std::vector<std::string>();
    if (parts.empty()) {
      found.first.push_back(the_one(name, columns));
      continue;
    }
    found.further.resize(fields.size());
    std::vector<std::size_t>& further = found.further[found.first.size()];
    for (const std::string& part : parts) further.push_back(the_one(part, columns_named(part, names)));
    found.first.push_back(further.front());
    further.erase(further.begin());
  }
  return found;
}

}  // namespace weir::detail::decoding

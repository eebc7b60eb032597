#include "formats/type_names.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "weir/error.hpp"

namespace weir::detail::encoding {

std::string as_identifier(std::string_view name) {
  std::string identifier(name);
  std::ranges::replace_if(identifier, [](unsigned char byte) { return !absl::ascii_isalnum(byte); }, '_');
  return identifier.empty() || absl::ascii_isdigit(static_cast<unsigned char>(identifier[0])) ? '_' + identifier
                                                                                              : identifier;
}

std::vector<std::string> part_identifiers(const NestedType& type) {
  std::vector<std::string> names;
  for (const Field& part : type.parts) {
    std::string name = part.name.empty() ? fmt::format("item_{}", names.size() + 1) : as_identifier(part.name);
    if (std::ranges::count(names, name) > 0)
      throw UsageError(fmt::format("two fields would both be called {} in a schema: rename one", name));
    names.push_back(std::move(name));
  }
  return names;
}

std::pair<std::string, bool> TypeNames::name_of(const NestedType& type, std::string_view hint) {
  const auto [entry, is_new] = names_.try_emplace(&type);
  if (is_new) entry->second = new_name(type.name.empty() ? hint : type.name);
  return {entry->second, is_new};
}

std::string TypeNames::new_name(std::string_view hint) {
  std::string words;
  bool starts_word = true;
  for (const char byte : as_identifier(hint)) {
    if (byte != '_') words += starts_word ? absl::ascii_toupper(static_cast<unsigned char>(byte)) : byte;
    starts_word = byte == '_';
  }
  words = as_identifier(words);
  std::string name = words;
  for (int number = 2; !taken_.insert(name).second; ++number) name = words + std::to_string(number);
  return name;
}

}  // namespace weir::detail::encoding

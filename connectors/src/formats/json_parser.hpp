// Checks a JSON object with simdjson and finds the wanted values in it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/block_decoder.hpp"

namespace weir::detail::decoding {

inline constexpr std::size_t max_json_depth = 128;

/// Its views last until the next `parse`, and no longer than the text.
struct ParsedJson {
  struct Value {
    /// A string's content, or a number or a boolean as written. Empty for null.
    std::string_view text;
    /// An index into `scalars`; none for an object or a list, whose `text` is its first character.
    std::optional<std::size_t> scalar;
    std::size_t depth = 0;
    /// As it is written.
    std::string_view token{};
  };

  /// For each wanted name.
  std::vector<std::optional<Value>> values;
  /// The strings, numbers, booleans and nulls as written, in order; empty if there are very many.
  std::vector<std::string_view> scalars;
};

/// One for each thread.
class JsonParser {
 public:
  /// `a.b` names the field `b` of the object `a`, and `a.0` the first item of the list `a`, unless a field has that
  /// very name.
  explicit JsonParser(std::vector<std::string> wanted);
  ~JsonParser();

  /// Returns why `padded` is not one JSON object. What `repair_json` mends is a fault only in a wanted value.
  std::optional<std::string> parse(std::string_view padded);
  [[nodiscard]] const ParsedJson& parsed() const;

  /// The first few plain values in a good object. It ends the life of what was parsed.
  std::vector<NamedValue> list_values(std::string_view padded);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

/// A good record as strict JSON, without the white space between its tokens.
std::string minified_json(std::string_view record);

}  // namespace weir::detail::decoding

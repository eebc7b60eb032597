// A field that holds any JSON value, unread. A plain value: safe on any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/detail/reflection.hpp"

namespace weir {

namespace detail {
struct JsonAccess;
}

/// Its text is always one JSON value on one line, so an output can write it as it is.
class Json {
 public:
  /// `null`.
  Json() = default;

  /// Nothing if `text` is not one JSON value.
  static std::optional<Json> parse(std::string_view text);

  /// With no white space between its tokens.
  [[nodiscard]] const std::string& text() const { return text_; }

  friend bool operator==(const Json&, const Json&) = default;

 private:
  friend struct detail::JsonAccess;
  friend constexpr auto weir_fields(detail::Tag<Json> /*record*/) {
    return std::tuple{detail::member("text", &Json::text_)};
  }

  std::string text_ = "null";
};

/// For weir's own readers, which have checked the text.
struct detail::JsonAccess {
  static std::string& text_of(Json& json) { return json.text_; }
};

}  // namespace weir

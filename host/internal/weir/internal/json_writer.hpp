// Builds the JSON that the pages read. Used by one thread.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "weir/detail/schema.hpp"
#include "weir/detail/stamp.hpp"

namespace weir::detail {

/// Times are written as epoch milliseconds, or null if infinite, and durations as milliseconds.
class JsonWriter {
 public:
  /// `members` calls `field`.
  template <class Members>
  void object(Members&& members) {
    enclose('{', members, '}');
  }

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name);
    value(content);
  }

  template <class Members>
  void object_field(std::string_view name, Members&& members) {
    key(name);
    object(members);
  }

  /// `each` writes one value for an item.
  template <class Items, class Each>
  void list_field(std::string_view name, Items&& items, Each&& each) {
    key(name);
    const auto all = [&] {
      for (const auto& item : items) each(item);
    };
    enclose('[', all, ']');
  }

  /// `members` writes the fields of an item's object.
  template <class Items, class Members>
  void objects_field(std::string_view name, Items&& items, Members&& members) {
    list_field(name, items, [&](const auto& item) { object([&] { members(item); }); });
  }

  void value(std::string_view text) {
    separate();
    append_json_string(text, text_);
  }
  template <std::integral Number>
  void value(Number number) {
    raw(fmt::format("{}", number));
  }
  void value(double number) { raw(std::isfinite(number) ? fmt::format("{}", number) : "null"); }
  void value(Duration duration) { value(static_cast<double>(duration.count()) / 1000); }
  void value(Time time) { is_finite(time) ? value(time.time_since_epoch()) : raw("null"); }
  template <class Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : raw("null");
  }

  /// `json` is already one JSON value.
  void raw(std::string_view json) {
    separate();
    text_ += json;
  }

  std::string take() { return std::move(text_); }

 private:
  void separate() {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') text_ += ',';
  }
  void key(std::string_view name) {
    value(name);
    text_ += ':';
  }
  template <class Content>
  void enclose(char open, Content& content, char close) {
    separate();
    text_ += open;
    content();
    text_ += close;
  }

  std::string text_;
};

}  // namespace weir::detail

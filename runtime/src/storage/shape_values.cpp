#include "weir/internal/shape_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "weir/detail/schema.hpp"
#include "weir/detail/stamp.hpp"

namespace weir::detail {
namespace saved_values {
namespace {

using Kind = Shape::Kind;

std::vector<std::string_view> take_items(ByteReader& in, const Shape& list) {
  std::vector<std::string_view> items;
  const std::uint64_t count = in.take_length();
  if (count > in.rest().size() + 1) ByteReader::malformed();
  items.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) items.push_back(take_value(in, list.children[0]));
  return items;
}

/// A timeline, a map or a set: all its items, or else an amendment that ends with more of them.
bool is_amendable(const Shape& shape) {
  if (shape.kind != Kind::variant || shape.children.size() != 2 || shape.children[0].kind != Kind::list) return false;
  const Shape& amendment = shape.children[1];
  if (amendment.kind != Kind::tuple || amendment.children.empty() || amendment.children.back().kind != Kind::list)
    return false;
  const auto is_count = [](const Shape& part) { return part.kind == Kind::unsigned_integer && part.width == 8; };
  return amendment.children.size() == 2
             ? amendment.children[0].kind == Kind::list
             : amendment.children.size() == 3 && is_count(amendment.children[0]) && is_count(amendment.children[1]);
}

std::deque<std::string_view> amended_timeline(std::span<ByteReader> history, const Shape& shape) {
  std::deque<std::string_view> items;
  for (ByteReader& in : history) {
    using Counts = std::pair<std::uint64_t, std::uint64_t>;
    const auto [from_front, from_back] = take_choice(in, 2) == 0 ? Counts(items.size(), 0) : load<Counts>(in);
    if (from_front > items.size() || from_back > items.size() - from_front) ByteReader::malformed();
    items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(from_front));
    items.resize(items.size() - from_back);
    std::ranges::copy(take_items(in, shape.children[0]), std::back_inserter(items));
  }
  return items;
}

std::deque<std::string_view> amended_collection(std::span<ByteReader> history, const Shape& shape) {
  const Shape& keys = shape.children[1].children[0];
  std::map<std::string_view, std::string_view> by_key;
  for (ByteReader& in : history) {
    if (take_choice(in, 2) == 0) {
      by_key.clear();
    } else {
      for (const std::string_view key : take_items(in, keys)) by_key.erase(key);
    }
    for (const std::string_view item : take_items(in, shape.children[0])) {
      ByteReader start(item);
      by_key[take_value(start, keys.children[0])] = item;
    }
  }
  std::deque<std::string_view> items;
  for (const auto& [key, item] : by_key) items.push_back(item);
  return items;
}

/// What comes before an absent value is gone with it.
bool amend_optional(std::span<ByteReader> history, const Shape& value, ByteWriter& out) {
  std::size_t first_kept = 0;
  for (std::size_t index = 0; index < history.size(); ++index) {
    if (load<bool>(history[index])) continue;
    for (; first_kept < index; ++first_kept) take_value(history[first_kept], value);
    first_kept = index + 1;
  }
  const bool present = first_kept < history.size();
  save(out, present);
  if (present) apply_amendments(history.subspan(first_kept), value, out);
  return present;
}

std::int64_t take_signed(ByteReader& in, std::size_t width) {
  std::int64_t number = 0;
  std::memcpy(reinterpret_cast<char*>(&number) + sizeof number - width, in.take(width).data(), width);
  return number >> (8 * (sizeof number - width));
}

void append_single_value(ByteReader& in, const Shape& shape, std::string& out) {
  if (shape.kind == Kind::boolean) {
    out += load<bool>(in) ? "true" : "false";
  } else if (shape.kind == Kind::signed_integer) {
    out += std::to_string(take_signed(in, shape.width));
  } else if (shape.kind == Kind::unsigned_integer) {
    out +=
        std::to_string(static_cast<std::uint64_t>(take_signed(in, shape.width)) & UINT64_MAX >> (64 - 8 * shape.width));
  } else if (shape.kind == Kind::floating) {
    const double number = shape.width == sizeof(float) ? load<float>(in) : load<double>(in);
    out += std::isfinite(number) ? fmt::to_string(number) : fmt::format("\"{}\"", number);
  } else if (shape.kind == Kind::decimal) {
    out += load<Decimal>(in).to_string();
  } else if (shape.kind == Kind::time) {
    const auto time = load<Time>(in);
    out += time >= earliest_time && time <= latest_time + longest_duration ? '"' + format_time(time) + '"' : "null";
  } else if (shape.kind == Kind::duration) {
    append_json_string(format_duration(Duration{take_signed(in, shape.width)}), out);
  } else {
    append_json_string(in.take(in.take_length()), out);
  }
}

}  // namespace
}  // namespace saved_values

bool takes_no_bytes(const Shape& shape) {
  return (shape.kind == Shape::Kind::tuple || shape.kind == Shape::Kind::record) &&
         std::ranges::all_of(shape.children, takes_no_bytes);
}

std::uint8_t take_choice(ByteReader& in, std::size_t choices) {
  const auto choice = load<std::uint8_t>(in);
  if (choice >= choices) ByteReader::malformed();
  return choice;
}

std::string_view take_value(ByteReader& in, const Shape& shape) {
  using enum Shape::Kind;
  const std::string_view start = in.rest();
  switch (shape.kind) {
    case text:
      in.take(in.take_length());
      break;
    case optional:
      if (load<bool>(in)) take_value(in, shape.children[0]);
      break;
    case list: {
      const std::uint64_t count = in.take_length();
      if (takes_no_bytes(shape.children[0])) break;
      for (std::uint64_t index = 0; index < count; ++index) take_value(in, shape.children[0]);
      break;
    }
    case tuple:
    case record:
      for (const Shape& child : shape.children) take_value(in, child);
      break;
    case variant:
      take_value(in, shape.children[take_choice(in, shape.children.size())]);
      break;
    default:
      in.take(shape.width);
  }
  return start.substr(0, start.size() - in.rest().size());
}

std::size_t field_index(const Shape& record, std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(record.children, name, &Shape::name) - record.children.begin());
}

std::string_view field_of(std::string_view record, const Shape& shape, std::string_view name) {
  ByteReader in(record);
  for (const Shape& child : shape.children) {
    const std::string_view value = take_value(in, child);
    if (child.name == name) return value;
  }
  return {};
}

bool apply_amendments(std::span<ByteReader> history, const Shape& shape, ByteWriter& out) {
  using enum Shape::Kind;
  if (shape.kind == optional) return saved_values::amend_optional(history, shape.children[0], out);
  if (shape.kind == tuple || shape.kind == record) {
    bool holds_any = false;
    for (const Shape& child : shape.children) holds_any = apply_amendments(history, child, out) || holds_any;
    return holds_any;
  }
  if (saved_values::is_amendable(shape)) {
    const bool is_timeline = shape.children[1].children.size() == 3;
    const auto items =
        (is_timeline ? saved_values::amended_timeline : saved_values::amended_collection)(history, shape);
    save<std::uint8_t>(out, 0);
    out.append_length(items.size());
    for (const std::string_view item : items) out.append(item);
    return !items.empty();
  }
  std::string_view last;
  for (ByteReader& in : history) last = take_value(in, shape);
  out.append(last);
  // The first format has a plain list for a timeline.
  return shape.kind == list && last[0] != 0;
}

void append_saved_json(ByteReader& in, const Shape& shape, std::string& out) {
  using enum Shape::Kind;
  const auto separate = [&] { out += out.back() == '[' || out.back() == '{' ? "" : ","; };
  if (shape.kind == optional) {
    load<bool>(in) ? append_saved_json(in, shape.children[0], out) : void(out += "null");
  } else if (shape.kind == variant) {
    append_saved_json(in, shape.children[take_choice(in, shape.children.size())], out);
  } else if (shape.kind == list) {
    out += '[';
    for (const std::string_view bytes : saved_values::take_items(in, shape)) {
      ByteReader item(bytes);
      separate();
      append_saved_json(item, shape.children[0], out);
    }
    out += ']';
  } else if (shape.kind == tuple || shape.kind == record) {
    out += shape.kind == record ? '{' : '[';
    for (const Shape& child : shape.children) {
      separate();
      if (shape.kind == record) append_json_string(child.name, out);
      if (shape.kind == record) out += ':';
      append_saved_json(in, child, out);
    }
    out += shape.kind == record ? '}' : ']';
  } else {
    saved_values::append_single_value(in, shape, out);
  }
}

}  // namespace weir::detail

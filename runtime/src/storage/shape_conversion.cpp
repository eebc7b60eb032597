#include "weir/internal/shape_conversion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/error.hpp"

namespace weir::detail {
namespace shapes {
namespace {

using Kind = Shape::Kind;

std::string describe(const Shape& shape) {
  const int bits = 8 * shape.width;
  switch (shape.kind) {
    case Kind::boolean:
      return "a boolean";
    case Kind::signed_integer:
      return fmt::format("a signed {}-bit integer", bits);
    case Kind::unsigned_integer:
      return fmt::format("an unsigned {}-bit integer", bits);
    case Kind::floating:
      return fmt::format("a {}-bit floating-point number", bits);
    case Kind::decimal:
      return "a decimal";
    case Kind::time:
      return "a time";
    case Kind::duration:
      return fmt::format("a {}-bit duration", bits);
    case Kind::text:
      return "text";
    case Kind::optional:
      return "an optional value";
    case Kind::list:
      return "a container";
    case Kind::tuple:
      return fmt::format("a tuple of {}", shape.children.size());
    case Kind::record:
      return "a record";
    case Kind::variant:
      return fmt::format("a variant of {}", shape.children.size());
  }
  return "of an unknown type";
}

bool widens(const Shape& saved, const Shape& wanted) {
  if (wanted.width <= saved.width) return false;
  if (saved.kind == Kind::unsigned_integer && wanted.kind == Kind::signed_integer) return true;
  return saved.kind == wanted.kind &&
         (saved.kind == Kind::signed_integer || saved.kind == Kind::unsigned_integer || saved.kind == Kind::floating);
}

/// An empty struct is saved as a tuple of nothing, and may become a record.
bool is_record_or_empty(const Shape& shape) {
  return shape.kind == Kind::record || (shape.kind == Kind::tuple && shape.children.empty());
}

/// `record.children.size()` if it has none of that name.
std::size_t field_index(const Shape& record, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(record.children, name, &Shape::name) - record.children.begin());
}

/// A value that was no variant becomes the first choice of one.
bool becomes_first_choice(const Shape& saved, const Shape& wanted) {
  return wanted.kind == Kind::variant && saved.kind != Kind::variant && !wanted.children.empty() &&
         (saved.kind != Kind::optional || wanted.children[0].kind == Kind::optional);
}

/// An optional value has the bytes of a variant whose first choice is empty.
Shape as_variant(const Shape& optional) { return {.kind = Kind::variant, .children = {Shape{}, optional.children[0]}}; }

std::optional<std::string> misfit_at(const Shape& saved, const Shape& wanted, const std::string& field) {
  if (is_record_or_empty(saved) && wanted.kind == Kind::record) {
    for (const Shape& child : saved.children) {
      const std::string inner = field.empty() ? child.name : fmt::format("{}.{}", field, child.name);
      const std::size_t index = field_index(wanted, child.name);
      if (index == wanted.children.size())
        return fmt::format("the field '{}' was saved, and is no longer there", inner);
      if (auto why = misfit_at(child, wanted.children[index], inner)) return why;
    }
    return std::nullopt;
  }
  if (widens(saved, wanted)) return std::nullopt;
  if (becomes_first_choice(saved, wanted)) return misfit_at(saved, wanted.children[0], field);
  if (saved.kind == Kind::optional && wanted.kind == Kind::variant) return misfit_at(as_variant(saved), wanted, field);
  const bool children_fit = saved.kind == Kind::variant ? saved.children.size() <= wanted.children.size()
                                                        : saved.children.size() == wanted.children.size();
  if (saved.kind != wanted.kind || saved.width != wanted.width || !children_fit) {
    return fmt::format("{} was saved as {}, and is now {}",
                       field.empty() ? "a value" : fmt::format("the field '{}'", field), describe(saved),
                       describe(wanted));
  }
  for (std::size_t index = 0; index < saved.children.size(); ++index) {
    if (auto why = misfit_at(saved.children[index], wanted.children[index], field)) return why;
  }
  return std::nullopt;
}

bool takes_no_bytes(const Shape& shape) {
  return (shape.kind == Kind::tuple || shape.kind == Kind::record) &&
         std::ranges::all_of(shape.children, takes_no_bytes);
}

std::uint8_t take_choice(ByteReader& in, std::size_t choices) {
  const auto choice = load<std::uint8_t>(in);
  if (choice >= choices) ByteReader::malformed();
  return choice;
}

void skip(ByteReader& in, const Shape& shape) {
  switch (shape.kind) {
    case Kind::text:
      in.take(in.take_length());
      break;
    case Kind::optional:
      if (load<bool>(in)) skip(in, shape.children[0]);
      break;
    case Kind::list: {
      const std::uint64_t count = in.take_length();
      if (takes_no_bytes(shape.children[0])) break;
      for (std::uint64_t index = 0; index < count; ++index) skip(in, shape.children[0]);
      break;
    }
    case Kind::tuple:
    case Kind::record:
      for (const Shape& child : shape.children) skip(in, child);
      break;
    case Kind::variant:
      skip(in, shape.children[take_choice(in, shape.children.size())]);
      break;
    default:
      in.take(shape.width);
  }
}

class Converter {
 public:
  void convert(ByteReader& in, const Shape& saved, const Shape& wanted) {
    switch (wanted.kind) {
      case Kind::text: {
        const std::uint64_t length = in.take_length();
        out_.append_length(length);
        out_.append(in.take(length));
        break;
      }
      case Kind::optional: {
        const bool present = load<bool>(in);
        save(out_, present);
        if (present) convert(in, saved.children[0], wanted.children[0]);
        break;
      }
      case Kind::list:
        convert_list(in, saved.children[0], wanted.children[0]);
        break;
      case Kind::tuple:
        for (std::size_t index = 0; index < wanted.children.size(); ++index) {
          convert(in, saved.children[index], wanted.children[index]);
        }
        break;
      case Kind::record:
        convert_record(in, saved, wanted);
        break;
      case Kind::variant: {
        if (becomes_first_choice(saved, wanted)) {
          save<std::uint8_t>(out_, 0);
          return convert(in, saved, wanted.children[0]);
        }
        if (saved.kind == Kind::optional) return convert(in, as_variant(saved), wanted);
        const std::uint8_t choice = take_choice(in, saved.children.size());
        save(out_, choice);
        convert(in, saved.children[choice], wanted.children[choice]);
        break;
      }
      default:
        convert_number(in, saved, wanted);
    }
  }

  [[nodiscard]] std::string result() const { return std::string(out_.view()); }

 private:
  void convert_number(ByteReader& in, const Shape& saved, const Shape& wanted) {
    if (saved.kind == Kind::floating && saved.width != wanted.width) {
      save<double>(out_, load<float>(in));
      return;
    }
    const std::string_view bytes = in.take(saved.width);
    out_.append(bytes);
    const bool negative = saved.kind == Kind::signed_integer && static_cast<std::int8_t>(bytes.back()) < 0;
    for (int width = saved.width; width < wanted.width; ++width) save<std::uint8_t>(out_, negative ? 0xFF : 0);
  }

  void convert_list(ByteReader& in, const Shape& saved, const Shape& wanted) {
    const std::uint64_t count = in.take_length();
    out_.append_length(count);
    if (takes_no_bytes(wanted)) return;
    if (takes_no_bytes(saved)) {
      if (count > empty_items_left_) ByteReader::malformed();
      empty_items_left_ -= count;
    }
    for (std::uint64_t index = 0; index < count; ++index) convert(in, saved, wanted);
  }

  void convert_record(ByteReader& in, const Shape& saved, const Shape& wanted) {
    const std::size_t first = field_starts_.size();
    for (const Shape& field : saved.children) {
      field_starts_.push_back(in);
      skip(in, field);
    }
    for (const Shape& field : wanted.children) {
      const std::size_t index = field_index(saved, field.name);
      if (index == saved.children.size()) {
        out_.append(field.default_value);
      } else {
        ByteReader value = field_starts_[first + index];
        convert(value, saved.children[index], field);
      }
    }
    field_starts_.erase(field_starts_.begin() + static_cast<std::ptrdiff_t>(first), field_starts_.end());
  }

  ByteWriter out_;
  /// A stack, shared by nested records so that none allocates.
  std::vector<ByteReader> field_starts_;
  /// Nothing else bounds the work that a count of empty items asks for.
  std::uint64_t empty_items_left_ = 1 << 20;
};

}  // namespace
}  // namespace shapes

std::optional<std::string> misfit(const Shape& saved, const Shape& wanted) {
  return shapes::misfit_at(saved, wanted, "");
}

std::string convert_values(std::string_view values, const Shape& saved, const Shape& wanted) {
  if (const auto why = misfit(saved, wanted)) throw Error(*why);
  if (!values.empty() && shapes::takes_no_bytes(saved)) ByteReader::malformed();
  shapes::Converter converter;
  for (ByteReader in(values); !in.done();) converter.convert(in, saved, wanted);
  return converter.result();
}

}  // namespace weir::detail

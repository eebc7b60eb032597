#include "formats/field_reader.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "formats/text.hpp"
#include "formats/time_reader.hpp"
#include "weir/detail/reuse.hpp"
#include "weir/internal/field_access.hpp"

namespace weir::detail::decoding {
namespace {

template <class T>
concept WholeNumber = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class T>
concept AnyNumber = WholeNumber<T> || std::is_floating_point_v<T> || std::is_same_v<T, Decimal>;

bool means_absent(std::string_view text) {
  if (text.empty()) return true;
  if (text[0] != 'N' && text[0] != 'n') return false;
  const std::string word = lower_case(text);
  return word == "na" || word == "n/a" || word == "null";
}

template <AnyNumber T>
std::optional<T> parse_plain_number(std::string_view text) {
  if constexpr (std::is_floating_point_v<T>) {
    T number = 0;
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
    return number;
  } else if constexpr (WholeNumber<T>) {
    const auto number = Decimal::parse(text);
    if (!number || number->units() % Decimal::units_per_one != 0) return std::nullopt;
    if (*number < std::numeric_limits<T>::min() || *number > std::numeric_limits<T>::max()) return std::nullopt;
    return static_cast<T>(number->units() / Decimal::units_per_one);
  } else {
    return Decimal::parse(text);
  }
}

template <class T>
std::optional<T> parse_value(const FieldReader& reader, std::string_view text, DecimalMark decimal) {
  if constexpr (AnyNumber<T>) {
    if (decimal.mark == '.') {
      if (const auto number = parse_plain_number<T>(text)) return number;
    }
    const auto plain = plain_number(text, decimal);
    return plain ? parse_plain_number<T>(*plain) : std::nullopt;
  } else if constexpr (std::is_same_v<T, Time>) {
    return reader.times().read(text);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return parse_duration(text);
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::string word = lower_case(text);
    if (word == "true" || word == "t" || word == "yes" || word == "1") return true;
    if (word == "false" || word == "f" || word == "no" || word == "0") return false;
    return std::nullopt;
  } else {
    if (text == "result") return Change::result;
    if (text == "correction") return Change::correction;
    if (text == "retraction") return Change::retraction;
    return std::nullopt;
  }
}

/// For each number of places, the units in the last.
constexpr std::array<std::uint32_t, 10> units_of_place{1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                                       10'000,        1000,        100,        10,        1};

/// Reads `12` or `12.50`, of at most eight characters, with no loop.
[[gnu::always_inline]] inline bool read_tiny_decimal(std::string_view text, char mark, Decimal& value) {
  if (text.empty() || text.size() > 8) return false;
  std::uint64_t word = load_after_zeros(text.data(), text.size());
  std::size_t places = 0;
  if (const std::uint64_t others = find_non_digits(word)) {
    const auto mark_bit = static_cast<unsigned>(std::countr_zero(others)) - 7;
    places = 7 - mark_bit / 8;
    if (static_cast<char>(word >> mark_bit) != mark || places == 0) return false;
    // The digits before the mark move up over it.
    const std::uint64_t after_mark = ~std::uint64_t{0xFF} << mark_bit;
    word = (word & after_mark) | ((word << 8 | '0') & ~after_mark);
  }
  const std::uint64_t digits = read_eight_digits(word);
  if (digits == not_digits) return false;
  const std::uint64_t units = digits * units_of_place[places];
  value = Decimal::from_units(units);
  return true;
}

/// Reads `-12.50`, with at most 9 digits on either side of the mark.
bool read_short_decimal(std::string_view text, char mark, Decimal& value) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  std::size_t point = 0;
  while (point < text.size() && text[point] != mark) ++point;
  const std::string_view places = point < text.size() ? text.substr(point + 1) : "0";
  const std::uint64_t whole = read_digits(text.substr(0, point));
  const std::uint64_t fraction = read_digits(places);
  if (whole >= 1'000'000'000 || fraction == not_digits || places.size() > 9) return false;
  const auto units = static_cast<std::int64_t>(whole * 1'000'000'000 + fraction * units_of_place[places.size()]);
  value = Decimal::from_units(negative ? -units : units);
  return true;
}

template <class T>
[[gnu::noinline]] bool read_any_spelling(const FieldReader& reader, std::string_view text, DecimalMark decimal,
                                         void* record) {
  if constexpr (std::is_same_v<T, Decimal>) {
    if (read_short_decimal(text, decimal.mark, field_slot<T>(reader.field(), record))) return true;
  }
  text = trimmed(text);
  if (means_absent(text)) {
    if (reader.field().optional) clear_field<T>(reader.field(), record);
    return reader.field().optional;
  }
  const std::optional<T> value = parse_value<T>(reader, text, decimal);
  if (value) field_slot<T>(reader.field(), record) = *value;
  return value.has_value();
}

template <class T>
std::string expectation_of(const FieldReader& reader, std::string_view text) {
  if constexpr (AnyNumber<T>) {
    const auto by_point = plain_number(text, {.mark = '.', .certain = true});
    if (by_point != plain_number(text, {.mark = ',', .certain = true})) {
      return "a number that is not ambiguous; the option decimal=point or decimal=comma of a CSV file says which mark "
             "is the decimal one";
    }
  }
  if constexpr (WholeNumber<T>) {
    return fmt::format("a whole number from {} to {}", std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  } else if constexpr (std::is_same_v<T, Decimal>) {
    return "a number with at most 20 digits before the point";
  } else if constexpr (std::is_floating_point_v<T>) {
    return "a finite number";
  } else if constexpr (std::is_same_v<T, Time>) {
    return reader.times().expectation(text);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return "a duration such as 250ms, 5s or 1h30m";
  } else if constexpr (std::is_same_v<T, bool>) {
    return "true or false";
  } else {
    return std::is_same_v<T, Change> ? "result, correction or retraction" : "text";
  }
}

}  // namespace

/// Most values are spelled as a program writes them, and need none of the rules of `read_any_spelling`.
template <class T>
bool FieldReader::read_as(FieldReader& reader, std::string_view text, DecimalMark decimal, void* record) {
  const Field& field = reader.field_;
  if constexpr (std::is_same_v<T, Time>) {
    Time& time = field_slot<T>(field, record);
    if (reader.times_->read_epoch(text, time) || reader.times_->read_usual_iso(text, reader.iso_times_, time)) {
      return true;
    }
  } else if constexpr (AnyNumber<T>) {
    if constexpr (std::is_same_v<T, Decimal>) {
      if (read_tiny_decimal(text, decimal.mark, field_slot<T>(field, record))) return true;
    }
    const std::uint64_t number = read_digits(text);
    bool fits = number != not_digits;
    if constexpr (WholeNumber<T>) fits = fits && std::in_range<T>(number);
    if (fits) {
      field_slot<T>(field, record) = static_cast<T>(number);
      return true;
    }
  }
  return read_any_spelling<T>(reader, text, decimal, record);
}

template <>
bool FieldReader::read_as<std::string>(FieldReader& reader, std::string_view text, DecimalMark /*decimal*/,
                                       void* record) {
  const Field& field = reader.field_;
  if (!field.optional) {
    assign_text(field_slot<std::string>(field, record), text);
  } else if (text.empty()) {
    make_absent(optional_field<std::string>(field, record));
  } else {
    assign_text(make_present(optional_field<std::string>(field, record)), text);
  }
  return true;
}

FieldReader::FieldReader(Field field, std::shared_ptr<const TimeReader> times)
    : field_(std::move(field)), times_(std::move(times)) {
  if (field_.type == FieldType::json) {
    throw UsageError(
        fmt::format("the field '{}' holds a list or an optional record, which an input cannot fill", field_.name));
  }
  read_ = with_field_type(field_.type, []<class T>(std::type_identity<T>) { return &read_as<T>; });
}

bool FieldReader::is_number() const {
  return with_field_type(field_.type, []<class T>(std::type_identity<T>) { return AnyNumber<T>; });
}

std::string FieldReader::complaint(std::string_view text) const {
  text = trimmed(text);
  const std::string expected =
      with_field_type(field_.type, [&]<class T>(std::type_identity<T>) { return expectation_of<T>(*this, text); });
  return fmt::format("field '{}': found {}, expected {}", field_.name, text.empty() ? "nothing" : quoted_excerpt(text),
                     expected);
}

std::vector<FieldReader> make_field_readers(const Schema& schema, const std::shared_ptr<const TimeReader>& times) {
  std::vector<FieldReader> readers;
  readers.reserve(schema.fields.size());
  for (const Field& field : schema.fields) readers.emplace_back(field, times);
  return readers;
}

}  // namespace weir::detail::decoding

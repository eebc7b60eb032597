// A decimal reads back from its written form, and is what strtod and a field's fast paths make of the same text.
#include <cmath>

#include "formats/field_reader.hpp"
#include "fuzz/fuzzing.hpp"
#include "weir/decimal.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir;
  static detail::decoding::FieldReader field({.name = "price", .type = detail::FieldType::decimal}, nullptr);
  const std::string_view text = test::fuzzed_text(data, size);
  Decimal in_field;
  if (!field.read(text, {.mark = ','}, &in_field)) test::require(!field.complaint(text).empty(), "a refusal says why");
  const bool read = field.read(text, {}, &in_field);

  const auto number = Decimal::parse(text);
  if (!number) return 0;
  test::require(read && in_field == number, "a field reads the same");
  test::require(Decimal::parse(number->to_string()) == number, "it reads back");
  const double nearest = std::strtod(std::string(text).c_str(), nullptr);
  test::require(std::abs(number->to_double() - nearest) <= 0.51e-9 + std::abs(nearest) * 1e-15, "strtod agrees");
  return 0;
}

#include "weir/detail/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/error.hpp"
#include "weir/internal/time_zone.hpp"
#include "weir/internal/whole_text.hpp"

namespace weir::detail {
namespace {

template <class T>
T required(std::optional<T> value, const std::string& name, const std::string& text, std::string_view expected) {
  if (!value) throw UsageError(fmt::format("--param {}: found '{}', expected {}", name, text, expected));
  return *value;
}

}  // namespace

std::optional<std::string> declare_parameter(Graph& graph, ParamSpec spec) {
  if (std::ranges::count(graph.params, spec.name, &ParamSpec::name) > 0) {
    throw UsageError(fmt::format("the job declares the parameter '{}' twice", spec.name));
  }
  std::optional<std::string> text;
  for (const auto& [name, value] : graph.arguments) {
    if (name == spec.name) text = value;  // The last one given wins.
  }
  if (spec.required && text == "") throw UsageError(fmt::format("--param {} needs a value: {}", spec.name, spec.help));
  graph.params.push_back(std::move(spec));
  return text;
}

bool boolean_parameter(const std::string& name, const std::string& text) {
  return required(text == "true" || text == "false" ? std::optional(text == "true") : std::nullopt, name, text,
                  "true or false");
}

std::int64_t integer_parameter(const std::string& name, const std::string& text, std::int64_t lowest,
                               std::uint64_t highest) {
  highest = std::min<std::uint64_t>(highest, std::numeric_limits<std::int64_t>::max());
  auto value = whole_text_as<std::int64_t>(text);
  if (value && (*value < lowest || std::cmp_greater(*value, highest))) value.reset();
  return required(value, name, text, fmt::format("a whole number from {} to {}", lowest, highest));
}

double number_parameter(const std::string& name, const std::string& text) {
  return required(whole_text_as<double>(text), name, text, "a number");
}

Decimal decimal_parameter(const std::string& name, const std::string& text) {
  return required(Decimal::parse(text), name, text, "a decimal number of at most 20 digits before the point");
}

Duration duration_parameter(const std::string& name, const std::string& text) {
  return required(parse_duration(text), name, text, "a duration such as 250ms, 5s, 1h30m or 0");
}

Time time_parameter(const std::string& name, const std::string& text) {
  return required(parse_time(text), name, text, "a time such as 2026-03-14T12:00:00Z");
}

Zone zone_parameter(const std::string& name, const std::string& text) {
  return required(Zone::find(text), name, text, TimeZone::expected);
}

std::string format_number(double number) { return fmt::format("{}", number); }

}  // namespace weir::detail

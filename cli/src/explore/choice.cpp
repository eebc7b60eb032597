#include "explore/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "weir/internal/shortened.hpp"

namespace weir::cli {
namespace {

bool is_calendar(std::string_view shape) { return shape == "day" || shape == "week" || shape == "month"; }

/// What `10`, `1min` or `2 Hours` was probably meant to be.
std::optional<Duration> guess_duration(std::string_view typed) {
  std::string text;
  std::string word;
  const auto end_word = [&] {
    if (!word.empty()) text += word.starts_with("ms") || word.starts_with("mil") ? "ms" : word.substr(0, 1);
    word.clear();
  };
  for (const unsigned char letter : typed) {
    if (std::isalpha(letter) != 0) {
      word += static_cast<char>(std::tolower(letter));
      continue;
    }
    end_word();
    if (letter != ' ' && letter != '-') text += letter == ',' ? '.' : static_cast<char>(letter);
  }
  end_word();
  const std::optional<Duration> guess = parse_duration(text);
  return guess ? guess : parse_duration(text + 's');
}

struct Bounds {
  Duration least{};
  Duration most = Duration::max();
  /// Offered when the text gives no clue.
  Duration usual{};
};

Duration read_box(const detail::Query& query, const char* box, const Bounds& bounds) {
  const auto fits = [&](std::optional<Duration> value) {
    return value && bounds.least <= *value && *value <= bounds.most;
  };
  const std::string text = query.required(box);
  const std::optional<Duration> value = parse_duration(text);
  if (fits(value)) return *value;
  const std::string problem = text.empty() ? "It needs a duration"
                              : !value     ? fmt::format("'{}' is not a duration", detail::shortened(text, 40))
                              : *value > bounds.most      ? "It may not be longer than the size"
                              : *value < Duration::zero() ? "It may not be negative"
                                                          : "It must be more than 0";
  const std::optional<Duration> guess = guess_duration(text);
  throw ChoiceError(box, problem, fits(guess) ? *guess : bounds.usual);
}

/// A round hop that puts each record in a few windows.
Duration usual_hop(Duration size) {
  using namespace std::chrono_literals;
  for (const Duration unit : std::array<Duration, 5>{24h, 1h, 1min, 1s, 1ms}) {
    for (const int parts : {4, 3, 5}) {
      if (size % (unit * parts) == Duration::zero()) return size / parts;
    }
  }
  return std::max<Duration>(size / 4, 1us);
}

}  // namespace

std::string Choice::window() const {
  if (is_calendar(shape)) return shape;
  return fmt::format("{}:{}{}", shape, format_duration(size), shape == "sliding" ? '/' + format_duration(hop) : "");
}

detail::Settings Choice::applied_to(detail::Settings params) const {
  std::erase_if(params, [&](const auto& param) {
    const std::string& name = param.first;
    if (name == "offset") return shape == "session" || is_calendar(shape);
    if (name == "zone") return !is_calendar(shape);
    if (name == "every") return shape == "session" || shape == "sliding";
    return name == "window" || name == "delay" || name == "lateness";
  });
  params.emplace_back("window", window());
  params.emplace_back("delay", format_duration(delay));
  if (lateness != Duration::zero()) params.emplace_back("lateness", format_duration(lateness));
  return params;
}

ChoiceError::ChoiceError(std::string box_name, const std::string& problem, Duration good_value)
    : UsageError(fmt::format("{}. Try {}.", problem, format_duration(good_value))),
      box(std::move(box_name)),
      example(good_value) {}

Choice read_choice(const detail::Query& query) {
  using namespace std::chrono_literals;
  Choice choice{.shape = query.required("shape")};
  if (choice.shape == "tumbling" || choice.shape == "sliding" || choice.shape == "session") {
    choice.size = read_box(query, "size", {.least = 1us, .usual = 1min});
  } else if (!is_calendar(choice.shape)) {
    throw UsageError(
        fmt::format("There is no window called '{}'. Choose one of these.", detail::shortened(choice.shape, 40)));
  }
  if (choice.shape == "sliding") {
    choice.hop = read_box(query, "hop", {.least = 1us, .most = choice.size, .usual = usual_hop(choice.size)});
  }
  choice.delay = read_box(query, "delay", {.usual = 5s});
  choice.lateness = read_box(query, "lateness", {.usual = 30s});
  return choice;
}

std::optional<std::string> param_named(const detail::Settings& params, std::string_view name) {
  std::optional<std::string> found;
  for (const auto& [given, value] : params) {
    if (given == name) found = value;
  }
  return found;
}

}  // namespace weir::cli

// The parameters of the `window` job that the page sets, and how they are read from its boxes. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/detail/graph.hpp"
#include "weir/error.hpp"
#include "weir/internal/http_server.hpp"

namespace weir::cli {

struct Choice {
  /// `tumbling`, `sliding`, `session`, or `day`, `week` or `month`.
  std::string shape;
  /// Each is 0 in a shape that has none. A session's size is its gap.
  Duration size{};
  Duration hop{};
  Duration delay{};
  Duration lateness{};

  /// `sliding:1m/10s`
  [[nodiscard]] std::string window() const;
  /// `params` with this choice in place of any there, and without those that its shape would refuse.
  [[nodiscard]] detail::Settings applied_to(detail::Settings params) const;
};

/// What is wrong with one of the page's boxes.
class ChoiceError : public UsageError {
 public:
  ChoiceError(std::string box_name, const std::string& problem, Duration good_value);

  std::string box;
  /// A value that the box would take, as near as can be guessed to what was meant.
  Duration example;
};

/// From the parameters `shape`, `size`, `hop`, `delay` and `lateness`. Throws ChoiceError or UsageError.
Choice read_choice(const detail::Query& query);

/// The last value of that name.
std::optional<std::string> param_named(const detail::Settings& params, std::string_view name);

}  // namespace weir::cli

// The job's and the user's options for an input, resolved. Immutable.
#pragma once

#include <cstddef>
#include <optional>

#include "weir/internal/plan.hpp"

namespace weir::detail {

struct InputRules {
  InputRules(const Plan& plan, std::size_t input);

  bool by_clock = false;
  /// The watermark stays at minus infinity until the input ends.
  bool held = false;
  bool endless = false;
  /// Kafka or followed files.
  bool live = false;
  bool rejects_exceptions = false;
  Duration delay{};
  std::optional<Duration> idle;
  std::optional<Duration> max_future;
};

}  // namespace weir::detail

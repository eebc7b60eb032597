// Advice on a job's settings, from what it has measured. Pure functions.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "weir/internal/status.hpp"

namespace weir::detail {

/// One sentence on an input's delay, from the disorder measured so far. It does not name the input, and has no full
/// stop. None if there is nothing to advise.
std::optional<std::string> delay_advice(const Status& status, std::size_t input);

/// This process's late records as a share, such as `0.8%`, just as the advice gives it. None if several inputs or
/// operators make that a share of no one thing.
std::optional<std::string> late_share(const Status& status);

}  // namespace weir::detail

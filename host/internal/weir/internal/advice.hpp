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

}  // namespace weir::detail

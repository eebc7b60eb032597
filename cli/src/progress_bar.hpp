// How far a running job has come, on standard error.
#pragma once

#include <thread>

#include "weir/internal/execution.hpp"

namespace weir::cli {

/// Draws until the thread is destroyed, and nothing for a run that ends within half a second. Standard error must be
/// a terminal, and `execution` must outlive the thread.
std::jthread show_progress(const detail::JobRun& execution);

}  // namespace weir::cli

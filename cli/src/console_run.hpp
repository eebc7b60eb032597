// Runs a plan with its messages on the console.
#pragma once

#include "weir/internal/run_plan.hpp"

namespace weir::cli {

/// `detail::run_plan`, with the job's warnings and the live page's address on standard error.
detail::Status run_on_console(detail::Plan plan, detail::RunSetup setup);

}  // namespace weir::cli

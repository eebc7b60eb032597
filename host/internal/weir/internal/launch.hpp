// Turns a built job and a command line's addresses into a plan.
#pragma once

#include "weir/internal/execution.hpp"
#include "weir/run.hpp"

namespace weir::detail {

/// Binds inputs and outputs, and reads the settings. `options.params` and what `RunSetup` has are left to the caller.
/// Ports that already have a source or sink keep it unless an address is given. Opens and changes nothing. Throws
/// UsageError, listing what is valid. `first_output_to_stdout` applies if that output is otherwise unbound.
/// `summary_file`, which the caller will write, may be neither an input nor an output.
Plan make_plan(Graph graph, const RunOptions& options, bool first_output_to_stdout,
               const std::string& summary_file = {});

/// One word of a command line, fit to be shown: what might be a password in it becomes `***`.
std::string hide_passwords(std::string word);

}  // namespace weir::detail

// Tries something that may crash in a copy of the process. Call it before any thread is started that takes locks.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace weir::cli {

/// Says why the attempt has failed. A later reason replaces an earlier one, and outlives a crash that follows.
using ReportFault = std::function<void(const std::string& reason)>;

/// Runs `attempt` in a child process. Returns the reason that it reported, or else how it died; none if it returned
/// with nothing to report.
std::optional<std::string> run_in_child(const std::function<void(const ReportFault&)>& attempt);

}  // namespace weir::cli

// What the live page reads; pages/types.d.ts describes it. Any thread may call these.
#pragma once

#include <string>
#include <vector>

#include "monitoring/monitor.hpp"

namespace weir::detail {

std::string live_status_json(const Graph& graph, const Status& status, const Observations& seen);

/// The newest of `rows` that fit a modest reply, oldest first.
std::string live_rows_json(const OutputSpec& output, const std::vector<std::string>& rows);

}  // namespace weir::detail

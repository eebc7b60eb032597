// What the live page reads; pages/types.d.ts describes it. Any thread may call these.
#pragma once

#include <deque>
#include <string>

#include "monitoring/monitor.hpp"
#include "monitoring/warning_log.hpp"

namespace weir::detail {

/// Every count is of this process, but for those under `lifetime`.
std::string live_status_json(const Graph& graph, const Status& status, const Observations& seen,
                             const std::deque<Warning>& warnings);

std::string live_rows_json(const LatestRows& latest);

}  // namespace weir::detail

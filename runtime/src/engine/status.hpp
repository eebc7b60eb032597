// Adds up the lanes' metrics. Takes no lock.
#pragma once

#include "exchange/wiring.hpp"
#include "reading/scheduler.hpp"

namespace weir::detail {

/// The record counts cover this process only. Before the job has `started`, it reads nothing that a start builds.
Status gather_status(const JobContext& job, const Wiring& wiring, const Scheduler& scheduler, bool started);

}  // namespace weir::detail

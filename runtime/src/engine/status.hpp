// Adds up the lanes' figures. Takes no lock.
#pragma once

#include "reading/feed.hpp"

namespace weir::detail {

/// The record counts cover this process only. Before the job has `started`, it reads nothing that a start builds.
Status gather_status(const JobContext& job, const Feed& feed, bool started);

}  // namespace weir::detail

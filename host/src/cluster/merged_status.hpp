// Adds up the figures of the shards that one process runs, or has run. Pure functions.
#pragma once

#include "weir/internal/latest_rows.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

/// What only ever grows, and so stays when a shard has left. It leaves out the counts of the job's whole life.
void add_totals(Status& process, const Status& shard);
/// What describes a shard that is here now.
void add_present(Status& process, const Status& shard);
void add_rows(LatestRows& process, LatestRows shard);

}  // namespace weir::detail

// A job's figures under Prometheus's names. Any thread may call these.
#pragma once

#include "monitoring/health.hpp"
#include "monitoring/metric_set.hpp"
#include "weir/detail/graph.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

/// `now` is the wall clock, for lag.
void add_job_metrics(const Graph& graph, const Status& status, const Health& health, Time now, MetricSet& metrics);

/// The build, and the process under the names that every Prometheus client uses.
void add_process_metrics(MetricSet& metrics);

}  // namespace weir::detail

// The three things that every part of one run needs: its plan, its threads and its metrics.
#pragma once

#include <string>

#include "job/job_control.hpp"
#include "job/metrics.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

struct JobContext {
  /// `settled` has its defaults filled in, and outlives the context.
  explicit JobContext(const Plan& settled)
      : plan(settled), control(plan.lanes()), metrics(graph().nodes.size(), graph().inputs.size(), plan.lanes()) {}

  [[nodiscard]] const Graph& graph() const { return plan.graph; }
  [[nodiscard]] std::size_t lanes() const { return plan.lanes(); }
  [[nodiscard]] Uptime uptime() const { return plan.clock->uptime(); }
  /// What a source or a sink is told about the run.
  [[nodiscard]] Port port(const std::string& name, const Schema& schema, bool check_only) const;

  const Plan& plan;
  JobControl control;
  JobMetrics metrics;
};

}  // namespace weir::detail

// The runtime as one operator, or its senders, see it from one task.
#pragma once

#include <functional>

#include "exchange/state_meter.hpp"
#include "exchange/wiring.hpp"
#include "job/operator_counts.hpp"
#include "weir/detail/stage.hpp"

namespace weir::detail {

/// Belongs to the task's lane.
class NodeContext final : public OperatorContext {
 public:
  /// `write_late` takes a row for the `late` output.
  NodeContext(JobContext& job, const Wiring& wiring, std::size_t node, std::size_t lane,
              std::function<void(const Rows&)> write_late);

  StateMeter& meter() { return meter_; }
  [[nodiscard]] const OperatorCounts& counts() const { return counts_; }

  OperatorState& state() override { return meter_.state(); }
  [[nodiscard]] const Lateness& lateness() const override { return lateness_; }
  [[nodiscard]] std::size_t work_quantum() const override { return job_.plan.sizes.work_quantum; }
  [[nodiscard]] std::size_t cache_budget() const override;
  [[nodiscard]] bool is_upserted() const override { return reaches_upserts(job_.graph(), node_); }
  [[nodiscard]] bool is_replacing() const override { return job_.plan.replace.has_value(); }
  void warn(const std::string& text) override;

  OriginalRecord describe(const Batch& batch, std::size_t index) override;
  void report_late(const Stamp& stamp, OriginalRecord record) override;
  void count_partly_late() override;
  void count_correction() override { metrics_.corrections.add(1); }

 private:
  static bool reaches_upserts(const Graph& graph, std::size_t node);

  JobContext& job_;
  std::size_t node_;
  const Lateness& lateness_;
  NodeMetrics& metrics_;
  /// Empty if nothing looks at late records.
  std::function<void(const Rows&)> write_late_;
  OperatorCounts counts_;
  StateMeter meter_;
};

}  // namespace weir::detail

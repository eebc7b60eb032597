// What all the tasks of one run share.
#pragma once

#include <deque>
#include <memory>
#include <stop_token>
#include <vector>

#include "commits/output.hpp"
#include "exchange/edge.hpp"
#include "job/failure.hpp"
#include "job/metrics.hpp"
#include "weir/internal/execution.hpp"

namespace weir::detail {

/// Its containers are filled before any task runs, and stay as they are.
class JobContext {
 public:
  /// Fills in the plan's defaults.
  explicit JobContext(Plan given);

  [[nodiscard]] const Graph& graph() const { return plan.graph; }
  [[nodiscard]] std::size_t lanes() const { return plan.workers; }
  [[nodiscard]] bool checkpointed() const { return !plan.checkpoint_dir.empty(); }
  [[nodiscard]] Uptime uptime() const { return plan.clock->uptime(); }
  /// Where the tables below keep a node's, or an input's, entry for one lane.
  [[nodiscard]] std::size_t cell(std::size_t index, std::size_t lane) const { return index * lanes() + lane; }
  [[nodiscard]] std::uint64_t state_bytes(std::size_t node) const;
  [[nodiscard]] Port port(const std::string& name, const Schema& schema, bool check_only) const;

  /// Before any task runs.
  TaskLoop& add_loop(bool blocking);
  /// Ends the job with the exception being handled.
  void fail() noexcept;

  Plan plan;
  /// The workers come first, in the order of their lanes.
  std::vector<TaskLoop*> loops;
  std::deque<Output> outputs;
  std::vector<NodeMetrics> node_metrics;
  std::vector<DisorderMetrics> disorder;
  std::vector<std::vector<std::unique_ptr<Edge>>> inboxes;
  CheckpointMetrics checkpoints;
  Failure failure;
  std::stop_source stopping;

 private:
  std::deque<TaskLoop> loop_storage_;
};

/// A task whose exceptions end the job.
class JobTask : public Task {
 public:
  explicit JobTask(JobContext& job) : job_(job) {}

  Outcome step() noexcept final;
  [[nodiscard]] Uptime deadline() const final { return deadline_; }

 protected:
  virtual Outcome work() = 0;
  [[nodiscard]] JobContext& job() const { return job_; }
  /// Asks for another step by then, should this one turn out idle.
  void wake_by(Uptime time) { deadline_ = std::min(deadline_, time); }

 private:
  JobContext& job_;
  Uptime deadline_ = Uptime::max();
};

}  // namespace weir::detail

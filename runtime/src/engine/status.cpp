#include "engine/status.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

NodeStatus node_status(const JobContext& job, const Wiring& wiring, std::size_t node, bool started) {
  NodeStatus status;
  status.watermark = plus_infinity;
  for (std::size_t lane = 0; lane < job.lanes(); ++lane) {
    const NodeMetrics& metrics = job.metrics.nodes[node][lane];
    status.records_in += metrics.records_in.get();
    status.records_out += metrics.records_out.get();
    status.late += metrics.late.get();
    status.partly_late += metrics.partly_late.get();
    status.rejected += metrics.rejected.get();
    status.corrections += metrics.corrections.get();
    status.keys += metrics.keys.get();
    status.state_bytes += metrics.state_bytes.get();
    status.watermark = std::min(status.watermark, metrics.watermark.get());
    status.messages += metrics.messages.get();
    status.busy_seconds += to_seconds(metrics.busy.get());
    if (!started) continue;
    for (const auto& edge : wiring.in_edges[node][lane]) {
      ++status.queues;
      status.queued += edge->queued();
      status.queue_capacity += edge->capacity();
      status.batches += edge->parcels();
    }
  }
  return status;
}

void mark_those_holding_back(const Scheduler& scheduler, std::vector<InputStatus>& inputs) {
  for (std::size_t group = 0; group < inputs.size(); ++group) {
    std::vector<PartitionStatus*> members;
    for (const Input& input : scheduler.inputs()) {
      if (input.role.group != group || input.role.operators.empty()) continue;
      for (PartitionStatus& partition : inputs[input.index].partitions) members.push_back(&partition);
    }
    if (members.empty()) continue;
    const auto [lowest, highest] = std::ranges::minmax(members, {}, &PartitionStatus::watermark);
    for (PartitionStatus* member : members) {
      member->holds_back = member->watermark == lowest->watermark && member->watermark < highest->watermark;
    }
  }
}

CheckpointStatus checkpoint_status(const JobContext& job, bool started) {
  CheckpointStatus status;
  status.enabled = job.plan.checkpointed();
  if (!status.enabled || !started) return status;
  const CheckpointMetrics& metrics = job.metrics.checkpoints;
  const Uptime started_at = metrics.started_at.get();
  const Uptime current_at = metrics.current_at.get();
  const Uptime now = job.uptime();
  status.completed = metrics.completed.get();
  status.failed = metrics.failed.get();
  status.age_seconds = to_seconds(now - current_at);
  status.running_seconds = started_at == Uptime::max() ? 0 : to_seconds(now - started_at);
  status.duration_seconds = to_seconds(metrics.duration.get());
  status.alignment_seconds = to_seconds(metrics.alignment.get());
  status.written_bytes = metrics.written_bytes.get();
  status.directory_bytes = metrics.directory_bytes.get();
  for (const NodeMetrics& lane : job.metrics.nodes.all()) {
    status.longest_pause_seconds = std::max(status.longest_pause_seconds, to_seconds(lane.longest_pause.get()));
    status.restore_seconds = std::max(status.restore_seconds, to_seconds(lane.restore_time.get()));
  }
  return status;
}

}  // namespace

Status gather_status(const JobContext& job, const Wiring& wiring, const Scheduler& scheduler, bool started) {
  Status status;
  status.job = job.plan.name;
  for (const Input& input : scheduler.inputs()) {
    InputStatus& figures = status.inputs.emplace_back(input.status());
    figures.operators = input.role.operators;
    for (const PartitionStatus& partition : figures.partitions) {
      status.records_in += partition.records;
      status.records_rejected += partition.rejected;
    }
  }
  mark_those_holding_back(scheduler, status.inputs);
  status.shuffled_bytes = job.metrics.shuffled_bytes.get();
  status.serial_seconds = to_seconds(scheduler.serial_time());
  for (std::size_t node = 0; node < job.graph().nodes.size(); ++node) {
    const NodeStatus& figures = status.nodes.emplace_back(node_status(job, wiring, node, started));
    status.records_late += figures.late;
    status.records_partly_late += figures.partly_late;
    status.records_rejected += figures.rejected;
  }
  for (const Output& output : wiring.outputs) status.outputs.push_back(output.status());
  status.workers.resize(job.lanes());
  for (std::size_t lane = 0; started && lane < job.lanes(); ++lane) {
    const TaskLoop& loop = *job.control.workers()[lane];
    status.workers[lane] = {to_seconds(Uptime{loop.busy_ns.load()}), to_seconds(Uptime{loop.blocked_ns.load()})};
  }
  status.checkpoints = checkpoint_status(job, started);
  return status;
}

}  // namespace weir::detail

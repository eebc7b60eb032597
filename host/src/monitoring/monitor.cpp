#include "monitoring/monitor.hpp"

#include <algorithm>

#include "monitoring/metrics.hpp"
#include "weir/internal/sleep.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t history_samples = 301;
constexpr std::size_t rate_samples = 6;

void measure_rates(const Graph& graph, const Status& then, const Status& now, Observations& seen) {
  const double seconds = now.seconds - then.seconds;
  if (seconds <= 0) return;
  seen.node_rates.resize(now.nodes.size());
  for (std::size_t node = 0; node < now.nodes.size(); ++node) {
    const auto count = graph.nodes[node].kind == NodeKind::output ? &NodeStatus::records_in : &NodeStatus::records_out;
    seen.node_rates[node] = static_cast<double>(now.nodes[node].*count - then.nodes[node].*count) / seconds;
  }
  const auto share = [&](double WorkerStatus::* time) {
    double spent = 0;
    for (std::size_t index = 0; index < now.workers.size(); ++index) {
      spent += now.workers[index].*time - then.workers[index].*time;
    }
    return std::min(1.0, spent / seconds / static_cast<double>(now.workers.size()));
  };
  seen.busy = share(&WorkerStatus::busy_seconds);
  seen.blocked = share(&WorkerStatus::blocked_seconds);
}

}  // namespace

RecordCounts RecordCounts::of_process(const Status& status) {
  RecordCounts counts;
  for (const InputStatus& input : status.inputs) {
    for (const PartitionStatus& partition : input.partitions) {
      counts.records += partition.records;
      counts.rejected += partition.rejected;
    }
  }
  for (const NodeStatus& node : status.nodes) {
    counts.late += node.late;
    counts.partly_late += node.partly_late;
    counts.rejected += node.rejected;
  }
  return counts;
}

RecordCounts RecordCounts::of_whole_life(const Status& status) {
  return {status.records_in, status.records_late, status.records_partly_late, status.records_rejected};
}

Monitor::Monitor(const JobRun& job)
    : job_(job), thread_([this](const std::stop_token& stop) {
        // Until the job has started it looks often, so that the first answers are not stale.
        do {
          look();
        } while (sleep_unless_stopped(stop, std::chrono::milliseconds{recent_.empty() ? 100 : 1000}));
      }) {}

void Monitor::look() {
  Status status = job_.status();
  const std::chrono::duration<double> uptime = system_clock().uptime();
  Health health = watch_.observe(job_.graph(), status, uptime.count());

  const std::scoped_lock lock(mutex_);
  seen_.health = std::move(health);
  if (!status.started) return;
  seen_.history.push_back({.at = system_clock().now(),
                           .counts = RecordCounts::of_process(status),
                           .checkpoints = status.checkpoints.completed,
                           .checkpoint_seconds = status.checkpoints.duration_seconds});
  if (seen_.history.size() > history_samples) seen_.history.pop_front();
  recent_.push_back(std::move(status));
  if (recent_.size() > rate_samples) recent_.pop_front();
  measure_rates(job_.graph(), recent_.front(), recent_.back(), seen_);
}

void Monitor::note_end(std::optional<std::string> failure) {
  thread_.request_stop();
  thread_.join();
  look();
  const std::scoped_lock lock(mutex_);
  if (failure || seen_.health.state != Health::State::finished) {
    seen_.health = {.state = failure ? Health::State::failed : Health::State::stopped, .problems = {}, .notes = {}};
  }
  seen_.failure = std::move(failure);
  seen_.node_rates.clear();
  seen_.busy = seen_.blocked = 0;
}

MetricSet Monitor::metrics() const {
  MetricSet set;
  add_job_metrics(job_.graph(), job_.status(), health(), system_clock().now(), set);
  return set;
}

Health Monitor::health() const {
  const std::scoped_lock lock(mutex_);
  return seen_.health;
}

Observations Monitor::observations() const {
  const std::scoped_lock lock(mutex_);
  return seen_;
}

}  // namespace weir::detail

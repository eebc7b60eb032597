#include "engine/coordinator.hpp"

#include <fmt/format.h>

namespace weir::detail {

Coordinator::Coordinator(JobContext& job, Outputs& outputs, Scheduler& scheduler, BarrierReports& reports,
                         std::unique_ptr<CheckpointWriter> writer, std::uint64_t epoch)
    : JobTask(job),
      outputs_(outputs),
      scheduler_(scheduler),
      reports_(reports),
      writer_(std::move(writer)),
      next_id_(epoch),
      due_(job.uptime() + job.plan.checkpoint_every) {
  job.metrics.checkpoints.current_at.set(job.uptime());
}

Outcome Coordinator::work() try {
  if (writer_ && (writer_->commit() || writer_->spill())) return Outcome::worked;
  if (barrier_.id == 0) return start_barrier_if_due();
  const auto reports = reports_.collect();
  return reports ? complete(*reports) : Outcome::idle;
} catch (...) {
  if (writer_) job().metrics.checkpoints.failed.add(1);
  throw;
}

Outcome Coordinator::start_barrier_if_due() {
  const Uptime now = job().uptime();
  const bool last = job().control.stop_requested() || scheduler_.ended();
  if (!last && !writer_) return Outcome::idle;
  if (!last && now < due_) {
    wake_by(due_);
    return Outcome::idle;
  }

  due_ = now + job().plan.checkpoint_every;
  if (!last && saved_version_ == scheduler_.version()) {
    job().metrics.checkpoints.current_at.set(now);
    if (writer_->holds_committed_rows()) writer_->settle();
    return Outcome::worked;
  }
  barrier_ = {next_id_++, last};
  job().metrics.checkpoints.started_at.set(now);
  scheduler_.request_barrier(barrier_);
  return Outcome::worked;
}

Outcome Coordinator::complete(const std::vector<LaneReport>& reports) {
  Cut cut = scheduler_.take_cut();
  const bool finished = cut.finished;
  CheckpointMetrics& metrics = job().metrics.checkpoints;
  if (writer_) {
    saved_version_ = cut.version;
    writer_->publish(std::move(cut), reports);
    metrics.completed.add(1);
    metrics.current_at.set(metrics.started_at.get());
    metrics.duration.set(job().uptime() - metrics.started_at.get());
    metrics.alignment.set(std::ranges::max(reports, {}, &LaneReport::alignment).alignment);
  }
  metrics.started_at.set(Uptime::max());
  if (!std::exchange(barrier_, {}).last) return Outcome::worked;
  end(finished);
  return Outcome::done;
}

void Coordinator::warn_if_span_is_cut(const TimeSpan& span) const {
  for (Input& input : scheduler_.inputs()) {
    const Time last = input.progress().last_time;  // The lanes have ended, so the scheduler's lock is not needed.
    if (last >= span.to) continue;
    job().plan.warn(fmt::format("--replace: input '{}' {}, yet all rows up to {} are replaced", input.spec.name,
                                last == minus_infinity ? "had no records" : "ends at " + format_time(last),
                                format_time(span.to)));
  }
}

void Coordinator::end(bool finished) {
  if (finished && job().plan.replace) warn_if_span_is_cut(*job().plan.replace);
  if (writer_) {
    writer_->commit();
    for (const Output& output : outputs_) {
      if (output.sink() != nullptr) output.with_sink([&](Sink& sink) { sink.close(finished); });
    }
    if (writer_->holds_committed_rows()) writer_->settle();
  }
  ending_ = finished ? Committer::Ending::finished : Committer::Ending::stopped;
  job().control.wake_all();
}

}  // namespace weir::detail

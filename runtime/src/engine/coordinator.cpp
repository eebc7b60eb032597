#include "engine/coordinator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

constexpr Uptime longest_unrecorded_commit = std::chrono::seconds{3};

}  // namespace

Coordinator::Coordinator(JobContext& job, std::vector<Committer*> from_memory, Scheduler& scheduler,
                         BarrierReports& reports, std::unique_ptr<CheckpointWriter> writer, const Shuffle* shuffle,
                         std::uint64_t epoch)
    : JobTask(job),
      from_memory_(std::move(from_memory)),
      scheduler_(scheduler),
      reports_(reports),
      writer_(std::move(writer)),
      shuffle_(shuffle),
      next_id_(epoch),
      due_(job.uptime() + job.plan.checkpoint_every) {
  job.metrics.checkpoints.current_at.set(job.uptime());
}

Outcome Coordinator::work() try {
  const Outcome outcome = advance();
  // A barrier under way has a lower id, so the lanes still pass it.
  job().control.pause_inputs_from(any_backlog(&OutputBacklog::full) ? std::optional(next_id_) : std::nullopt);
  return outcome;
} catch (...) {
  if (writer_) job().metrics.checkpoints.failed.add(1);
  throw;
}

bool Coordinator::any_backlog(bool (OutputBacklog::*test)() const) const {
  return writer_ && std::ranges::any_of(writer_->backlogs(), test);
}

Outcome Coordinator::advance() {
  const bool wrote_state = writer_ && writer_->write_state(reports_.take_pieces());
  if ((writer_ && writer_->tend_outputs()) || wrote_state) return Outcome::worked;
  if (barrier_.id != 0) {
    const auto reports = reports_.collect();
    return reports ? complete(*reports) : Outcome::idle;
  }
  // An output that is catching up does not wait out the interval between its commits.
  if (any_backlog(&OutputBacklog::awaits_manifest)) {
    if (has_checkpoint_) {
      writer_->republish();
      return Outcome::worked;
    }
    due_ = job().uptime();
  }
  return past_last_barrier_ ? empty_backlogs() : start_barrier_if_due();
}

void Coordinator::skip_checkpoint(Uptime now) {
  due_ = now + job().plan.checkpoint_every;
  job().metrics.checkpoints.current_at.set(now);
  if (writer_->outdated()) writer_->republish();
}

Outcome Coordinator::start_barrier_if_due() {
  const Uptime now = job().uptime();
  other_shards_ended_ = shuffle_ == nullptr || shuffle_->ended();
  const bool last = job().control.stop_requested() || (scheduler_.ended() && other_shards_ended_);
  if (shuffle_ != nullptr && shuffle_->is_full(next_id_)) due_ = now;
  if (!last && !writer_) return Outcome::idle;
  if (!last && now < due_) {
    // A savepoint waits to see its rows committed, and must not have to wait out a long interval.
    if (has_checkpoint_ && writer_->outdated() && due_ - now > longest_unrecorded_commit) writer_->republish();
    wake_by(due_);
    return Outcome::idle;
  }

  if (!last && !has_news()) {
    skip_checkpoint(now);
    return Outcome::worked;
  }
  due_ = now + job().plan.checkpoint_every;
  barrier_ = {next_id_++, last};
  job().metrics.checkpoints.started_at.set(now);
  if (shuffle_ != nullptr) shuffle_version_ = shuffle_->version();
  reports_.announce(barrier_);
  scheduler_.request_barrier(barrier_);
  if (shuffle_ != nullptr) job().control.wake_all();
  return Outcome::worked;
}

bool Coordinator::has_news() const {
  if (saved_version_ != scheduler_.version()) return true;
  return shuffle_ != nullptr && (shuffle_->version() != shuffle_version_ || shuffle_->is_full(next_id_) ||
                                 std::ranges::any_of(scheduler_.inputs(), &Input::is_idle));
}

Outcome Coordinator::complete(const std::vector<LaneReport>& reports) {
  Cut cut = scheduler_.take_cut();
  // An operator that was saved in a long run of rows has more to emit, even if nothing more is read.
  const bool caught_up = std::ranges::all_of(reports, [](const LaneReport& one) { return one.emitted_until.empty(); });
  const bool finished = cut.finished = cut.finished && caught_up && other_shards_ended_;
  CheckpointMetrics& metrics = job().metrics.checkpoints;
  if (writer_) {
    has_checkpoint_ = true;
    saved_version_ = caught_up ? std::optional(cut.version) : std::nullopt;
    writer_->publish(std::move(cut), reports);
    metrics.completed.add(1);
    metrics.current_at.set(metrics.started_at.get());
    metrics.duration.set(job().uptime() - metrics.started_at.get());
    metrics.alignment.set(std::ranges::max(reports, {}, &LaneReport::alignment).alignment);
  }
  metrics.started_at.set(Uptime::max());
  if (!std::exchange(barrier_, {}).last) return Outcome::worked;

  past_last_barrier_ = true;
  finished_ = finished;
  if (finished && job().plan.replace) warn_if_span_is_cut(*job().plan.replace);
  for (Committer* committer : from_memory_) committer->close(finished);
  return writer_ ? Outcome::worked : Outcome::done;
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

Outcome Coordinator::empty_backlogs() {
  const std::span<OutputBacklog> backlogs = writer_->backlogs();
  if (any_backlog(&OutputBacklog::closing_awaits_manifest)) writer_->republish();
  for (OutputBacklog& backlog : backlogs) backlog.close_if_empty(finished_);
  if (!std::ranges::all_of(backlogs, &OutputBacklog::ended)) {
    if (const Uptime now = job().uptime(); now >= due_) skip_checkpoint(now);
    wake_by(due_);
    return Outcome::idle;
  }
  if (writer_->outdated()) writer_->republish();
  for (const OutputBacklog& backlog : backlogs) {
    if (const auto warning = backlog.warning()) job().plan.warn(*warning);
  }
  finished_ = finished_ && std::ranges::all_of(backlogs, &OutputBacklog::closed);
  return Outcome::done;
}

}  // namespace weir::detail

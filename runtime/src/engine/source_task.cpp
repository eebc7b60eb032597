#include "engine/source_task.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

// A lane with no records posts its progress at most this often, times the number of lanes. A round of posts wakes
// every lane, so this keeps what a trickle costs one worker the same however many there are.
constexpr Uptime bare_progress_interval = std::chrono::microseconds{10};

std::vector<StreamId> input_streams(const Scheduler& scheduler) {
  std::vector<StreamId> streams;
  for (const Input& input : scheduler.inputs()) streams.push_back({input.role.node, 0});
  return streams;
}

}  // namespace

SourceTask::SourceTask(JobContext& job, Wiring& wiring, Scheduler& scheduler, BarrierReports& reports, std::size_t lane,
                       std::uint64_t epoch)
    : JobTask(job),
      wiring_(wiring),
      scheduler_(scheduler),
      reports_(reports),
      lane_(lane),
      downstream_(job, wiring, lane, input_streams(scheduler), epoch),
      progress_(scheduler.inputs().size()),
      sent_(scheduler.inputs().size()) {
  for (const Input& input : scheduler.inputs()) {
    readers_.emplace_back(input, *job.plan.clock, job.metrics.disorder[input.index][lane]);
  }
}

NodeMetrics& SourceTask::metrics(const Input& input) { return job().metrics.nodes[input.role.node][lane_]; }

Outcome SourceTask::work() {
  // Both sides change the flag, so a lane that skipped waking this one has published before this one reads.
  if (std::exchange(has_alarm_to_post_, false)) wiring_.posts_progress_soon[lane_].exchange(false);
  // A chunk in hand is finished even under backpressure, since barriers and later chunks wait for it.
  if (claim_.partition != nullptr) return push_chunk();
  if (ending_) return downstream_.drained() ? Outcome::done : Outcome::blocked;
  if (!downstream_.ready() || job().control.inputs_paused(downstream_.epoch())) return Outcome::blocked;
  if (wiring_.shuffle && wiring_.shuffle->is_full(downstream_.epoch()) && reports_.announced().id < downstream_.epoch())
    return Outcome::blocked;

  const Scheduler::Order order = scheduler_.next(lane_, downstream_.epoch(), progress_);
  if (order.claim.partition != nullptr) return read(order.claim);
  if (order.barrier.id == 0) return rest(order.retry_at);

  downstream_.send_barrier(progress_, order.barrier);
  reports_.hand_in({.counts = downstream_.counts()});
  ending_ = order.barrier.last;
  return Outcome::worked;
}

Outcome SourceTask::read(Claim claim) {
  const Input& input = *claim.partition->input;
  ChunkReader& reader = readers_[input.index];
  const Uptime start = job().uptime();
  may_have_news_ = true;
  try {
    const Handling handling(
        {.node = &job().graph().nodes[input.role.node], .partition = &claim.partition->record.name});
    Partition& partition = *claim.partition->reader;
    const Taken taken = partition.take(reader.chunk(), claim.max_records);
    if (!scheduler_.taken(claim, taken, partition.extent())) return Outcome::worked;
    chunk_ = reader.decode(taken);
  } catch (...) {
    fail_in(job().graph().nodes[input.role.node]);
  }
  claim_ = claim;
  // Before the step that pushes the chunk picks its snapshots, so that a change which it misses is counted as behind.
  if (!job().graph().lookups.empty())
    job().metrics.raise_newest_record(input.rules.by_clock ? job().plan.clock->now() : chunk_.newest);
  metrics(input).busy.add(job().uptime() - start);
  return Outcome::worked;
}

Outcome SourceTask::push_chunk() {
  const Input& input = *claim_.partition->input;
  ChunkReader& reader = readers_[input.index];
  const bool keep_turn = input.role.keeps_order || chunk_.rejected > 0;
  const std::optional<ChunkStart> start = scheduler_.admit(claim_, chunk_, keep_turn);
  if (!start) return Outcome::idle;

  const Uptime began = job().uptime();
  if (keep_turn) downstream_.begin_turn();
  report_bad_records(input, reader, *start);
  reader.push(*start, *downstream_.heads()[input.index]);
  if (keep_turn) scheduler_.pass_turn(claim_);
  claim_ = {};
  scheduler_.read_progress(downstream_.epoch(), progress_);
  send_progress();
  metrics(input).records_in.add(chunk_.records);
  metrics(input).busy.add(job().uptime() - began);
  return Outcome::worked;
}

Outcome SourceTask::rest(Uptime retry_at) {
  wake_by(std::min(retry_at, downstream_.refresh_meters()));
  if (std::ranges::equal(progress_, sent_, {}, &Progress::frontier)) return Outcome::idle;
  const Uptime now = job().uptime();
  if (const Uptime allowed = progress_sent_at_ + bare_progress_interval * job().lanes(); now < allowed) {
    wake_by(allowed);
    wiring_.posts_progress_soon[lane_] = has_alarm_to_post_ = true;
    return Outcome::idle;
  }
  progress_sent_at_ = now;
  send_progress();
  return Outcome::worked;
}

void SourceTask::send_progress() {
  if (std::exchange(may_have_news_, false) && !std::ranges::equal(progress_, sent_, {}, &Progress::frontier))
    wake_other_lanes();
  for (std::size_t input = 0; input < progress_.size(); ++input) {
    downstream_.send(input, progress_[input]);
    sent_[input] = progress_[input].frontier;
  }
}

void SourceTask::wake_other_lanes() {
  for (std::size_t lane = 0; lane < job().lanes(); ++lane) {
    bool has_alarm = true;
    if (lane != lane_ && !wiring_.posts_progress_soon[lane].compare_exchange_strong(has_alarm, true)) {
      job().control.workers()[lane]->wake();
    }
  }
}

void SourceTask::report_bad_records(const Input& input, ChunkReader& reader, const ChunkStart& start) {
  const std::vector<Time> watermarks = reader.watermarks_of_bad_records(start);
  auto watermark = watermarks.begin();
  for (RejectedRecord& record : reader.bad_records())
    downstream_.bad_records().report_unread(input.index, std::move(record), *watermark++);
}

}  // namespace weir::detail

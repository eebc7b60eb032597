#include "reading/scheduler.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace weir::detail {
namespace {

std::deque<Input> make_inputs(JobContext& job) {
  std::deque<Input> inputs;
  for (InputRole& role : input_roles(job.graph())) inputs.emplace_back(job, inputs.size(), std::move(role));
  return inputs;
}

}  // namespace

/// Holds the lock. On leaving, it publishes when there is next work, so that a lane can tell without the lock.
class Scheduler::Lock {
 public:
  explicit Lock(Scheduler& scheduler)
      : scheduler_(scheduler), guard_(scheduler.mutex_), now_(scheduler.job_.uptime()) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  ~Lock() {
    // Counted first and stored last, so that no signal passes for seen unless `next_work_` reflects it.
    const std::uint64_t signals = scheduler_.signals();
    const Uptime next_work = scheduler_.gate_.is_closed() ? Uptime::max() : scheduler_.picker_.next_work(now_);
    if (scheduler_.next_work_.load() != next_work) scheduler_.next_work_.store(next_work);
    if (scheduler_.signals_seen_.load() != signals) scheduler_.signals_seen_.store(signals);
    scheduler_.serial_time_.add(scheduler_.job_.uptime() - now_);
  }

  [[nodiscard]] Uptime now() const { return now_; }

 private:
  Scheduler& scheduler_;
  std::lock_guard<std::mutex> guard_;
  Uptime now_;
};

Scheduler::Scheduler(JobContext& job)
    : job_(job), inputs_(make_inputs(job)), resting_(job.control.workers()), picker_(inputs_, job.plan.sizes) {}

Scheduler::Order Scheduler::next(std::size_t lane, std::uint64_t epoch, std::vector<Progress>& progress) {
  Order order;
  while (!gate_.is_due(epoch)) {
    const Uptime now = job_.uptime();
    if (next_work() > now) resting_.add(lane);
    if (const Uptime due = next_work(); due > now) {
      order.retry_at = resting_.deadline(lane, now, due);
      read_progress(epoch, progress);
      return order;
    }
    resting_.remove(lane);
    order.claim = try_to_claim(lane, epoch);
    if (order.claim.partition != nullptr) return order;
  }
  order.barrier = gate_.barrier();
  progress = gate_.progress();
  return order;
}

Uptime Scheduler::next_work() const {
  const std::uint64_t seen = signals_seen_.load();
  return seen == signals() ? next_work_.load() : Uptime::min();
}

std::uint64_t Scheduler::signals() const {
  std::uint64_t total = 0;
  for (const Input& input : inputs_) total += input.queue.signals();
  return total;
}

Claim Scheduler::try_to_claim(std::size_t lane, std::uint64_t epoch) {
  WorkPicker::Work work;
  {
    const Lock lock(*this);
    // What is read after a cut must follow the lane's barrier.
    if (gate_.is_closed() || gate_.is_due(epoch)) return {};
    work = picker_.pick(lock.now());
    if (work.partition == nullptr && work.discovery == nullptr) return {};
    gate_.enter();
    if (work.partition != nullptr) {
      Input& input = *work.partition->input;
      const InputGroup& group = picker_.group_of(input);
      return {.partition = work.partition,
              .max_records = input.rate.reserve(group.chunk_records(*work.partition)),
              .lane = lane,
              .probe = group.needs_probe(*work.partition),
              .exclusive_since = lock.now()};
    }
  }
  discover(*work.discovery);
  return {};
}

void Scheduler::discover(Input& input) {
  FollowUp due;
  try {
    Source::Partitions readers = input.spec.source->discover();
    const Lock lock(*this);
    input.finish_discovery(std::move(readers), lock.now());
    due.cut_is_due = gate_.leave();
  } catch (...) {
    fail_in(job_.graph().nodes[input.role.node]);
  }
  follow_up(due);
}

bool Scheduler::taken(Claim& claim, const Taken& result, Partition::Extent extent) {
  PartitionState& partition = *claim.partition;
  Input& input = *partition.input;
  const bool has_records = result.poll == Poll::records;
  const bool is_dry = !has_records && result.poll != Poll::ended;
  const bool has_chunk = has_records || result.watermark.has_value();
  std::optional<std::string> warning;
  FollowUp due;
  {
    const Lock lock(*this);
    serial_time_.add(lock.now() - claim.exclusive_since);
    partition.metrics.read.set(extent.read);
    partition.metrics.total.set(extent.total);
    partition.metrics.dry.set(is_dry);
    partition.metrics.waiting.set(result.poll == Poll::waiting);
    const std::size_t records = has_records ? result.records : 0;
    input.rate.settle(std::exchange(claim.max_records, records), records);
    claim.probe = claim.probe && has_records;

    if (has_records) {
      input.note_records(partition);
      // After a probe, the partition waits until `admit` has found its place among the others.
      if (!claim.probe) input.queue.add_ready(partition);
    } else if (is_dry) {
      warning = input.note_dry(partition, result.poll, lock.now(), picker_.group_of(input).neighbours_of(input));
    } else {
      partition.exhausted = true;
    }

    if (has_chunk) {
      claim.ticket = partition.chunks.add(claim.lane);
    } else {
      due = finish_claim(partition);
    }
  }
  if (warning) job_.plan.warn(*warning);
  // The lane that is woken does the same, so as many wake as there is work for.
  if (has_records && next_work() == Uptime::min()) resting_.wake_one();
  follow_up(due);
  return has_chunk;
}

std::optional<ChunkStart> Scheduler::admit(Claim& claim, const ChunkSummary& chunk, bool keep_turn) {
  PartitionState& partition = *claim.partition;
  if (!partition.chunks.is_turn_of(claim.ticket)) return std::nullopt;
  Input& input = *partition.input;
  ChunkStart start;
  FollowUp due;
  {
    const Lock lock(*this);
    claim.exclusive_since = lock.now();
    // Only now is it certain how many records the chunk holds.
    input.rate.settle(claim.max_records, chunk.records);
    start = input.admit(partition, chunk);
    picker_.group_of(input).note_chunk(partition, start.stamp.watermark, chunk.records, claim.probe);
    if (claim.probe) input.queue.add_ready(partition);
    if (!keep_turn) due = finish_turn(partition);
  }
  follow_up(due);
  return start;
}

void Scheduler::pass_turn(const Claim& claim) {
  FollowUp due;
  {
    const Lock lock(*this);
    serial_time_.add(lock.now() - claim.exclusive_since);
    due = finish_turn(*claim.partition);
  }
  follow_up(due);
}

Scheduler::FollowUp Scheduler::finish_turn(PartitionState& partition) {
  const std::optional<std::size_t> lane_in_turn = partition.chunks.finish_turn();
  FollowUp due = finish_claim(partition);
  due.lane_in_turn = lane_in_turn;
  return due;
}

Scheduler::FollowUp Scheduler::finish_claim(PartitionState& partition) {
  partition.input->end_if_drained(partition);
  return {.lane_in_turn = std::nullopt, .input_ended = partition.input->ended(), .cut_is_due = gate_.leave()};
}

void Scheduler::follow_up(const FollowUp& due) {
  if (due.lane_in_turn) job_.control.workers()[*due.lane_in_turn]->wake();
  if (due.input_ended && ended()) end_listener_->wake();
  if (due.cut_is_due) make_cut();
}

void Scheduler::read_progress(std::uint64_t epoch, std::vector<Progress>& progress) const {
  for (const Input& input : inputs_) progress[input.index] = input.watermarks().published_progress();
  // A lane that has yet to send a barrier must not tell of what other lanes have read beyond it. They do so only after
  // it is issued, so looking in this order cannot miss it.
  if (gate_.is_due(epoch)) progress = gate_.progress();
}

void Scheduler::request_barrier(Barrier barrier) {
  FollowUp due;
  {
    const Lock lock(*this);
    due.cut_is_due = gate_.close(barrier);
  }
  follow_up(due);
}

void Scheduler::make_cut() {
  Cut cut{.inputs = {}, .finished = ended(), .version = version()};
  std::vector<Progress> progress;
  for (const Input& input : inputs_) {
    progress.push_back(input.progress());
    cut.progress.push_back({input.progress(), input.watermarks().open_count() > 0, input.is_idle()});
    try {
      if (job_.plan.checkpointed()) cut.inputs.push_back(input.save());
    } catch (...) {
      fail_in(job_.graph().nodes[input.role.node]);
    }
  }
  {
    const Lock lock(*this);
    gate_.issue(std::move(cut), std::move(progress));
  }
  for (TaskLoop* worker : job_.control.workers()) worker->wake();
}

bool Scheduler::ended() const { return std::ranges::all_of(inputs_, &Input::ended); }

std::uint64_t Scheduler::version() const {
  std::uint64_t total = 0;
  for (const Input& input : inputs_) total += input.watermarks().version();
  return total;
}

}  // namespace weir::detail

#include "reading/scheduler.hpp"

#include <algorithm>

namespace weir::detail {

Scheduler::Scheduler(JobContext& job)
    : job_(job), groups_(job.graph().inputs.size()), out_of_work_(job.lanes()), awaiting_turn_(job.lanes()) {
  for (InputRole& role : input_roles(job.graph())) inputs_.emplace_back(job, inputs_.size(), std::move(role));
}

Scheduler::Order Scheduler::next(std::size_t lane, std::uint64_t epoch, std::vector<Progress>& progress) {
  const Uptime now = job_.uptime();
  const std::lock_guard lock(mutex_);
  copy_progress(epoch, progress);
  Order order;
  if (issued_.id >= epoch) order.barrier = issued_;
  if (order.barrier.id != 0 || requested_.id != 0) return order;

  Uptime retry_at = Uptime::max();
  PartitionState* chosen = choose(now, retry_at);
  if (chosen == nullptr) {
    bool signalled = false;
    for (Input& input : inputs_) signalled = input.notice_signals() || signalled;
    if (signalled) chosen = choose(now, retry_at);
  }
  out_of_work_[lane] = chosen == nullptr;
  if (chosen == nullptr) {
    order.retry_at = share_alarm(lane, now, retry_at);
    return order;
  }
  chosen->being_taken = true;
  chosen->input->note_asked(*chosen);
  ++claims_in_flight_;
  order.claim = {chosen, chosen->input->rate.reserve(job_.plan.sizes.chunk_records)};
  return order;
}

PartitionState* Scheduler::choose(Uptime now, Uptime& retry_at) {
  for (Input& input : inputs_) {
    try {
      input.discover(now);
    } catch (...) {
      fail_in(job_.graph().nodes[input.role.node]);
    }
    retry_at = std::min(retry_at, input.next_discovery());
  }
  measure_groups();

  PartitionState* lowest = nullptr;
  for (Input& input : inputs_) {
    const Uptime rate_allows = input.rate.ready_at(now);
    for (const auto& partition : input.partitions()) {
      if (partition->exhausted || is_paused(*partition) || partition->being_taken) continue;
      const Uptime due = input.is_dry(*partition, now) ? std::max(partition->retry_at, rate_allows) : rate_allows;
      if (due > now) {
        retry_at = std::min(retry_at, due);
      } else if (lowest == nullptr || partition->head() < lowest->head()) {
        lowest = partition.get();
      }
    }
  }
  return lowest;
}

void Scheduler::measure_groups() {
  std::ranges::fill(groups_, Span{});
  for (Input& input : inputs_) {
    Span& group = groups_[input.role.group];
    group.lowest = std::min(group.lowest, input.progress().frontier.watermark);
    group.highest = std::max(group.highest, input.progress().last_watermark);
  }
}

bool Scheduler::is_paused(PartitionState& partition) {
  const Time lowest = groups_[partition.input->role.group].lowest;
  auto& ahead = partition.chunks_ahead;
  for (; !ahead.empty() && ahead.front().first <= lowest; ahead.pop_front()) {
    partition.records_ahead -= ahead.front().second;
  }
  const bool paused = partition.records_ahead >= job_.plan.sizes.records_ahead;
  partition.shown.paused.set(paused);
  return paused;
}

Uptime Scheduler::share_alarm(std::size_t lane, Uptime now, Uptime retry_at) {
  if (lane != alarm_lane_ && now < alarm_ && alarm_ <= retry_at) return Uptime::max();
  alarm_lane_ = lane;
  alarm_ = retry_at;
  return retry_at;
}

bool Scheduler::taken(Claim& claim, const Taken& result, Partition::Extent extent) {
  PartitionState& partition = *claim.partition;
  Input& input = *partition.input;
  const bool has_records = result.poll == Poll::records;
  const Uptime now = has_records ? Uptime{} : job_.uptime();
  const std::lock_guard lock(mutex_);
  partition.being_taken = false;
  partition.shown.read.set(extent.read);
  partition.shown.total.set(extent.total);
  input.rate.settle(claim.max_records, has_records ? result.records : 0);

  if (has_records) {
    input.note_records(partition);
    for (Input& any : inputs_) any.notice_signals();
    // There may be more where that came from. The lane woken does the same, so as many wake as there is work for.
    if (const auto sleeper = std::ranges::find(out_of_work_, true); sleeper != out_of_work_.end()) {
      *sleeper = false;
      job_.control.workers()[static_cast<std::size_t>(sleeper - out_of_work_.begin())]->wake();
    }
  } else if (result.poll == Poll::ended) {
    partition.exhausted = true;
  } else {
    input.note_dry(partition, result.poll, now, groups_[input.role.group].highest);
  }

  if (has_records || result.watermark) {
    claim.ticket = partition.tickets++;
    return true;
  }
  after_flight(partition);
  return false;
}

std::optional<ChunkStart> Scheduler::admit(std::size_t lane, const Claim& claim, const ChunkSummary& chunk,
                                           bool keep_turn) {
  PartitionState& partition = *claim.partition;
  SavedPartition& record = partition.record;
  Input& input = *partition.input;
  const std::lock_guard lock(mutex_);
  awaiting_turn_[lane] = partition.turn == claim.ticket ? Claim{} : claim;
  if (partition.turn != claim.ticket) return std::nullopt;

  const Time newest = input.rules.by_clock ? input.tick() : chunk.newest;
  const ChunkStart start{partition.head(), input.rules.by_clock ? newest : record.newest};
  record.newest = std::max(record.newest, newest);
  record.next_place += chunk.decoded;
  record.records += chunk.records;
  record.rejected += chunk.rejected;
  partition.shown.records.add(chunk.records);
  partition.shown.rejected.add(chunk.rejected);
  input.raise_watermark(partition, held_back(newest, input.rules.delay));
  input.raise_watermark(partition, chunk.promised_watermark.value_or(minus_infinity));
  if (chunk.records > 0) {
    input.note_change();
    if (!input.role.operators.empty()) {
      partition.chunks_ahead.emplace_back(record.watermark, chunk.records);
      partition.records_ahead += chunk.records;
    }
  }
  if (!keep_turn) finish_turn(partition);
  return start;
}

void Scheduler::pass_turn(const Claim& claim) {
  const std::lock_guard lock(mutex_);
  finish_turn(*claim.partition);
}

void Scheduler::finish_turn(PartitionState& partition) {
  ++partition.turn;
  for (std::size_t lane = 0; partition.in_flight() && lane < awaiting_turn_.size(); ++lane) {
    const Claim& waiting = awaiting_turn_[lane];
    if (waiting.partition == &partition && waiting.ticket == partition.turn) job_.control.workers()[lane]->wake();
  }
  after_flight(partition);
}

void Scheduler::after_flight(PartitionState& partition) {
  --claims_in_flight_;
  partition.input->end_if_drained(partition);
  if (partition.record.ended && all_ended()) end_listener_->wake();
  if (requested_.id != 0 && claims_in_flight_ == 0) make_cut();
}

void Scheduler::read_progress(std::uint64_t epoch, std::vector<Progress>& progress) {
  const std::lock_guard lock(mutex_);
  copy_progress(epoch, progress);
}

void Scheduler::copy_progress(std::uint64_t epoch, std::vector<Progress>& progress) {
  // A lane that has yet to send a barrier must not tell of what other lanes have read beyond it.
  for (Input& input : inputs_)
    progress[input.index] = issued_.id >= epoch ? cut_progress_[input.index] : input.progress();
}

void Scheduler::request_barrier(Barrier barrier) {
  const std::lock_guard lock(mutex_);
  requested_ = barrier;
  if (claims_in_flight_ == 0) make_cut();
}

void Scheduler::make_cut() {
  cut_ = {.inputs = {}, .finished = all_ended(), .version = total_version()};
  cut_progress_.clear();
  for (Input& input : inputs_) {
    cut_progress_.push_back(input.progress());
    try {
      if (job_.plan.checkpointed()) cut_.inputs.push_back(input.save());
    } catch (...) {
      fail_in(job_.graph().nodes[input.role.node]);
    }
  }
  issued_ = std::exchange(requested_, {});
  alarm_ = Uptime::min();
  for (std::size_t lane = 0; lane < job_.lanes(); ++lane) job_.control.workers()[lane]->wake();
}

Cut Scheduler::take_cut() {
  const std::lock_guard lock(mutex_);
  return std::move(cut_);
}

bool Scheduler::all_ended() const { return std::ranges::all_of(inputs_, &Input::ended); }

std::uint64_t Scheduler::total_version() const {
  std::uint64_t total = 0;
  for (const Input& input : inputs_) total += input.version();
  return total;
}

bool Scheduler::ended() {
  const std::lock_guard lock(mutex_);
  return all_ended();
}

std::uint64_t Scheduler::version() {
  const std::lock_guard lock(mutex_);
  return total_version();
}

}  // namespace weir::detail

#include "simulation/simulated_cluster.hpp"

#include "cluster/shard_reader.hpp"
#include "simulation/comparison.hpp"

namespace weir::simulation {

SimulatedCluster::SimulatedCluster(Setup setup, Tables& tables, SimulatedClock& clock, Dice& dice, ClusterTally& tally)
    : setup_(std::move(setup)),
      tables_(tables),
      clock_(clock),
      dice_(dice),
      tally_(tally),
      kafka_(setup_.shards),
      start_(setup_.start ? *setup_.start : detail::Execution(setup_.make_plan()).settle_start()),
      shards_(setup_.shards) {
  kafka_.fences = setup_.fences;
}

SimulatedCluster::~SimulatedCluster() { tally_.interleavings += kafka_.has_interleaved(); }

void SimulatedCluster::step() {
  constexpr std::uint64_t most_steps = 400'000;
  require(broken_.empty(), broken_);
  if (++steps_ == most_steps) require(false, "a livelock: the cluster does not end" + where_shards_stand());
  const auto shard = static_cast<std::uint32_t>(dice_.below(shards_.size()));
  if (shards_[shard].needs_owner && !shards_[shard].is_withheld && dice_.one_in(10)) return start_owner(shard);
  if (step_an_owner()) return;
  detail::Uptime earliest = detail::Uptime::max();
  for (const Owner& owner : owners_) {
    if (owner.executor && !owner.is_dead && owner.frozen_until <= steps_)
      earliest = std::min(earliest, owner.executor->ready_at());
  }
  if (earliest != detail::Uptime::max()) clock_.advance_to(earliest);
}

std::string SimulatedCluster::where_shards_stand() const {
  std::string text;
  for (std::uint32_t shard = 0; shard < setup_.shards; ++shard) {
    const detail::Status figures = status(shard);
    text += fmt::format("\nshard {}: {} records, {} checkpoints and one of {} s under way, {}; watermarks", shard,
                        figures.records_in, figures.checkpoints.completed, figures.checkpoints.running_seconds,
                        figures.finished ? "finished" : "not finished");
    for (const detail::NodeStatus& node : figures.nodes)
      text += fmt::format(" {}", node.watermark.time_since_epoch().count());
  }
  return text;
}

bool SimulatedCluster::step_an_owner() {
  std::erase_if(owners_, [](const Owner& owner) { return owner.is_dead && owner.busy == 0; });
  Owner* chosen = nullptr;
  std::size_t candidates = 0;
  for (Owner& owner : owners_) {
    if (!owner.executor || owner.is_dead || owner.frozen_until > steps_) continue;
    if (is_stopping_) owner.run->execution().request_stop();
    if (owner.executor->ready_at() <= clock_.uptime() && dice_.one_in(++candidates)) chosen = &owner;
  }
  if (chosen == nullptr) return false;
  ++chosen->busy;
  chosen->executor->step();
  if (chosen->executor->done() && chosen->busy == 1 && !chosen->is_dead) end_owner(*chosen);
  --chosen->busy;
  return true;
}

void SimulatedCluster::start_owner(std::uint32_t shard) {
  shards_[shard] = {.lease = kafka_.assign(shard), .needs_owner = false};
  Owner& owner = owners_.emplace_back();
  owner.shard = shard;
  owner.lease = shards_[shard].lease;
  detail::Plan plan = setup_.make_plan();
  for (detail::OutputSpec& output : plan.graph.outputs) {
    output.sink = std::make_shared<ModelTableSink>(tables_[output.name], setup_.fences,
                                                   [this, &owner] { interrupt(owner, false); });
  }
  auto log = kafka_.open_log(shard, owner.lease, [this, &owner](ModelKafka::Moment moment) {
    interrupt(owner, moment == ModelKafka::Moment::after_commit);
  });
  ++owner.busy;
  try {
    owner.run.emplace(std::move(plan), detail::Shard{shard, setup_.shards}, start_, std::move(log),
                      detail::nameless_copies(*scratch_, "."), setup_.log_sizes);
    owner.run->execution().start();
    owner.executor.emplace(owner.run->execution().loops(), clock_, dice_.next());
    if (owner.executor->done()) end_owner(owner);
  } catch (const detail::ShardLost&) {
    owner.is_dead = true;
    if (holds_lease(owner)) revoke(shard);
  } catch (const Error&) {
    if (holds_lease(owner)) throw;
    owner.is_dead = true;
  }
  --owner.busy;
}

void SimulatedCluster::end_owner(Owner& owner) {
  std::optional<detail::Status> status;
  try {
    owner.run->execution().finish();
    owner.run->tidy();
    status = owner.run->execution().status();
  } catch (const Error& error) {
    try {
      owner.run->confirm_owner();
      broken_ = fmt::format("shard {} failed: {}", owner.shard, error.what());
    } catch (const detail::ShardLost&) {
      status.reset();
    }
  }
  owner.is_dead = true;
  if (!holds_lease(owner)) return;
  if (status && (status->finished || is_stopping_)) {
    shards_[owner.shard].ended = std::move(status);
  } else {
    revoke(owner.shard);
  }
}

void SimulatedCluster::revoke(std::uint32_t shard) {
  shards_[shard].lease = kafka_.assign(shard);
  shards_[shard].needs_owner = true;
}

void SimulatedCluster::strike(std::uint32_t shard, Fault fault) {
  const auto owner =
      std::ranges::find_if(owners_, [&](const Owner& one) { return one.shard == shard && holds_lease(one); });
  if (owner == owners_.end() || owner->is_dead || !owner->executor) return;
  if (fault == Fault::lost_answer || dice_.one_in(2)) {
    owner->fault_in_commit = fault;
  } else {
    apply(*owner, fault);
  }
}

void SimulatedCluster::apply(Owner& owner, Fault fault) {
  switch (fault) {
    case Fault::kill:
      ++tally_.kills;
      owner.is_dead = true;
      if (holds_lease(owner)) revoke(owner.shard);
      break;
    case Fault::freeze:
      ++tally_.freezes;
      owner.frozen_until = steps_ + dice_.below(dice_.pick<std::size_t>({30, 300, 1500}));
      if (holds_lease(owner)) revoke(owner.shard);
      break;
    case Fault::move:
      ++tally_.moves;
      owner.run->execution().request_stop();
      break;
    case Fault::stale_fence:
      if (!holds_lease(owner)) break;
      ++tally_.stale_fences;
      kafka_.open_log(owner.shard, 0, {})->fence();
      break;
    case Fault::lost_answer:
      ++tally_.lost_answers;
      throw detail::ShardLost("the answer was lost");
  }
}

void SimulatedCluster::interrupt(Owner& owner, bool has_taken_effect) {
  const bool is_lost_answer = owner.fault_in_commit == Fault::lost_answer;
  if (owner.fault_in_commit && (is_lost_answer ? has_taken_effect : dice_.one_in(3)))
    apply(owner, *std::exchange(owner.fault_in_commit, std::nullopt));
  if (!owner.is_dead && dice_.one_in(8)) step_others(steps_ + dice_.below(40));
  while (!owner.is_dead && steps_ < owner.frozen_until && broken_.empty()) step_others(owner.frozen_until);
  if (owner.is_dead) throw detail::ShardLost("the process has been killed");
}

void SimulatedCluster::step_others(std::uint64_t until) try {
  while (steps_ < until) step();
} catch (const std::exception& error) {
  broken_ = error.what();
}

void SimulatedCluster::withhold(std::uint32_t shard, bool withheld) {
  shards_[shard].is_withheld = withheld;
  for (Owner& owner : owners_) {
    if (withheld && owner.shard == shard) apply(owner, Fault::kill);
  }
}

bool SimulatedCluster::is_done() const {
  require(broken_.empty(), broken_);
  return std::ranges::all_of(owners_, &Owner::is_dead) &&
         std::ranges::all_of(shards_, [](const Shard& shard) { return shard.ended.has_value(); });
}

bool SimulatedCluster::is_finished() const {
  return std::ranges::all_of(shards_, [](const Shard& shard) { return shard.ended && shard.ended->finished; });
}

detail::Status SimulatedCluster::status(std::uint32_t shard) const {
  for (const Owner& owner : owners_) {
    if (owner.shard == shard && owner.executor && !owner.is_dead && holds_lease(owner))
      return owner.run->execution().status();
  }
  return shards_[shard].ended.value_or(detail::Status());
}

void SimulatedCluster::take_savepoint(detail::FileSystem& files, const std::string& target) {
  std::deque<detail::ShardReader> readers;
  std::vector<detail::StoppedShard> stopped;
  stopped.reserve(setup_.shards);
  for (std::uint32_t shard = 0; shard < setup_.shards; ++shard) kafka_.open_log(shard, 0, {})->fence();
  for (std::uint32_t shard = 0; shard < setup_.shards; ++shard)
    stopped.push_back(
        readers.emplace_back(kafka_.open_log(shard, 0, {}), detail::nameless_copies(*scratch_, ".")).as_stopped());
  detail::take_savepoint(stopped, files, target, [] {});
  ++tally_.savepoints;
}

}  // namespace weir::simulation

#include "engine/operator_task.hpp"

#include <algorithm>

#include "exchange/plumbing_steps.hpp"

namespace weir::detail {
namespace {

constexpr Place beyond_every_place{derived_partition, UINT32_MAX, UINT64_MAX};

std::vector<StreamId> output_streams(const Graph& graph, std::size_t node) {
  std::vector<StreamId> streams(graph.nodes[node].stateful->output_count());
  for (std::size_t outlet = 0; outlet < streams.size(); ++outlet) streams[outlet] = {node, outlet};
  return streams;
}

}  // namespace

OperatorTask::OperatorTask(JobContext& job, Wiring& wiring, BarrierReports& reports, std::size_t node, std::size_t lane,
                           std::uint64_t epoch, RestoredLane restored)
    : JobTask(job),
      wiring_(wiring),
      reports_(reports),
      node_index_(node),
      lane_(lane),
      node_(job.graph().nodes[node]),
      metrics_(job.metrics.nodes[node][lane]),
      downstream_(job, wiring, lane, output_streams(job.graph(), node), epoch),
      restored_(std::move(restored)),
      meter_(job, metrics_, [this] { return operator_->size(); }),
      applied_{restored_.watermark, {}},
      last_emitted_(restored_.last_time) {
  if (job.plan.checkpointed()) saver_.emplace(lane, job.lanes());
  metrics_.watermark.set(applied_.watermark);
  for (Step* head : downstream_.heads()) {
    taps_.push_back(std::make_unique<CallbackStep>([this, head](const Batch& batch) {
      Time last = last_emitted_;
      for (std::size_t i = 0; i < batch.size; ++i) last = std::max(last, batch.meta[i].time);
      last_emitted_ = last;
      head->push(batch);
    }));
    tap_pointers_.push_back(taps_.back().get());
  }
}

void OperatorTask::start() {
  for (const auto& edge : wiring_.in_edges[node_index_][lane_]) in_edges_.push_back({edge.get(), {}});
  const Uptime began = job().uptime();
  operator_ = node_.stateful->make_operator(tap_pointers_, downstream_.context(node_index_));
  std::exchange(restored_, {}).load_into(*operator_);
  metrics_.restore_time.set(job().uptime() - began);
  meter_.note_change();
}

Outcome OperatorTask::work() try {
  if (!operator_) start();
  if (ending_) return downstream_.drained() ? Outcome::done : Outcome::blocked;
  const bool ready = downstream_.ready();
  if (!ready || (phase_ == Phase::none && !receive())) {
    wake_by(std::min(meter_.refresh(), downstream_.refresh_meters()));
    return ready ? Outcome::idle : Outcome::blocked;
  }

  const Uptime began = job().uptime();
  // Twice round the in-edges: it outruns its producers, and still lets the worker's other tasks have a turn.
  for (std::size_t left = 2 * in_edges_.size();
       handle_envelope() && envelope_.barrier.id == 0 && --left > 0 && receive();) {
  }
  if (!ending_) {
    const Progress progress = outgoing_progress();
    for (std::size_t outlet = 0; outlet < taps_.size(); ++outlet) downstream_.send(outlet, progress);
  }
  metrics_.busy.add(job().uptime() - began);
  meter_.note_change();
  meter_.refresh();
  return Outcome::worked;
} catch (...) {
  fail_in(node_);
}

bool OperatorTask::receive() {
  for (std::size_t tried = 0; tried < in_edges_.size(); ++tried) {
    if (++current_ == in_edges_.size()) current_ = 0;
    if (in_edges_[current_].aligned) continue;
    if (!in_edges_[current_].edge->receive(envelope_)) {
      metrics_.empty_polls.add(1);
      continue;
    }
    phase_ = Phase::accept;
    metrics_.messages.add(1);
    if (envelope_.parcel == nullptr) metrics_.empty_messages.add(1);
    return true;
  }
  return false;
}

bool OperatorTask::handle_envelope() {
  if (phase_ == Phase::accept) {
    if (Parcel* parcel = envelope_.parcel) {
      Edge& edge = *in_edges_[current_].edge;
      if (!operator_->accept(edge.inlet(), *parcel)) return false;
      edge.give_back(parcel);
    }
    merge_progress();
    phase_ = Phase::advance;
  }
  if (!advance()) return false;
  phase_ = Phase::none;
  if (envelope_.barrier.id != 0) align();
  return true;
}

void OperatorTask::merge_progress() {
  const Stamp before = std::exchange(in_edges_[current_].frontier, envelope_.progress.frontier);
  if (before <= incoming_.frontier) incoming_.frontier = std::ranges::min(in_edges_, {}, &InEdge::frontier).frontier;
  incoming_.last_watermark = std::max(incoming_.last_watermark, envelope_.progress.last_watermark);
  incoming_.last_time = std::max(incoming_.last_time, envelope_.progress.last_time);
}

bool OperatorTask::advance() {
  const auto advance_to = [&](const Stamp& frontier) {
    const Stamp target = std::max(frontier, applied_);
    if (!operator_->advance(target, incoming_.last_time)) return false;
    applied_ = target;
    metrics_.watermark.set(target.watermark);
    return true;
  };
  // The end of the input is always reached from the same watermark, whichever ones were sent on the way.
  const Stamp last_finite{incoming_.last_watermark, beyond_every_place};
  if (incoming_.frontier.watermark == plus_infinity && applied_ < last_finite && !advance_to(last_finite)) return false;
  return advance_to(incoming_.frontier);
}

void OperatorTask::align() {
  in_edges_[current_].aligned = true;
  if (++aligned_count_ == 1) alignment_start_ = job().uptime();
  if (aligned_count_ < in_edges_.size()) return;
  aligned_count_ = 0;
  for (InEdge& in_edge : in_edges_) in_edge.aligned = false;
  pass_barrier(envelope_.barrier);
}

void OperatorTask::pass_barrier(Barrier barrier) {
  const Uptime aligned_at = job().uptime();
  downstream_.send_barrier(std::vector(taps_.size(), outgoing_progress()), barrier);
  LaneReport report{.late = downstream_.late_count(),
                    .node = node_index_,
                    .lane = lane_,
                    .watermark = applied_.watermark,
                    .last_time = last_emitted_,
                    .alignment = aligned_at - alignment_start_};
  if (saver_) {
    saver_->save(*operator_, report);
    metrics_.longest_pause.raise(job().uptime() - aligned_at);
  }
  reports_.hand_in(report);
  ending_ = barrier.last;
  if (ending_) meter_.refresh_now();
}

Progress OperatorTask::outgoing_progress() const {
  // An operator's rows are never stragglers, so nothing waits for a place among them.
  const Duration lag = node_.stateful->lag();
  return {{held_back(applied_.watermark, lag), beyond_every_place},
          held_back(incoming_.last_watermark, lag),
          std::max(incoming_.last_time, last_emitted_)};
}

}  // namespace weir::detail

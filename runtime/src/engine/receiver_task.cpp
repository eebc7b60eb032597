#include "engine/receiver_task.hpp"

#include <algorithm>

#include "checkpoint/lane_loader.hpp"

namespace weir::detail {

ReceiverTask::Inlet::Inlet(JobContext& job, Wiring& wiring, TaskLoop& loop, std::size_t node, std::size_t its_number)
    : operator_name(job.graph().nodes[node].name),
      number(its_number),
      edges(job, wiring, loop, node, number),
      parcels(job.lanes()) {
  edges.fill(parcels);
}

ReceiverTask::ReceiverTask(JobContext& job, Wiring& wiring, BarrierReports& reports, TaskLoop& loop,
                           std::uint64_t epoch, std::function<void()> wake_inputs)
    : JobTask(job),
      shuffle_(*wiring.shuffle),
      link_(*job.plan.cluster->link),
      reports_(reports),
      wake_inputs_(std::move(wake_inputs)),
      inbox_(shuffle_.run_id(), job.plan.shard.count, shuffle_.inbox_at_start()),
      epoch_(epoch) {
  const std::vector<Node>& nodes = job.graph().nodes;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (std::size_t inlet = 0; shuffle_.feeds(nodes[node]) && inlet < nodes[node].parents.size(); ++inlet)
      inlets_.emplace_back(job, wiring, loop, node, inlet);
  }
  link_.listen(shuffle_.inbox_at_start().offset, [&loop] { loop.wake(); });
}

Outcome ReceiverTask::work() {
  if (!drained()) return Outcome::blocked;
  if (ending_) return Outcome::done;
  if (!std::exchange(has_started_, true)) {
    send_progress();
  } else if (in_hand_) {
    // A checkpoint holds whole deliveries, so a barrier waits for this.
    deliver_some();
  } else if (const Barrier barrier = reports_.announced(); barrier.id >= epoch_) {
    pass_barrier(barrier);
  } else if (shuffle_.is_full(epoch_) || job().control.inputs_paused(epoch_)) {
    return Outcome::blocked;
  } else if (const auto message = link_.receive()) {
    in_hand_ = inbox_.add(*message);
  } else {
    return Outcome::idle;
  }
  return Outcome::worked;
}

bool ReceiverTask::drained() {
  bool all = true;
  for (Inlet& inlet : inlets_) all = inlet.edges.drain() && all;
  return all;
}

void ReceiverTask::deliver_some() {
  const Delivery& delivery = in_hand_->delivery;
  if (next_parcels_ < delivery.parcels.size()) return deliver(delivery.parcels[next_parcels_++]);
  shuffle_.note_taken(in_hand_->sender, delivery.progress);
  send_progress();
  wake_inputs_();
  in_hand_.reset();
  next_parcels_ = 0;
}

void ReceiverTask::deliver(const SentParcels& sent) {
  const auto inlet = std::ranges::find_if(
      inlets_, [&](const Inlet& one) { return one.operator_name == sent.operator_name && one.number == sent.inlet; });
  if (inlet == inlets_.end()) ByteReader::malformed();
  for_each_run(sent.segment, [&](std::size_t group, std::string_view entries) {
    // A join sends a record that can match nothing to any shard, and any lane will do for it.
    inlet->parcels[job().plan.lane_of(group).value_or(0)]->load(entries);
  });
  inlet->edges.send(inlet->parcels, inlet->progress, {});
}

void ReceiverTask::send_progress() {
  for (Inlet& inlet : inlets_)
    inlet.edges.send(inlet.parcels, inlet.progress = shuffle_.progress_to(inlet.operator_name), {});
  shuffle_.note_progress_sent();
}

void ReceiverTask::pass_barrier(Barrier barrier) {
  for (Inlet& inlet : inlets_) inlet.edges.send(inlet.parcels, inlet.progress, barrier);
  shuffle_.note_barrier(inbox_.position());
  reports_.hand_in(LaneReport{});
  epoch_ = barrier.id + 1;
  ending_ = barrier.last;
}

}  // namespace weir::detail

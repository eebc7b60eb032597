#include "exchange/out_edges.hpp"

#include "weir/detail/assert.hpp"

namespace weir::detail {

OutEdges::OutEdges(JobContext& job, Wiring& wiring, TaskLoop& producer, std::size_t node, std::size_t inlet)
    : control_(job.control), board_(wiring.progress[node]), sender_number_(board_.add_sender()) {
  for (std::size_t lane = 0; lane < job.lanes(); ++lane) {
    auto edge = std::make_unique<Edge>(*job.graph().nodes[node].stateful, inlet, job.plan.sizes.queue_capacity,
                                       producer, *job.control.workers()[lane]);
    edges_.push_back(edge.get());
    wiring.in_edges[node][lane].push_back(std::move(edge));
  }
}

void OutEdges::fill(std::span<Parcel*> parcels) {
  for (std::size_t lane = 0; lane < edges_.size(); ++lane) parcels[lane] = edges_[lane]->empty_parcel();
}

void OutEdges::send(std::span<Parcel*> parcels, const Progress& progress, Barrier barrier) {
  assert_that(progress.frontier.watermark >= progress_.frontier.watermark, "a watermark never falls");
  progress_ = progress;
  for (std::size_t lane = 0; lane < edges_.size(); ++lane) {
    Parcel* full = parcels[lane]->empty() ? nullptr : std::exchange(parcels[lane], edges_[lane]->empty_parcel());
    if (full == nullptr && barrier.id == 0) continue;
    held_back_ = !edges_[lane]->send({full, progress, barrier}) || held_back_;
  }
  post_progress();
}

bool OutEdges::drain() {
  if (!std::exchange(held_back_, false)) return true;
  for (Edge* edge : edges_) held_back_ = !edge->drain() || held_back_;
  post_progress();
  return !held_back_;
}

void OutEdges::post_progress() {
  if (!held_back_ && posted_ != progress_) board_.post(sender_number_, posted_ = progress_, control_.workers());
}

}  // namespace weir::detail

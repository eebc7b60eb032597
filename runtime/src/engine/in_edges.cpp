#include "engine/in_edges.hpp"

#include "weir/detail/assert.hpp"

namespace weir::detail {

InEdges::InEdges(const std::vector<std::unique_ptr<Edge>>& edges, const ProgressBoard& board, NodeMetrics& metrics)
    : board_(board), metrics_(metrics), current_(edges.size()) {
  for (const auto& edge : edges) edges_.push_back({.edge = edge.get()});
}

bool InEdges::receive() {
  if (continue_round()) return true;
  // The board is read first, so all that was sent before its progress is among the envelopes counted here.
  posted_ = board_.read();
  if (aligning() || posted_->frontier <= progress_.frontier) posted_.reset();
  for (InEdge& edge : edges_) edge.left_in_round = edge.aligned ? 0 : edge.edge->available();
  current_ = 0;
  return continue_round();
}

bool InEdges::continue_round() {
  while (current_ < edges_.size() && edges_[current_].left_in_round == 0) ++current_;
  if (current_ == edges_.size()) {
    envelope_ = {nullptr, posted_.value_or(Progress{}), {}};
    return std::exchange(posted_, std::nullopt).has_value();
  }
  InEdge& from = edges_[current_];
  --from.left_in_round;
  const bool received = from.edge->receive(envelope_);
  assert_that(received, "an envelope that was counted is still in its queue");
  metrics_.messages.add(1);
  if (envelope_.barrier.id != 0) {
    // What was posted may lie beyond the barrier.
    posted_.reset();
    from.left_in_round = 0;
  }
  return true;
}

void InEdges::finish_parcel() {
  if (envelope_.parcel != nullptr) edges_[current_].edge->give_back(std::exchange(envelope_.parcel, nullptr));
  const bool has_barrier = envelope_.barrier.id != 0;
  if (!has_barrier && current_ < edges_.size()) return;
  Stamp frontier = envelope_.progress.frontier;
  progress_.take_highest_times(envelope_.progress);
  if (has_barrier) {
    frontier = lowest_at_barrier_ = aligning() ? std::min(lowest_at_barrier_, frontier) : frontier;
    if (aligned_count_ + 1 < edges_.size()) return;
  }
  progress_.frontier = std::max(progress_.frontier, frontier);
}

bool InEdges::align() {
  edges_[current_].aligned = true;
  if (++aligned_count_ < edges_.size()) return false;
  aligned_count_ = 0;
  for (InEdge& edge : edges_) edge.aligned = false;
  return true;
}

}  // namespace weir::detail

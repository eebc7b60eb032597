#include "engine/in_edges.hpp"

#include <algorithm>
#include <utility>

namespace weir::detail {

InEdges::InEdges(const std::vector<std::unique_ptr<Edge>>& edges, NodeMetrics& metrics) : metrics_(metrics) {
  for (const auto& edge : edges) edges_.push_back({edge.get(), {}});
}

bool InEdges::receive() {
  for (std::size_t tried = 0; tried < edges_.size(); ++tried) {
    if (++current_ == edges_.size()) current_ = 0;
    if (edges_[current_].aligned) continue;
    if (!edges_[current_].edge->receive(envelope_)) {
      metrics_.empty_polls.add(1);
      continue;
    }
    metrics_.messages.add(1);
    if (envelope_.parcel == nullptr) metrics_.empty_messages.add(1);
    return true;
  }
  return false;
}

void InEdges::finish_parcel() {
  InEdge& from = edges_[current_];
  if (envelope_.parcel != nullptr) from.edge->give_back(std::exchange(envelope_.parcel, nullptr));
  const Stamp before = std::exchange(from.frontier, envelope_.progress.frontier);
  if (before <= progress_.frontier) progress_.frontier = std::ranges::min(edges_, {}, &InEdge::frontier).frontier;
  progress_.last_watermark = std::max(progress_.last_watermark, envelope_.progress.last_watermark);
  progress_.last_time = std::max(progress_.last_time, envelope_.progress.last_time);
}

bool InEdges::align() {
  edges_[current_].aligned = true;
  if (++aligned_count_ < edges_.size()) return false;
  aligned_count_ = 0;
  for (InEdge& edge : edges_) edge.aligned = false;
  return true;
}

}  // namespace weir::detail

#include "weir/internal/edge.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

// Besides those queued: one being filled, one being read, and those held back by a step and a barrier after it.
constexpr std::size_t parcels_outside_queue = 8;

}  // namespace

Edge::Edge(const OperatorFactory& factory, std::size_t inlet, std::size_t capacity, TaskLoop& producer,
           TaskLoop& consumer)
    : factory_(factory),
      inlet_(inlet),
      capacity_(capacity),
      producer_(producer),
      consumer_(consumer),
      envelopes_(capacity),
      returned_(capacity + parcels_outside_queue) {}

Parcel* Edge::empty_parcel() {
  Parcel* parcel = nullptr;
  if (returned_.pop(parcel)) {
    parcel->clear();  // Here, so that what the records own is freed by the thread that allocated it.
    return parcel;
  }
  parcel_count_.add(1);
  return parcels_.emplace_back(factory_.make_parcel(inlet_)).get();
}

bool Edge::try_push(const Envelope& envelope) {
  if (!envelopes_.push(envelope)) return false;
  sent_.add(1);
  consumer_.wake();
  return true;
}

bool Edge::send(const Envelope& envelope) {
  if (held_back_.empty() && try_push(envelope)) return true;
  held_back_.push_back(envelope);
  return false;
}

bool Edge::drain() {
  for (; !held_back_.empty(); held_back_.pop_front()) {
    if (try_push(held_back_.front())) continue;
    // Ask for a wake-up, then look again: the consumer may have made room in between.
    producer_waits_.exchange(true);
    if (!try_push(held_back_.front())) return false;
  }
  return true;
}

bool Edge::receive(Envelope& envelope) {
  if (!envelopes_.pop(envelope)) return false;
  received_.add(1);
  if (producer_waits_.exchange(false)) producer_.wake();
  return true;
}

void Edge::give_back(Parcel* parcel) { returned_.push(parcel); }

std::uint64_t Edge::queued() const {
  const std::uint64_t received = received_.get();
  return std::min<std::uint64_t>(std::max(sent_.get(), received) - received, capacity_);
}

}  // namespace weir::detail

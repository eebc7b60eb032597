// The bounded queue from one sender to one lane of an operator.
#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <deque>
#include <memory>
#include <vector>

#include "weir/detail/stage.hpp"
#include "weir/internal/metric.hpp"
#include "weir/internal/progress.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// The parcel comes before the barrier. `progress` is that at the barrier; between barriers it goes by `ProgressBoard`.
struct Envelope {
  Parcel* parcel = nullptr;
  Progress progress;
  Barrier barrier;
};

/// Owns the parcels that travel on it, which return through a second queue to be filled again.
class Edge {
 public:
  Edge(const OperatorFactory& factory, std::size_t inlet, std::size_t capacity, TaskLoop& producer, TaskLoop& consumer);

  // The producer's side.
  Parcel* empty_parcel();
  /// Never waits. It returns false if the envelope is held back, and the producer then takes no input until `drain`
  /// succeeds.
  bool send(const Envelope& envelope);
  /// Whether nothing is held back. If something is, the producer is woken when there is room.
  bool drain();

  // The consumer's side.
  [[nodiscard]] std::size_t inlet() const { return inlet_; }
  [[nodiscard]] std::size_t available() const { return envelopes_.read_available(); }
  bool receive(Envelope& envelope);
  void give_back(Parcel* parcel);

  // Any thread.
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t queued() const;
  [[nodiscard]] std::uint64_t parcels() const { return parcel_count_.get(); }

 private:
  bool try_push(const Envelope& envelope);

  const OperatorFactory& factory_;
  std::size_t inlet_;
  std::size_t capacity_;
  TaskLoop& producer_;
  TaskLoop& consumer_;

  alignas(64) boost::lockfree::spsc_queue<Envelope> envelopes_;
  alignas(64) boost::lockfree::spsc_queue<Parcel*> returned_;
  alignas(64) std::atomic<bool> producer_waits_ = false;
  Count received_;
  alignas(64) std::deque<Envelope> held_back_;
  std::vector<std::unique_ptr<Parcel>> parcels_;
  Count sent_;
  Count parcel_count_;
};

}  // namespace weir::detail

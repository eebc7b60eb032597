// The edges from one producer to each lane of an operator, with the producer's place on the operator's board.
#pragma once

#include <span>
#include <vector>

#include "exchange/wiring.hpp"
#include "job/job_context.hpp"

namespace weir::detail {

/// Belongs to the producer. Making one adds its edges to the wiring.
class OutEdges {
 public:
  OutEdges(JobContext& job, Wiring& wiring, TaskLoop& producer, std::size_t node, std::size_t inlet);

  /// Gives each lane its first empty parcel.
  void fill(std::span<Parcel*> parcels);
  /// Sends the parcels that are not empty, leaving empty ones in their place, and then the progress and any barrier.
  void send(std::span<Parcel*> parcels, const Progress& progress, Barrier barrier);
  /// Whether nothing is held back. If something is, the producer is woken when there is room.
  bool drain();

 private:
  void post_progress();

  const JobControl& control_;
  ProgressBoard& board_;
  std::size_t sender_number_;
  std::vector<Edge*> edges_;
  Progress progress_;
  Progress posted_;
  bool held_back_ = false;
};

}  // namespace weir::detail

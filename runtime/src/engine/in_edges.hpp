// The edges that lead to one lane of an operator, read as one stream with their barriers aligned. They are read in
// rounds: all that the edges hold, and then the progress that had been posted before that.
#pragma once

#include <memory>
#include <vector>

#include "exchange/progress_board.hpp"
#include "job/metrics.hpp"
#include "weir/internal/edge.hpp"

namespace weir::detail {

/// Belongs to the lane, and holds one envelope at a time.
class InEdges {
 public:
  InEdges(const std::vector<std::unique_ptr<Edge>>& edges, const ProgressBoard& board, NodeMetrics& metrics);

  [[nodiscard]] std::size_t size() const { return edges_.size(); }
  /// Takes the next envelope, which at the end of a round has only progress. Returns whether there was one.
  bool receive();
  /// Those of the envelope in hand. The parcel may be null.
  [[nodiscard]] Parcel* parcel() const { return envelope_.parcel; }
  [[nodiscard]] std::size_t inlet() const { return edges_[current_].edge->inlet(); }
  [[nodiscard]] Barrier barrier() const { return envelope_.barrier; }

  /// Once the parcel has been accepted: gives it back, and takes in the envelope's progress.
  void finish_parcel();
  /// For an envelope with a barrier: stops reading its edge. Returns true, and reads them all again, once every edge
  /// has brought that barrier.
  bool align();
  [[nodiscard]] bool aligning() const { return aligned_count_ > 0; }

  /// The lowest frontier among the edges, and the highest of their other two figures.
  [[nodiscard]] const Progress& progress() const { return progress_; }

 private:
  struct InEdge {
    Edge* edge = nullptr;
    std::size_t left_in_round = 0;
    /// Its barrier has come, so it is not read until the others' have.
    bool aligned = false;
  };

  bool continue_round();

  const ProgressBoard& board_;
  NodeMetrics& metrics_;
  std::vector<InEdge> edges_;
  /// The number of edges once the round has read them all.
  std::size_t current_;
  /// What the round ends with, if that is news.
  std::optional<Progress> posted_;
  Stamp lowest_at_barrier_;
  Envelope envelope_;
  Progress progress_;
  std::size_t aligned_count_ = 0;
};

}  // namespace weir::detail

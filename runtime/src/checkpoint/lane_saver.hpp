// Saves one lane of one operator, a piece at a time, while the operator goes on.
#pragma once

#include <atomic>

#include "checkpoint/barrier_reports.hpp"
#include "job/job_context.hpp"

namespace weir::detail {

/// Belongs to the lane. Make it before the operator.
class LaneSaver {
 public:
  LaneSaver(JobContext& job, BarrierReports& reports, std::size_t node, std::size_t lane, OperatorState& state);

  /// At a barrier. Chooses between an increment and a fresh start of the lane's chain.
  void begin(LaneReport report);
  [[nodiscard]] bool saving() const { return report_.has_value(); }
  /// Whether the store has kept up. If not, the lane must change no state, and is woken when it may.
  bool has_room();
  /// Writes one piece, and after the last hands in the report.
  void save_some();

 private:
  class Writer final : public StateWriter {
   public:
    Writer(LaneSaver& saver, StatePart::Lifetime lifetime)
        : StateWriter(saver.piece_bytes_), saver_(saver), lifetime_(lifetime) {}

   private:
    void take(Piece piece) override { saver_.send(lifetime_, std::move(piece)); }

    LaneSaver& saver_;
    StatePart::Lifetime lifetime_;
  };

  [[nodiscard]] bool should_start_again() const;
  void send(StatePart::Lifetime lifetime, StateWriter::Piece piece);
  /// Pieces are part of the state until they are written.
  void count_unwritten();

  BarrierReports& reports_;
  TaskLoop& worker_;
  OperatorState& state_;
  std::size_t node_;
  std::size_t lane_;
  std::size_t piece_bytes_;
  Writer lasting_;
  Writer transient_;
  /// Of the checkpoint being written.
  std::optional<LaneReport> report_;
  std::atomic<std::size_t> unwritten_bytes_ = 0;
  std::size_t counted_bytes_ = 0;

  /// The lane's chain: how many entries came before it, its checkpoints, the bytes of the first and those of the rest.
  std::uint64_t entries_before_chain_ = 0;
  std::size_t chain_length_ = 0;
  std::size_t base_bytes_ = 0;
  std::size_t increment_bytes_ = 0;
  bool chain_grew_ = false;
};

}  // namespace weir::detail

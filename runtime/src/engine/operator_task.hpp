// One lane of a stateful operator: merges its edges' progress reports, aligns their barriers, and drives the operator.
#pragma once

#include <optional>

#include "checkpoint/lane_state.hpp"
#include "exchange/downstream.hpp"
#include "exchange/state_meter.hpp"
#include "job/job_task.hpp"

namespace weir::detail {

class OperatorTask final : public JobTask {
 public:
  OperatorTask(JobContext& job, Wiring& wiring, BarrierReports& reports, std::size_t node, std::size_t lane,
               std::uint64_t epoch, RestoredLane restored);

 private:
  struct InEdge {
    Edge* edge = nullptr;
    Stamp frontier;
    /// Its barrier has come, so it is not read until the others' have.
    bool aligned = false;
  };
  /// What is left to do for the message in hand.
  enum class Phase : std::uint8_t { none, accept, advance };

  Outcome work() override;
  void start();
  bool receive();
  /// Whether the message is finished.
  bool handle_envelope();
  void merge_progress();
  bool advance();
  void align();
  void pass_barrier(Barrier barrier);
  [[nodiscard]] Progress outgoing_progress() const;

  Wiring& wiring_;
  BarrierReports& reports_;
  std::size_t node_index_;
  std::size_t lane_;
  const Node& node_;
  NodeMetrics& metrics_;
  Downstream downstream_;
  /// The operator's outputs, which note the highest event time that it emits.
  std::vector<std::unique_ptr<Step>> taps_;
  std::vector<Step*> tap_pointers_;
  /// Made by the first step, so that its memory is first touched by the worker that uses it.
  std::unique_ptr<Operator> operator_;
  RestoredLane restored_;
  StateMeter meter_;
  std::optional<LaneSaver> saver_;

  std::vector<InEdge> in_edges_;
  std::size_t current_ = 0;
  Envelope envelope_;
  Phase phase_ = Phase::none;
  /// The lowest frontier among the in-edges, and the highest of their other two metrics.
  Progress incoming_;
  /// How far the operator has been advanced.
  Stamp applied_;
  Time last_emitted_ = minus_infinity;
  std::size_t aligned_count_ = 0;
  Uptime alignment_start_{};
  bool ending_ = false;
};

}  // namespace weir::detail

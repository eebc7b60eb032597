// Takes the other shards' deliveries to the lanes. To an operator it is one more sender, whose progress is the lowest
// of theirs.
#pragma once

#include <deque>
#include <functional>

#include "checkpoint/barrier_reports.hpp"
#include "exchange/out_edges.hpp"
#include "job/job_task.hpp"

namespace weir::detail {

class ReceiverTask final : public JobTask {
 public:
  /// `loop` runs it. `wake_inputs` is called when the other shards have moved on.
  ReceiverTask(JobContext& job, Wiring& wiring, BarrierReports& reports, TaskLoop& loop, std::uint64_t epoch,
               std::function<void()> wake_inputs);
  ~ReceiverTask() override { link_.stop_listening(); }

 private:
  /// One inlet of one operator.
  struct Inlet {
    Inlet(JobContext& job, Wiring& wiring, TaskLoop& loop, std::size_t node, std::size_t its_number);

    const std::string& operator_name;
    std::size_t number;
    OutEdges edges;
    /// By lane.
    std::vector<Parcel*> parcels;
    Progress progress;
  };

  Outcome work() override;
  bool drained();
  /// Sends on the next of the parcels in hand, and after the last their progress.
  void deliver_some();
  void deliver(const SentParcels& sent);
  void send_progress();
  void pass_barrier(Barrier barrier);

  Shuffle& shuffle_;
  ShardLink& link_;
  BarrierReports& reports_;
  std::function<void()> wake_inputs_;
  std::deque<Inlet> inlets_;
  Inbox inbox_;
  std::optional<Inbox::Arrival> in_hand_;
  std::size_t next_parcels_ = 0;
  std::uint64_t epoch_;
  bool has_started_ = false;
  bool ending_ = false;
};

}  // namespace weir::detail

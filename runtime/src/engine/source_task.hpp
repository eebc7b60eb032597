// One worker's share of reading the inputs, with the steps that follow them.
#pragma once

#include <deque>

#include "checkpoint/barrier_reports.hpp"
#include "exchange/downstream.hpp"
#include "job/job_task.hpp"
#include "reading/chunk_reader.hpp"

namespace weir::detail {

class SourceTask final : public JobTask {
 public:
  SourceTask(JobContext& job, Wiring& wiring, Scheduler& scheduler, BarrierReports& reports, std::size_t lane,
             std::uint64_t epoch);

 private:
  Outcome work() override;
  Outcome read(Claim claim);
  /// Pushes the chunk in hand, if it is its turn.
  Outcome push_chunk();
  Outcome rest(Uptime retry_at);
  void report_bad_records(const Input& input, ChunkReader& reader, const ChunkStart& start);
  void send_progress();
  void wake_other_lanes();
  NodeMetrics& metrics(const Input& input);

  Wiring& wiring_;
  Scheduler& scheduler_;
  BarrierReports& reports_;
  std::size_t lane_;
  Downstream downstream_;
  std::deque<ChunkReader> readers_;
  /// The chunk that is decoded and not yet pushed, if `claim_.partition` is set.
  Claim claim_;
  ChunkSummary chunk_;
  std::vector<Progress> progress_;
  std::vector<Stamp> sent_;
  /// This lane's own reading may have moved progress, which the others must be woken to pass on.
  bool may_have_news_ = false;
  Uptime progress_sent_at_ = Uptime::min();
  bool has_alarm_to_post_ = false;
  bool ending_ = false;
};

}  // namespace weir::detail

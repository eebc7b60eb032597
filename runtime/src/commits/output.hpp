// One output of a running job: its sink, the rows on their way to it, and its figures.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commits/output_watermark.hpp"
#include "commits/recent_rows.hpp"
#include "commits/row_buffers.hpp"
#include "job/metrics.hpp"
#include "weir/detail/graph.hpp"
#include "weir/detail/sink.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Thread-safe, apart from the calls that name their thread.
class Output {
 public:
  /// One lane's way into the output, for that lane's thread. It may be copied.
  class Writer {
   public:
    Writer(Output& output, std::size_t lane) : output_(&output), lane_(lane) {}

    /// `epoch` is the id of the barrier that the caller has yet to pass.
    void write(std::uint64_t epoch, const Rows& rows);
    /// For rows that lanes write in turn: what this lane writes next follows the turns that have ended.
    void begin_turn() { output_->buffers_.begin_turn(lane_); }
    /// If so, the lane should take no more input. It is woken when there is room.
    [[nodiscard]] bool full(std::uint64_t epoch) const { return output_->buffers_.full(epoch); }

   private:
    void append(std::uint64_t epoch, const Rows& rows);

    Output* output_;
    std::size_t lane_;
  };

  Output(const OutputSpec& spec, const Plan& plan);

  [[nodiscard]] const OutputSpec& spec() const { return spec_; }
  [[nodiscard]] const std::string& name() const { return spec_.name; }
  [[nodiscard]] Sink* sink() const { return spec_.sink.get(); }
  [[nodiscard]] const std::optional<TimeSpan>& only_span() const { return only_span_; }
  /// Whether anything looks at the rows.
  [[nodiscard]] bool wanted() const { return sink() != nullptr || recent_.has_value(); }
  RowBuffers& buffers() { return buffers_; }
  /// Null unless the sink asks for it.
  OutputWatermark* watermark() { return watermark_ ? &*watermark_ : nullptr; }

  /// By the committer. Times the commit, counts it, and names the output in a failure.
  void commit(Pending& pending, std::uint64_t rows);
  /// Runs another call on the sink, naming the output in a failure.
  void with_sink(const std::function<void(Sink&)>& call) const;
  void count_failure() { failures_.fetch_add(1, std::memory_order_relaxed); }
  /// Before the job runs: see `OutputStatus::rows_inherited`.
  void inherit_rows(std::uint64_t rows) { inherited_.set(rows); }
  /// By the coordinator.
  void show_backlog(std::uint64_t bytes, bool full);

  [[nodiscard]] OutputStatus status() const;
  [[nodiscard]] LatestRows recent_rows() const;

 private:
  struct alignas(64) LaneRows {
    Count count;
  };

  const OutputSpec& spec_;
  const Clock& clock_;
  std::optional<TimeSpan> only_span_;
  std::vector<LaneRows> rows_;
  std::optional<RecentRows> recent_;
  RowBuffers buffers_;
  std::optional<OutputWatermark> watermark_;

  std::atomic<std::uint64_t> failures_ = 0;
  Count committed_;
  Count inherited_;
  Count backlog_bytes_;
  Metric<bool> backlog_full_;
  Metric<Uptime> busy_;
  /// Both are `Uptime::max()` between calls on the sink.
  Metric<Uptime> committing_since_{Uptime::max()};
  mutable Metric<Uptime> waiting_since_{Uptime::max()};
};

/// In the order of `Graph::outputs`.
using Outputs = std::deque<Output>;

Outputs make_outputs(const Plan& plan);

}  // namespace weir::detail

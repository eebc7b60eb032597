// Holds an output's encoded rows between the workers that make them and the thread that commits them.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "job/metrics.hpp"
#include "weir/detail/graph.hpp"
#include "weir/detail/sink.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Each block holds whole encoded batches.
struct EncodedRows {
  std::vector<std::string> blocks;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// Thread-safe. Rows are kept by epoch, the id of the checkpoint that will cover them, so an output needs no
/// alignment: at most two epochs are open at once. Without checkpoints there is one.
class Output {
 public:
  struct Options {
    std::size_t byte_limit = 0;
    bool checkpointed = false;
    bool keep_recent_rows = false;
    std::optional<TimeSpan> only_span;
  };

  Output(const OutputSpec& spec, Options options, const Clock& clock);

  /// `reader` takes the rows, and `writers` are woken when it has made room. Call before any rows are written.
  void connect(TaskLoop& reader, std::span<TaskLoop* const> writers);

  [[nodiscard]] const std::string& name() const { return spec_.name; }
  [[nodiscard]] Sink* sink() const { return spec_.sink.get(); }
  [[nodiscard]] const std::optional<TimeSpan>& only_span() const { return options_.only_span; }
  /// Whether anything looks at the rows.
  [[nodiscard]] bool wanted() const { return sink() != nullptr || options_.keep_recent_rows; }

  /// `scratch` is the caller's own buffer.
  void write(std::uint64_t epoch, const Rows& rows, std::string& scratch);
  [[nodiscard]] std::uint64_t held_bytes(std::uint64_t epoch) const { return held_bytes_[slot(epoch)].load(); }
  [[nodiscard]] bool full(std::uint64_t epoch) const { return held_bytes(epoch) >= options_.byte_limit; }
  [[nodiscard]] bool half_full(std::uint64_t epoch) const { return 2 * held_bytes(epoch) >= options_.byte_limit; }
  EncodedRows take(std::uint64_t epoch);

  /// By the reader. Times the commit, counts it, and names the output in a failure.
  void commit(Pending& pending, std::uint64_t rows);
  /// Runs another call on the sink, naming the output in a failure.
  void with_sink(const std::function<void(Sink&)>& call) const;
  void count_failure() { failures_.fetch_add(1, std::memory_order_relaxed); }

  [[nodiscard]] OutputStatus status() const;
  [[nodiscard]] std::vector<std::string> recent_rows() const;

 private:
  [[nodiscard]] std::size_t slot(std::uint64_t epoch) const { return options_.checkpointed ? epoch % 2 : 0; }
  void append(std::uint64_t epoch, const Rows& rows, std::string& scratch);
  void remember(const Rows& rows);

  const OutputSpec& spec_;
  Options options_;
  const Clock& clock_;
  TaskLoop* reader_ = nullptr;
  std::vector<TaskLoop*> writers_;

  std::mutex mutex_;
  std::array<EncodedRows, 2> epochs_;
  std::array<std::atomic<std::uint64_t>, 2> held_bytes_{};

  std::atomic<std::uint64_t> rows_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
  Count committed_;
  Metric<Uptime> busy_;
  Metric<Uptime> committing_since_{Uptime::max()};

  /// Workers only ever try this lock.
  mutable std::mutex recent_mutex_;
  std::deque<std::string> recent_;
  Uptime recent_period_start_{};
  std::size_t recent_in_period_ = 0;
};

/// In the order of `Graph::outputs`.
using Outputs = std::deque<Output>;

Outputs make_outputs(const Plan& plan);

}  // namespace weir::detail

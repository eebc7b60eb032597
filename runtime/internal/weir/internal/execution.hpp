// One run of a job, from its start or its checkpoint to its end, a stop or a failure.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/detail/graph.hpp"
#include "weir/detail/sink.hpp"
#include "weir/detail/source.hpp"
#include "weir/internal/file_system.hpp"
#include "weir/internal/status.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// Builds a job. Throws UsageError for an exception in the job's code, and for an unknown or missing parameter.
Graph build_graph(const JobDefinition& job, Settings arguments);

/// For `weir explain`: as much of the graph as can be built though required parameters are missing.
Graph sketch_graph(const JobDefinition& job, Settings arguments);

/// The options of an input that the runtime applies itself. Each is unset unless the user gave it; `off` is
/// `Duration::max()`.
struct InputTuning {
  std::optional<Duration> delay;
  std::optional<Duration> idle;
  std::optional<Duration> max_future;
  std::optional<bool> skip_bad_records;
  std::optional<double> rate;
};

/// Tests shrink these; 0 picks what suits the number of workers.
struct Sizes {
  /// Records taken from a partition at a time.
  std::size_t chunk_records = 0;
  /// Messages in each queue.
  std::size_t queue_capacity = 0;
  /// Records that a partition may send beyond the lowest before it is paused.
  std::size_t records_ahead = 0;
  /// Bytes that an output holds in memory.
  std::size_t output_bytes = 0;
};

struct Plan {
  /// Every input has its `source`. An output with no `sink` drops its rows.
  Graph graph;
  /// One for each input, or empty.
  std::vector<InputTuning> tuning;
  /// `--name`; empty for the job's own.
  std::string name;
  /// 0 for every usable core.
  unsigned workers = 0;
  bool pin_workers = false;
  std::string checkpoint_dir;
  Duration checkpoint_every = std::chrono::seconds{1};
  /// Operators whose saved state is thrown away on purpose.
  std::vector<std::string> drop_state;
  bool recount = false;
  std::optional<TimeSpan> replace;
  Shard shard;
  /// Bytes of operators' state; 0 for no limit.
  std::uint64_t memory_limit = 0;
  /// Keep each output's latest rows for `recent_rows`.
  bool keep_recent_rows = false;
  Sizes sizes;
  /// Called from any thread. By default warnings go to standard error.
  std::function<void(const std::string&)> warn;
  FileSystem* files = &system_files();
  const Clock* clock = &system_clock();
};

class Execution {
 public:
  /// Touches nothing outside the process. Throws UsageError for a plan that cannot work.
  explicit Execution(Plan plan);
  ~Execution();

  /// `--check`: all that `start` tries, changing nothing. Use it instead of `start`.
  void check();

  /// Locks the directory, restores, opens the inputs, checks every output and only then opens them.
  void start();

  /// After `start`: runs on threads until the job ends or is stopped, and throws what made it fail.
  void run();

  /// For a caller that steps the tasks itself: they exist after `start`, and `finish` follows once all are done.
  [[nodiscard]] std::span<TaskLoop* const> loops() const;
  void finish();

  /// The rest may be called from any thread at any time, and take no lock that a worker waits for.
  /// Takes a last checkpoint if there is a directory, leaves open windows open, and lets `run` return.
  void request_stop();
  [[nodiscard]] const Graph& graph() const;
  /// Before `start` has returned, it has names but no figures.
  [[nodiscard]] Status status() const;
  /// Up to 500 of an output's latest rows, oldest first, each a JSON object. A sample when rows come very fast.
  [[nodiscard]] std::vector<std::string> recent_rows(std::size_t output) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// What `weir inspect` shows.
struct CheckpointReport {
  struct Input {
    std::string name;
    struct Partition {
      std::string name;
      std::uint64_t records = 0;
      Time watermark;
    };
    std::vector<Partition> partitions;
  };
  struct Operator {
    std::string name;
    Settings settings;
    Time watermark;
    std::uint64_t keys = 0;
    std::uint64_t bytes = 0;
  };
  struct Output {
    std::string name;
    std::uint64_t rows_committed = 0;
    std::uint64_t rows_pending = 0;
  };
  std::string job;
  std::uint64_t id = 0;
  Time taken_at;
  unsigned workers = 0;
  bool finished = false;
  std::uint64_t bytes_on_disk = 0;
  std::vector<Input> inputs;
  std::vector<Operator> operators;
  std::vector<Output> outputs;
};

/// Reads and checks every byte of the checkpoint. Throws Error if there is none or it is not sound.
CheckpointReport inspect_checkpoint(FileSystem& files, const std::string& directory);

}  // namespace weir::detail

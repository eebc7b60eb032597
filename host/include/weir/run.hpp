// Runs a job in the caller's process, as `weir run` does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/graph.hpp"
#include "weir/time.hpp"

namespace prometheus {
class Collectable;
}

namespace weir {

namespace detail {
class MonitoredRun;
}

/// Shows a run to the program that embeds it: give its address as `RunOptions::monitor`. Any thread may call it at any
/// time. It shows one run at a time, and keeps the last figures of each until the next begins.
class RunMonitor {
 public:
  RunMonitor();
  RunMonitor(const RunMonitor&) = delete;
  RunMonitor& operator=(const RunMonitor&) = delete;

  /// The job's metrics, without the process's, for `prometheus::Exposer::RegisterCollectable`. It is the same object
  /// for every run, has no samples before the first, and may outlive this monitor.
  [[nodiscard]] std::shared_ptr<prometheus::Collectable> collectable() const;
  /// The job's own counter or gauge, by the name that the job gave it. None if it has no such one.
  [[nodiscard]] std::optional<double> value(std::string_view name) const;
  /// Where `RunOptions::listen` is being served, such as `http://127.0.0.1:9464/`. Empty when it is not.
  [[nodiscard]] std::string url() const;

 private:
  friend class detail::MonitoredRun;
  std::shared_ptr<detail::MonitoredRun> run_;
};

/// Each member is the flag of `weir run` with the same name, and takes the same text.
struct RunOptions {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  /// (name, where), for lookup tables too.
  Pairs inputs{};
  Pairs outputs{};
  std::string output_dir{};
  /// (name, value)
  Pairs params{};
  /// ("PORT.OPTION", value)
  Pairs settings{};
  /// 0 for every core that the process may use.
  unsigned workers = 0;
  bool pin_workers = false;
  std::string checkpoint_dir{};
  Duration checkpoint_every = std::chrono::seconds{1};
  std::vector<std::string> drop_state{};
  std::string name{};
  bool recount = false;
  /// "FROM..TO"
  std::string replace{};
  /// "I/N"
  std::string shard{};
  /// In bytes; 0 for none.
  std::uint64_t memory_limit = 0;
  /// Stops the job as SIGTERM stops the program.
  std::stop_token stop{};
  /// "HOST:PORT" or "PORT"
  std::string listen{};
  /// Must outlive the run.
  RunMonitor* monitor = nullptr;
  /// A savepoint's folder.
  std::string from{};
  /// (old, new)
  Pairs rename_state{};
  /// (stream, where)
  Pairs taps{};
  bool reject_exceptions = false;
  /// "kafka://HOST:PORT[,HOST:PORT]". The job's function is then called again for each shard that the process runs.
  std::string cluster{};
  /// 0 for the default, which is 1.
  unsigned shards = 0;
};

/// Record counts cover the job's whole life, across restarts.
struct Summary {
  std::uint64_t records_in = 0;
  std::uint64_t records_late = 0;
  std::uint64_t records_rejected = 0;
  std::uint64_t checkpoints_completed = 0;
  double seconds = 0;
  /// The inputs ended, as opposed to the job being stopped.
  bool finished = false;
};

/// Returns when the job ends or is stopped, and throws `weir::Error` if it fails. The job runs on threads of its
/// own; several may run at once. Unlike the program, it drops the rows of every output that is left unbound.
/// `job` comes from `WEIR_JOB` or `weir::define_job`.
Summary run(const detail::JobDefinition& job, const RunOptions& options = {});

}  // namespace weir

// The one sequence that starts and runs a job, for the program, for `weir::run` and for the benchmarks.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>

#include "weir/internal/assets.hpp"
#include "weir/internal/execution.hpp"
#include "weir/run.hpp"

namespace weir::detail {

/// What surrounds a run. Its functions are called on the thread that calls `run_plan`.
struct RunSetup {
  /// These three are as in `RunOptions`.
  std::stop_token stop{};
  std::string listen{};
  RunMonitor* monitor = nullptr;
  /// The files of an extra panel, if any. `panel.html` goes at the top of the live page, and may load the others from
  /// `assets/`. Its script asks to be drawn through `addPanel` in live.js.
  std::span<const Asset> panel{};
  /// Called before the job starts, if there is a server.
  std::function<void(const std::string& url)> on_listening{};
  /// Called once the job has started, before it reads a record. The thread that it returns is stopped and joined
  /// when the job has ended, and may use the execution until then.
  std::function<std::jthread(const JobRun&)> on_started{};

  struct Origin {
    JobDefinition job;
    RunOptions options;
  };
  /// What the plan was made from. With `--cluster` it is needed, to make a plan for each shard.
  std::optional<Origin> origin{};
};

/// `--check`. Returns the job's name.
std::string check_plan(Plan plan, const RunSetup& setup);

/// Returns the last status of a job that finished or was stopped, at whatever moment, and throws if it failed.
Status run_plan(Plan plan, const RunSetup& setup);

/// `weir::run`, but with the engine's own figures.
Status run_job(const JobDefinition& job, const RunOptions& options,
               std::function<std::jthread(const JobRun&)> on_started = {});

}  // namespace weir::detail

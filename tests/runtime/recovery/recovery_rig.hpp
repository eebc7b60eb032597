// Runs jobs on one thread over files in memory, so that a test can end a process at a chosen moment.
#pragma once

#include <map>
#include <sstream>

#include "runtime/storage/file_helpers.hpp"
#include "simulation/scripted_source.hpp"
#include "simulation/seeded_executor.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/internal/execution.hpp"
#include "weir/internal/inspect.hpp"
#include "weir/job.hpp"

namespace weir::recovery {

using namespace std::chrono_literals;
using namespace testing_files;
using detail::Status;
using simulation::Event;

inline Event event_at(std::chrono::milliseconds time, std::string key, std::int64_t value = 1) {
  return {Time(time), std::move(key), value};
}

inline Stream<Event> events_of(Job& job) { return job.input<Event>("events", &Event::time, {.delay = 0s}); }

/// Dropping it is a kill.
class Process {
 public:
  Process(detail::Plan plan, simulation::SimulatedClock& clock)
      : clock_(clock), execution_(std::move(plan)), executor_(started(execution_), clock, 1) {}

  [[nodiscard]] Status status() const { return execution_.status(); }

  [[nodiscard]] bool done() const { return executor_.done(); }

  template <class Condition>
  void run_until(Condition reached) {
    for (int steps = 0; !reached(); ++steps) {
      if (executor_.done()) execution_.finish();
      if (executor_.done() || steps > 2'000'000) throw std::logic_error("what the test waits for did not happen");
      executor_.step();
    }
  }

  /// Long enough to read what there is, and for many checkpoints.
  void run_until_quiet() {
    run_until([this, end = clock_.uptime() + 5s] { return clock_.uptime() > end; });
  }

  Status finish() {
    run_until([&] { return executor_.done(); });
    execution_.finish();
    return status();
  }

  void request_stop() { execution_.request_stop(); }

  Status stop() {
    request_stop();
    return finish();
  }

 private:
  static std::span<detail::TaskLoop* const> started(detail::Execution& execution) {
    execution.start();
    return execution.loops();
  }

  simulation::SimulatedClock& clock_;
  detail::Execution execution_;
  simulation::SeededExecutor executor_;
};

class Rig : public ::testing::Test {
 protected:
  using Build = std::function<void(Job&)>;
  using Files = std::map<std::string, std::string>;

  /// Every input reads `script`, and each output goes to `NAME.csv`.
  detail::Plan plan_of(const Build& build) {
    detail::Plan plan;
    plan.graph = detail::build_graph(define_job("rig", build), {});
    for (detail::InputSpec& input : plan.graph.inputs) {
      input.source = std::make_shared<simulation::ScriptedSource>(script, 1, live_partitions);
    }
    for (detail::OutputSpec& output : plan.graph.outputs) {
      detail::PortOptions options(output.name);
      output.sink = detail::make_file_sink(output.name + ".csv", options, *files);
    }
    plan.workers = workers;
    plan.checkpoint_dir = directory;
    plan.checkpoint_every = 20ms;
    plan.from = from;
    plan.drop_state = drop_state;
    plan.rename_state = rename_state;
    plan.sizes = sizes;
    plan.warn = [this](const std::string& text) { warnings += text + "\n"; };
    plan.files = files.get();
    plan.clock = &clock;
    return plan;
  }

  Process start(const Build& build) { return {plan_of(build), clock}; }

  /// Reads all of the script, and stops with its windows open.
  void run_and_stop(const Build& build) {
    live_partitions = script.size();
    Process process = start(build);
    process.run_until_quiet();
    EXPECT_FALSE(process.stop().finished);
    live_partitions = 0;
  }

  /// Empty if the job starts.
  std::string refusal(const Build& build) {
    try {
      start(build);
    } catch (const Error& error) {
      return error.what();
    }
    return {};
  }

  /// Without the header.
  std::vector<std::string> sorted_rows(const std::string& output) {
    std::istringstream text(contents(*files, output + ".csv"));
    std::vector<std::string> rows;
    for (std::string row; std::getline(text, row);) rows.push_back(row);
    rows.erase(rows.begin());
    std::ranges::sort(rows);
    return rows;
  }

  Files all_files() {
    Files found;
    for (const std::string folder : {"./", "state/"}) {
      for (const std::string& name : files->list(folder)) {
        if (files->kind(folder + name) == detail::FileKind::regular)
          found[folder + name] = contents(*files, folder + name);
      }
    }
    return found;
  }

  detail::CheckpointReport inspect() { return detail::inspect_checkpoint(*files, "state"); }

  std::unique_ptr<detail::FileSystem> files = detail::make_memory_files();
  simulation::SimulatedClock clock;
  simulation::Script script{{}};
  std::size_t live_partitions = 0;
  unsigned workers = 2;
  std::string directory = "state";
  std::string from;
  std::vector<std::string> drop_state;
  detail::Settings rename_state;
  std::string warnings;
  detail::Sizes sizes{.chunk_records = 64};
};

}  // namespace weir::recovery

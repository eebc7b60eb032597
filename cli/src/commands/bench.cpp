#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <set>

#include "commands/commands.hpp"
#include "console.hpp"
#include "plugin_loader.hpp"
#include "process.hpp"
#include "text.hpp"
#include "weir/detail/source.hpp"
#include "weir/error.hpp"
#include "weir/internal/launch.hpp"
#include "weir/internal/run_plan.hpp"

namespace weir::cli {
namespace bench {
namespace {

/// Workers that are busy for less of the time than this are waiting for each other more than for any stage.
constexpr double well_used = 0.7;

struct Trial {
  unsigned workers = 0;
  double seconds = 0;
  /// Of all the process's threads.
  double cpu_seconds = 0;
  detail::Status status;

  [[nodiscard]] double speed() const { return static_cast<double>(status.records_in) / seconds; }
  /// The share of the workers' time.
  [[nodiscard]] double busy() const {
    double total = 0;
    for (const auto& worker : status.workers) total += worker.busy_seconds;
    return total / (seconds * workers);
  }
  /// The share of the CPU time. Serial work is timed by the wall clock, so on a crowded machine it could seem more.
  [[nodiscard]] double serial() const {
    return cpu_seconds > 0 ? std::min(status.serial_seconds / cpu_seconds, 1.0) : 0;
  }
};

struct Stage {
  std::string name;
  double seconds = 0;
  /// Of the time of all the stages.
  double share = 0;
};

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::vector<unsigned> doubling_up_to(unsigned cores) {
  std::vector<unsigned> counts;
  for (unsigned count = 1; count < cores; count *= 2) counts.push_back(count);
  counts.push_back(cores);
  return counts;
}

void refuse_unrepeatable_inputs(const detail::Graph& graph, const RunOptions& options) {
  for (const auto& input : graph.inputs) {
    const auto traits = input.source->traits();
    if (traits.endless) {
      throw UsageError(
          fmt::format("the input {0} never ends, so its speed is its writer's. Give a file without "
                      "follow, or a topic with --set {0}.until=end",
                      input.name));
    }
    const bool is_bound = std::ranges::count(options.inputs, input.name, &RunOptions::Pairs::value_type::first) > 0;
    if (is_bound && !traits.finite_files && !traits.live) {
      throw UsageError(
          fmt::format("the input {} is a pipe, which can be read only once. Save it to a file first", input.name));
    }
  }
}

/// Runs the job again and again, each time freshly built. Use it on the main thread.
class Runner {
 public:
  explicit Runner(const BenchCommand& command) : command_(command), job_(load_job(command.job)) {}

  [[nodiscard]] bool interrupted() const { return signals_.token().stop_requested(); }
  [[nodiscard]] const std::vector<detail::Node>& nodes() const { return nodes_; }

  Trial run(unsigned workers) {
    std::stop_source stop;
    const std::stop_callback on_signal(signals_.token(), [&stop] { stop.request_stop(); });
    double started_at = 0;
    double cpu_seconds = 0;
    const auto start_timer = [&](const detail::JobRun& execution) {
      started_at = execution.status().seconds;
      return std::jthread([&, cpu_start = std::clock()](const std::stop_token& done) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        const std::chrono::duration<double> limit(std::min(command_.seconds, 1e9));
        std::condition_variable_any().wait_for(lock, done, limit, [] { return false; });
        if (!done.stop_requested()) stop.request_stop();
        std::condition_variable_any().wait(lock, done, [] { return false; });
        cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
      });
    };
    const auto status = detail::run_plan(plan(workers), {.stop = stop.get_token(), .on_started = start_timer});
    return {workers, status.seconds - started_at, cpu_seconds, status};
  }

 private:
  detail::Plan plan(unsigned workers) {
    RunOptions options = command_.options;
    options.workers = workers;
    auto graph = detail::build_graph(job_, options.params);
    // An address takes the place of a job's own sink too. The rows are still encoded, as a real run's would be.
    for (const auto& node : graph.nodes) {
      if (node.kind == detail::NodeKind::output) options.outputs.emplace_back(node.name, "/dev/null");
    }
    nodes_ = graph.nodes;
    auto made = detail::make_plan(std::move(graph), options, false);
    refuse_unrepeatable_inputs(made.graph, options);
    made.warn = [this](const std::string& text) {
      const std::lock_guard lock(warned_mutex_);
      if (warned_.insert(text).second) show_warning(text);
    };
    return made;
  }

  const BenchCommand& command_;
  StopSignals signals_;
  detail::JobDefinition job_;
  std::vector<detail::Node> nodes_;
  std::mutex warned_mutex_;
  std::set<std::string> warned_;
};

/// The costliest first.
std::vector<Stage> stages_of(const Trial& trial, const std::vector<detail::Node>& nodes) {
  std::vector<Stage> stages;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const detail::Node& node = nodes[index];
    const double seconds = trial.status.nodes[index].busy_seconds;
    if (node.kind == detail::NodeKind::input) stages.push_back({"input " + node.name, seconds});
    if (node.kind == detail::NodeKind::stateful) stages.push_back({"operator " + node.name, seconds});
    if (node.kind == detail::NodeKind::output) {
      stages.push_back({"output " + node.name, trial.status.outputs[node.index].busy_seconds});
    }
  }
  double total = 0;
  for (const Stage& stage : stages) total += stage.seconds;
  for (Stage& stage : stages) stage.share = total > 0 ? stage.seconds / total : 0;
  std::ranges::stable_sort(stages, std::greater(), &Stage::seconds);
  return stages;
}

Table speed_table(const std::vector<Trial>& trials, const std::vector<detail::Node>& nodes) {
  Table table{{"workers", "records/s", "speed-up", "seconds", "busy", "serial", "limited by"}};
  for (const Trial& trial : trials) {
    const Stage costliest = stages_of(trial, nodes).front();
    table.push_back({std::to_string(trial.workers), with_commas(static_cast<std::uint64_t>(trial.speed())),
                     fmt::format("{:.2f}", trial.speed() / trials.front().speed()),
                     fmt::format("{:.3f}", trial.seconds), percent(trial.busy()),
                     fmt::format("{:.1f}%", 100 * trial.serial()),
                     fmt::format("{} ({} of the work)", costliest.name, percent(costliest.share))});
  }
  return table;
}

std::string caveats(const std::vector<Trial>& trials, const BenchCommand& command) {
  std::string text =
      "\nSerial is the share of the CPU time that only one thread at a time can do. It is a bound on what more cores "
      "could give, and no speed-up.";
  if (!std::ranges::all_of(trials, [](const Trial& trial) { return trial.status.finished; })) {
    text +=
        fmt::format("\nRuns were stopped after {} s, with windows still open; --seconds allows more.", command.seconds);
  } else if (std::ranges::any_of(trials, [](const Trial& trial) { return trial.seconds < 0.1; })) {
    text += "\nRuns this short mostly measure starting and stopping; give a larger input.";
  }
  const auto idle = std::ranges::find_if(trials, [](const Trial& trial) {
    return trial.workers > 1 && trial.workers <= detail::usable_cores() && trial.seconds >= 0.1 &&
           trial.busy() < well_used;
  });
  if (idle != trials.end()) {
    text += fmt::format(
        "\nWith {} workers, they wait {} of the time. Look for an input that is read serially (a compressed "
        "file, or few partitions of the job's own source), a rate, or few or hot keys.",
        idle->workers, percent(1 - idle->busy()));
  }
  return '\n' + text;
}

std::string report(const std::vector<Trial>& trials, const std::vector<detail::Node>& nodes,
                   const BenchCommand& command) {
  const Trial& best = *std::ranges::max_element(trials, {}, &Trial::speed);
  Table stages;
  for (const Stage& stage : stages_of(best, nodes)) {
    stages.push_back({stage.name, fmt::format("{:.3f} s", stage.seconds), percent(stage.share)});
  }
  return fmt::format("{}: {}, the median of {} on {}\n{}{}{}", best.status.job,
                     counted(best.status.records_in, "record"), counted(command.runs, "run"),
                     counted(detail::usable_cores(), "core"), aligned(speed_table(trials, nodes)),
                     section("The work, with " + counted(best.workers, "worker"), stages), caveats(trials, command));
}

}  // namespace
}  // namespace bench

void execute(const BenchCommand& command) {
  const auto counts = command.workers.empty() ? bench::doubling_up_to(detail::usable_cores()) : command.workers;
  bench::Runner runner(command);
  // The first run fills the page cache. The rest take turns, so that a change in the machine's speed falls on all.
  const bool has_records = runner.run(std::ranges::max(counts)).status.records_in > 0;
  if (!has_records && !runner.interrupted()) throw Error("the inputs gave no records, so there is nothing to measure");
  std::vector<std::vector<bench::Trial>> trials(counts.size());
  for (unsigned round = 0; round < command.runs; ++round) {
    for (std::size_t index = 0; index < counts.size() && !runner.interrupted(); ++index) {
      if (standard_error().is_terminal()) {
        standard_error().show_status(
            fmt::format("run {} of {}, with {}", round + 1, command.runs, counted(counts[index], "worker")));
      }
      trials[index].push_back(runner.run(counts[index]));
    }
  }
  if (standard_error().is_terminal()) standard_error().show_status("");
  if (runner.interrupted()) {
    standard_error().say("stopped before the measurements were complete");
    return;
  }

  std::vector<bench::Trial> medians;
  for (auto& runs : trials) {
    std::ranges::sort(runs, {}, &bench::Trial::speed);
    medians.push_back(runs[(runs.size() - 1) / 2]);
  }
  standard_output().say(bench::report(medians, runner.nodes(), command));
}

}  // namespace weir::cli

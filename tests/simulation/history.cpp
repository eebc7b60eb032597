#include "simulation/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "simulation/comparison.hpp"
#include "simulation/faulty_disk.hpp"
#include "simulation/scenario.hpp"
#include "simulation/seeded_executor.hpp"
#include "simulation/watched_sink.hpp"
#include "support/listed_table.hpp"
#include "weir/error.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/internal/execution.hpp"
#include "weir/internal/inspect.hpp"
#include "weir/internal/savepoint.hpp"

namespace weir::simulation {
namespace {

using detail::Status;

constexpr std::size_t livelock_steps = 1'000'000;
constexpr std::uint64_t no_backlog_limit = 1'000'000'000;

std::string path_of(const std::string& output) {
  return output == "late" || output == "rejected" ? "side/" + output + ".jsonl" : "out/" + output + ".csv";
}

bool is_output(const std::string& path) { return path.starts_with("out/") || path.starts_with("side/"); }

/// By their paths.
using Files = std::map<std::string, std::string>;

/// Takes away the rolled files that are finished, as a user may at any time.
void ship_finished_files(FaultyDisk& disk, Files& shipped) {
  for (const std::string folder : {"out", "side"}) {
    for (const std::string& name : disk.list(folder)) {
      const std::string path = folder + "/" + name;
      if (name.starts_with('.') || name.ends_with(".open")) continue;
      require(shipped.emplace(path, disk.contents(path)).second, path + " was finished twice");
      disk.remove(path);
      disk.sync_directory(folder);
    }
  }
}

/// Remembers every byte of an output that a reader could have seen, and notices one being changed or withdrawn.
class Witness {
 public:
  explicit Witness(FaultyDisk& disk) {
    disk.on_write = [this](const std::string& path, std::uint64_t offset, std::string_view bytes) {
      if (!is_output(path)) return;
      std::string& seen = seen_[path];
      if (offset > seen.size() || !bytes.starts_with(std::string_view(seen).substr(offset, bytes.size()))) {
        broken_ = "rows that were visible in " + path + " have changed";
      } else {
        seen.replace(offset, bytes.size(), bytes);
      }
    };
    disk.on_truncate = [this](const std::string& path) {
      if (!is_output(path)) return;
      const std::string& seen = seen_[path];
      const std::size_t header =
          path.find(".csv") != std::string::npos ? std::min(seen.find('\n'), seen.size()) + 1 : 0;
      if (seen.size() > header) broken_ = "rows that were visible in " + path + " were withdrawn";
    };
  }

  /// For outputs that have been taken away.
  void forget() { seen_.clear(); }
  void check() const { require(broken_.empty(), broken_); }

  void check_all_is_there(const FaultyDisk& disk, const std::string& path) const {
    const auto seen = seen_.find(path);
    require(seen == seen_.end() || disk.contents(path) == seen->second, path + " lacks what it once showed");
  }

 private:
  std::map<std::string, std::string> seen_;
  /// Kept rather than thrown, since the engine would catch it.
  std::string broken_;
};

/// How one process is to end, if the job does not finish first.
struct Fate {
  enum class Kind : std::uint8_t { none, crash_at_step, crash_at_operation, disk_error, stop };
  Kind kind = Kind::none;
  std::size_t when = 0;
};

/// How one output holds up one process.
struct Outage {
  enum class End : std::uint8_t { recovery, failure, crash, stop };
  /// Empty if there is none.
  std::string output;
  /// The sink's chances to wait that pass first.
  std::int64_t after = 0;
  /// If none, it lasts until all the other outputs are closed, which they must be without this one's help.
  std::optional<std::size_t> steps;
  End end = End::recovery;
};

class History {
 public:
  History(std::uint64_t seed, Tally& tally)
      : dice_(seed),
        tally_(tally),
        scenario_(make_scenario(dice_)),
        disk_(dice_.next()),
        roll_(dice_.pick({"", "", "", "2s", "20s"})),
        story_(scenario_.description + (roll_.empty() ? "" : ", roll " + roll_)) {}

  void run() try {
    FaultyDisk sound_disk(0);
    detail::Plan sound_plan = make_plan(sound_disk);
    std::map<std::string, SinkLog> sound_logs;
    for (detail::OutputSpec& output : sound_plan.graph.outputs) {
      output.sink = std::make_shared<WatchedSink>(output.sink, sound_logs[output.name], [](const detail::Port&) {});
    }
    const Status expected = live(std::move(sound_plan), {}).value();
    const std::size_t whole_job_steps = steps_;
    Files sound_files;
    collect_files(sound_disk, expected, sound_files);

    if (roll_.empty() && dice_.one_in(2)) steps_until_savepoint_ = dice_.below(whole_job_steps);
    live_to_the_end(expected, sound_files, whole_job_steps);
    if (has_savepoint_) {
      roll_back();
      live_to_the_end(expected, sound_files, whole_job_steps);
    }
    for (const auto& output : expected.outputs) tally_.rows += output.rows;
    for (const auto& [name, log] : logs_) tally_.repeated_commits += log.repeated_commits;
    for (const auto& node : expected.nodes) tally_.corrections += node.corrections;
    tally_.late += expected.records_late;
    tally_.rejected += expected.records_rejected;
  } catch (const std::exception& error) {
    throw std::logic_error(fmt::format("{}\n{}", error.what(), story_));
  }

 private:
  void live_to_the_end(const Status& expected, const Files& sound_files, std::size_t whole_job_steps) {
    for (auto lives = dice_.between(1, has_savepoint_ ? 4 : 12); lives > 0; --lives) {
      const std::optional<Status> status = live_and_die(draw_fate(whole_job_steps));
      if (status && status->finished) break;
    }
    const Status found = live_and_die({}).value();
    require(found.finished, "the job did not finish");
    compare(expected, sound_files, found);

    story_ += "\nthe finished job is started again";
    compare(expected, sound_files, live_and_die({}).value());
  }

  /// Beside the job, if that is running. A savepoint that fails is tried again later, in another folder.
  void try_savepoint() {
    savepoint_ = fmt::format("kept{}", ++savepoints_tried_);
    const auto is_running = [&] { return executor_ && !executor_->done() && !disk_.crashed(); };
    const bool was_running = is_running();
    try {
      detail::take_savepoint(disk_, "state", savepoint_, [&, until = steps_ + 300] {
        for (int more = 0; more < 20 && is_running(); ++more) step();
        return is_running() && steps_ < until;
      });
    } catch (const Error&) {
      // Its fault is not the job's, so the job would rightly go on.
      if (disk_.struck()) disk_.crash();
      steps_until_savepoint_ = dice_.below(100);
      return;
    }
    has_savepoint_ = true;
    tally_.live_forks += was_running;
    story_ += ", a savepoint";
  }

  /// Keeps of each output only the rows from before the savepoint, and readies a run from that into new files.
  void roll_back() {
    ++tally_.forks;
    story_ += "\nthe job is run from its savepoint";
    for (const auto& output : detail::inspect_checkpoint(disk_, savepoint_).outputs) {
      const std::string path = path_of(output.name);
      const std::string text = disk_.contents(path);
      const std::size_t header_end = path.ends_with(".csv") ? text.find('\n') + 1 : 0;
      std::size_t end = header_end;
      for (std::uint64_t row = 0; row < output.rows_committed; ++row) end = text.find('\n', end) + 1;
      rows_before_savepoint_[path] = text.substr(header_end, end - header_end);
      disk_.remove(path);
      disk_.sync_directory(detail::parent_directory(path));
    }
    is_rolled_back_ = true;
    witness_.forget();
    for (const auto& [name, log] : logs_) tally_.repeated_commits += log.repeated_commits;
    logs_.clear();
    closed_for_good_.clear();
  }

  /// With one worker and no checkpoints.
  detail::Plan make_plan(FaultyDisk& disk) {
    detail::Plan plan;
    plan.graph = detail::build_graph(scenario_.job, {});
    for (std::size_t input = 0; input < plan.graph.inputs.size(); ++input) {
      plan.graph.inputs[input].source = std::make_shared<ScriptedSource>(scenario_.scripts[input], dice_.next());
    }
    for (detail::LookupSpec& table : plan.graph.lookups) table.source = test::listed_table(scenario_.table);
    for (detail::OutputSpec& output : plan.graph.outputs) {
      detail::PortOptions options(output.name, roll_.empty() ? Files{} : Files{{"roll", roll_}});
      output.sink = detail::make_file_sink(path_of(output.name), options, disk, true);
    }
    plan.workers = 1;
    plan.sizes.chunk_records = 3;
    plan.warn = [](const std::string&) {};
    plan.files = &disk;
    plan.clock = &clock_;
    return plan;
  }

  detail::Plan make_checkpointed_plan() {
    detail::Plan plan = make_plan(disk_);
    plan.workers = static_cast<unsigned>(dice_.between(1, 4));
    plan.checkpoint_dir = is_rolled_back_ ? "second" : "state";
    if (is_rolled_back_) plan.from = savepoint_;
    plan.checkpoint_every = Duration{dice_.pick({100, 500, 2'000, 10'000})};
    plan.sizes = {.chunk_records = dice_.pick<std::size_t>({1, 2, 3, 16}),
                  .queue_capacity = dice_.pick<std::size_t>({1, 2, 8}),
                  .records_ahead = dice_.pick<std::size_t>({1, 8, 1000}),
                  .output_bytes = dice_.pick<std::size_t>({1, 300, 100'000}),
                  .backlog_bytes = dice_.pick<std::uint64_t>({1, 600, 4000, no_backlog_limit, no_backlog_limit})};
    // Small enough that barriers find operators in the middle of their rows, and of being saved.
    plan.sizes.work_quantum = dice_.pick<std::size_t>({1, 2, 0});
    plan.sizes.state_piece_bytes = dice_.pick<std::size_t>({1, 200, 0});
    if (!dice_.one_in(3)) plan.sizes.longest_emitting = detail::Uptime{};
    story_ += fmt::format("\n{} workers, a checkpoint every {}us, sizes {} {} {} {} {}", plan.workers,
                          plan.checkpoint_every.count(), plan.sizes.chunk_records, plan.sizes.queue_capacity,
                          plan.sizes.records_ahead, plan.sizes.output_bytes, plan.sizes.backlog_bytes);
    for (detail::OutputSpec& output : plan.graph.outputs) {
      output.sink = std::make_shared<WatchedSink>(output.sink, logs_[output.name], [this](const detail::Port& port) {
        if (port.name == outage_.output && outage_.after-- == 0) wait_out_outage(port);
      });
    }
    return plan;
  }

  Outage draw_outage(const detail::Plan& plan, bool may_end_the_process) {
    using enum Outage::End;
    if (dice_.one_in(3)) return {};
    // The first output has the most rows.
    const std::size_t output = dice_.one_in(2) ? 0 : dice_.below(plan.graph.outputs.size());
    const bool to_the_end = plan.sizes.backlog_bytes == no_backlog_limit && dice_.one_in(2);
    return {plan.graph.outputs[output].name, dice_.between(0, 5),
            to_the_end ? std::nullopt : std::optional(dice_.below(dice_.pick<std::size_t>({30, 300, 1000}))),
            may_end_the_process ? dice_.pick({recovery, recovery, failure, crash, stop}) : recovery};
  }

  /// Inside a call on the sink.
  void wait_out_outage(const detail::Port& port) {
    using enum Outage::End;
    ++tally_.outages;
    story_ += ", an outage of " + port.name;
    const auto others_are_open = [&] {
      return std::ranges::any_of(logs_, [&](const auto& log) { return log.first != port.name && log.second.open; });
    };
    const auto step_while = [&](const auto& condition) {
      while (!disk_.crashed() && !executor_->done() && condition()) step();
    };
    step_while([&, end = steps_ + outage_.steps.value_or(0)] {
      return !port.stopping.stop_requested() && (outage_.steps ? steps_ < end : others_are_open());
    });
    tally_.outages_to_the_end += !others_are_open();
    if (outage_.end == crash) disk_.crash();
    if (outage_.end == failure || disk_.crashed()) throw Error(std::string(FaultyDisk::fault_text));
    if (outage_.end == stop) execution_->request_stop();
    if (!port.stopping.stop_requested()) return;
    // A sink takes a while to give up.
    step_while([&, end = steps_ + dice_.below(200)] { return steps_ < end; });
    given_up_ = port.name;
    throw detail::StoppedWaiting("the outage goes on");
  }

  void step() {
    const std::size_t number = steps_++;
    require(number < livelock_steps, "a livelock: the job does not end, or an outage holds up the other outputs");
    if (fate_.kind == Fate::Kind::stop && number == fate_.when) execution_->request_stop();
    executor_->step();
    if (fate_.kind == Fate::Kind::crash_at_step && number == fate_.when) disk_.crash();
  }

  Fate draw_fate(std::size_t whole_job_steps) {
    using enum Fate::Kind;
    const auto kind = dice_.pick({crash_at_step, crash_at_operation, crash_at_operation, disk_error, stop});
    const bool counts_steps = kind == crash_at_step || kind == stop;
    return {kind, dice_.below(counts_steps ? dice_.pick({std::size_t{30}, 1 + whole_job_steps / 2, 2 * whole_job_steps})
                                           : dice_.pick<std::size_t>({12, 40, 100}))};
  }

  /// One process. Returns its last status, unless it crashed or failed.
  std::optional<Status> live(detail::Plan plan, Fate fate) {
    using enum Fate::Kind;
    if (fate.kind == crash_at_operation) disk_.schedule(FaultyDisk::Fault::crash, fate.when);
    if (fate.kind == disk_error) disk_.schedule(FaultyDisk::Fault::error, fate.when);
    fate_ = fate;
    detail::Execution& execution = execution_.emplace(std::move(plan));
    std::optional<Status> status;
    try {
      execution.start();
      executor_.emplace(execution.loops(), clock_, dice_.next());
      for (steps_ = 0; !executor_->done() && !disk_.crashed();) {
        step();
        if (steps_until_savepoint_ && (*steps_until_savepoint_)-- == 0) {
          steps_until_savepoint_.reset();
          try_savepoint();
        }
      }
      if (!disk_.crashed()) {
        execution.finish();
        require(!disk_.struck(), "the job went on as if a failed write or sync had not happened");
        status = execution.status();
      }
    } catch (const Error& error) {
      if (std::string_view(error.what()).find(FaultyDisk::fault_text) == std::string_view::npos) throw;
    }
    const Status last = status ? *status : execution.status();
    tally_.checkpoints += last.checkpoints.completed;
    tally_.resumes += last.resumed;
    tally_.cut_short_recoveries += has_checkpointed_ && !status && last.checkpoints.completed == 0;
    has_checkpointed_ = has_checkpointed_ || last.checkpoints.completed > 0;
    executor_.reset();
    execution_.reset();
    return status;
  }

  std::optional<Status> live_and_die(Fate fate) {
    detail::Plan plan = make_checkpointed_plan();
    outage_ = draw_outage(plan, fate.kind != Fate::Kind::none);
    given_up_.clear();
    std::optional<Status> status = live(std::move(plan), fate);
    const bool power_cut = dice_.one_in(2);
    const char* ending = status ? status->finished ? "finished" : "stopped" : disk_.crashed() ? "crashed" : "failed";
    story_ += fmt::format(": {}{}", ending, power_cut ? ", and the power was cut" : "");
    if (status) {
      tally_.stops += !status->finished;
      tally_.stops_in_outages += !given_up_.empty();
    } else if (!disk_.crashed()) {
      ++tally_.disk_errors;
    } else {
      ++(power_cut ? tally_.power_cuts : tally_.kills);
    }
    if (power_cut) disk_.cut_power();
    disk_.restart();
    witness_.check();
    if (steps_until_savepoint_ && dice_.one_in(2)) {
      steps_until_savepoint_.reset();
      try_savepoint();
    }
    for (const auto& [name, log] : logs_) {
      require(log.broken.empty(), log.broken);
      require(!closed_for_good_.contains(name) || log.openings == closed_for_good_.at(name), name + " was used again");
    }
    if (status) check_outputs_after_exit(*status);
    if (!roll_.empty() && dice_.one_in(2)) {
      const std::size_t before = files_.size();
      ship_finished_files(disk_, files_);
      if (!status || !status->finished) tally_.shipped_early += files_.size() - before;
    }
    return status;
  }

  void check_outputs_after_exit(const Status& status) {
    require(!status.finished || given_up_.empty(), "the job finished without " + given_up_);
    for (const detail::OutputStatus& output : status.outputs) {
      if (output.name == given_up_) continue;
      const SinkLog& log = logs_.at(output.name);
      require(!log.open && output.backlog_bytes == 0, output.name + " was left open, or without some of its rows");
      require(log.finished || !status.finished, output.name + " never had its close(true)");
      if (roll_.empty()) witness_.check_all_is_there(disk_, path_of(output.name));
      if (log.finished) closed_for_good_.try_emplace(output.name, log.openings);
    }
  }

  /// Of a job that has finished.
  void collect_files(FaultyDisk& disk, const Status& status, Files& files) const {
    if (roll_.empty()) {
      for (const detail::OutputStatus& output : status.outputs)
        files[path_of(output.name)] = disk.contents(path_of(output.name));
      return;
    }
    ship_finished_files(disk, files);
    for (const char* folder : {"out", "side"}) {
      for (const std::string& name : disk.list(folder)) require(name.starts_with('.'), name + " was left open");
    }
  }

  void compare(const Status& expected, const Files& sound_files, const Status& found) {
    collect_files(disk_, found, files_);
    for (const auto& [path, rows] : rows_before_savepoint_)
      files_[path].insert(path.ends_with(".csv") ? files_[path].find('\n') + 1 : 0, rows);
    require(files_.size() == sound_files.size(),
            fmt::format("{} files, where the uninterrupted run has {}", files_.size(), sound_files.size()));
    for (const auto& [path, text] : sound_files) {
      const bool ordered = std::ranges::any_of(
          scenario_.ordered_outputs, [&](const std::string& name) { return path.starts_with("out/" + name); });
      require_same_rows(path, files_[path], text, ordered);
    }
    require_same_counts(found, expected);
  }

  Dice dice_;
  Tally& tally_;
  Scenario scenario_;
  FaultyDisk disk_;
  Witness witness_{disk_};
  SimulatedClock clock_;
  /// Empty if each output is one file.
  std::string roll_;
  Files files_;
  std::string story_;
  bool has_checkpointed_ = false;
  /// By the output's name.
  std::map<std::string, SinkLog> logs_;
  /// Those whose `close(true)` was followed by a clean exit, and how often they had been opened by then.
  std::map<std::string, std::uint64_t> closed_for_good_;
  /// Set while a savepoint is still to be taken.
  std::optional<std::size_t> steps_until_savepoint_;
  int savepoints_tried_ = 0;
  std::string savepoint_;
  bool has_savepoint_ = false;
  bool is_rolled_back_ = false;
  Files rows_before_savepoint_;

  /// The rest are of the latest process.
  Fate fate_;
  Outage outage_;
  std::string given_up_;
  std::size_t steps_ = 0;
  std::optional<detail::Execution> execution_;
  std::optional<SeededExecutor> executor_;
};

}  // namespace

void run_history(std::uint64_t seed, Tally& tally) { History(seed, tally).run(); }

}  // namespace weir::simulation

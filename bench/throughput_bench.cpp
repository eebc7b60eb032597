// The five workloads on weir and on the loop, and their variants.
#include <fmt/format.h>

#include <set>

#include "harness.hpp"
#include "loop/loop.hpp"
#include "scale.hpp"
#include "scraper.hpp"
#include "workloads.hpp"

namespace weir::bench {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

/// At full size. The loop's table is in another file, and may not be initialised yet.
std::vector<std::pair<std::string, Workload>> five_workloads() {
  return {{"tumble", {Query::windows, 100'000'000, Keys::ten_thousand, seconds{60}, seconds{60}}},
          {"tumble_wide", {Query::windows, 30'000'000, Keys::million, seconds{10}, seconds{10}}},
          {"slide", {Query::windows, 100'000'000, Keys::ten_thousand, seconds{300}, seconds{60}}},
          {"session", {Query::sessions, 20'000'000, Keys::million, seconds{10}}},
          {"join", {Query::join, 20'000'000, Keys::million, minutes{10}}}};
}

/// `pass()` handles that many events, and returns the check values.
template <class Pass>
Check measure(benchmark::State& state, std::uint64_t events, Pass pass) {
  Check check;
  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] auto iteration : state) check = pass();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  state.counters["rows"] = static_cast<double>(check.rows);
  state.counters["count"] = static_cast<double>(check.totals.count);
  state.counters["sum"] = static_cast<double>(check.totals.sum);
  state.counters["items_per_second"] =
      static_cast<double>(events) * static_cast<double>(state.iterations()) / took.count();
  return check;
}

/// `run(state, job, options)` runs it.
template <class Run>
void register_workload(const std::string& name, Workload workload, unsigned workers, Run run) {
  workload.events = scaled(workload.events);
  register_pass(name, [=](benchmark::State& state) {
    const Check found = measure(state, workload.events, [&] {
      Check check;
      run(state, workload_job(workload, workers, check), RunOptions{.workers = workers});
      return check;
    });
    const auto windows_each = workload.query == Query::windows ? workload.size / workload.hop : 1;
    if (workload.query != Query::join &&
        found.totals.count != static_cast<std::int64_t>(workload.events) * windows_each) {
      throw Error("the windows' counts do not add up to the events");
    }
  });
}

void run_plainly(benchmark::State& /*state*/, const detail::JobDefinition& job, const RunOptions& options) {
  run(job, options);
}

void run_checkpointed(benchmark::State& state, const detail::JobDefinition& job, RunOptions options) {
  const ScratchDirectory directory;
  options.checkpoint_dir = directory.path();
  const detail::CheckpointStatus checkpoints = detail::run_job(job, options).checkpoints;
  state.counters["checkpoints"] = static_cast<double>(checkpoints.completed);
  state.counters["longest_pause_ms"] = checkpoints.longest_pause_seconds * 1e3;
}

void run_scraped(benchmark::State& state, const detail::JobDefinition& job, RunOptions options) {
  std::uint64_t scrapes = 0;
  RunMonitor monitor;
  options.listen = "0";
  options.monitor = &monitor;
  detail::run_job(job, options,
                  [&](const detail::JobRun&) { return scrape_ten_times_a_second(monitor.url(), scrapes); });
  state.counters["scrapes"] = static_cast<double>(scrapes);
}

/// What grows with the square of the workers.
void run_counting_messages(benchmark::State& state, const detail::JobDefinition& job, const RunOptions& options) {
  const detail::Status status = detail::run_job(job, options);
  const double thousands = static_cast<double>(status.records_in) / 1e3;
  for (const detail::NodeStatus& node : status.nodes) {
    state.counters["queues"].value += static_cast<double>(node.queues);
    state.counters["pooled_batches"].value += static_cast<double>(node.batches);
    state.counters["messages_per_1000"].value += static_cast<double>(node.messages) / thousands;
  }
}

/// Stops the join once it holds its full ten minutes of holds, and times the next start.
void restore_join(benchmark::State& state) {
  const ScratchDirectory directory;
  Check check;
  Workload join = five_workloads().back().second;
  join.events = scaled(3'000'000);
  const auto run_until_used_up = [&] {
    std::stop_source stop;
    join.stop_at_end = &stop;
    return detail::run_job(workload_job(join, 2, check),
                           {.workers = 2, .checkpoint_dir = directory.path(), .stop = stop.get_token()});
  };
  const auto keys_of = [](const detail::Status& status) {
    return std::ranges::max(status.nodes, {}, &detail::NodeStatus::keys).keys;
  };
  const std::uint64_t saved_keys = keys_of(run_until_used_up());
  for ([[maybe_unused]] auto pass : state) {
    const detail::Status resumed = run_until_used_up();
    if (!resumed.resumed || keys_of(resumed) < saved_keys * 9 / 10) throw Error("the holds were not restored");
    state.counters["keys"] = static_cast<double>(saved_keys);
    state.counters["restore_ms"] = resumed.checkpoints.restore_seconds * 1e3;
    state.counters["checkpoint_bytes"] = static_cast<double>(resumed.checkpoints.directory_bytes);
  }
}

std::set<unsigned> worker_counts() {
  const unsigned cores = detail::usable_cores();
  std::set<unsigned> counts{1, 2, 4, 8, cores, std::min(2 * cores, 256U)};
  for (unsigned count = 1; count < cores; count *= 2) counts.insert(count);
  return counts;
}

void register_five() {
  std::size_t index = 0;
  for (auto [name, workload] : five_workloads()) {
    for (const unsigned workers : worker_counts())
      register_workload(fmt::format("weir/{}/workers:{}", name, workers), workload, workers, run_plainly);
    register_pass("loop/" + name, [loop = index++, events = scaled(workload.events)](benchmark::State& state) {
      measure(state, events, [&] { return loop_workloads.at(loop).run(events); });
    });
    for (const unsigned workers : {2U, 16U, 64U}) {
      register_workload(fmt::format("many_workers/{}/workers:{}", name, workers), workload, workers,
                        run_counting_messages);
    }
    workload.events *= 10;
    register_workload("long/" + name, workload, 2, run_plainly);
    register_workload("long_checkpointed/" + name, workload, 2, run_checkpointed);
    if (name == "tumble") register_workload("scraped/tumble", workload, 2, run_scraped);
  }
}

void register_variants() {
  const auto vary = [](const std::string& name, Keys keys, int size_seconds, int hop_seconds) {
    register_workload("vary/" + name, {Query::windows, 100'000'000, keys, seconds{size_seconds}, seconds{hop_seconds}},
                      2, run_plainly);
  };
  vary("keys:10000", Keys::ten_thousand, 60, 60);
  vary("keys:100000", Keys::hundred_thousand, 60, 60);
  vary("keys:1000000", Keys::million, 60, 60);
  vary("text_keys", Keys::ten_thousand_as_text, 60, 60);
  vary("hot_key", Keys::ten_thousand_with_one_hot, 60, 60);
  for (const int hop : {60, 6, 1}) vary(fmt::format("hop:{}s", hop), Keys::ten_thousand, 300, hop);
}

const bool throughput_registered = [] {
  register_five();
  register_variants();
  register_pass("restore/join", restore_join);
  return true;
}();

}  // namespace
}  // namespace weir::bench

// To see the job part of the way through, it is run on that many records and then ended. The end flushes the windows
// that were open, with their figures so far: they are the rows that end after the watermark.
#include "explore/replay.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "explore/memory_run.hpp"
#include "weir/internal/field_access.hpp"
#include "weir/internal/run_plan.hpp"

namespace weir::cli {
namespace {

/// A tiny hop can ask for billions of rows.
constexpr std::chrono::seconds longest_replay{30};
/// Below this, starting threads costs more than they save.
constexpr std::size_t parallel_records = 100'000;

class ResultCollector {
 public:
  ResultCollector(const detail::Schema& schema, const WindowFilter& filter, Replay& replay)
      : key_(field_named(schema, "key")),
        start_(field_named(schema, "window_start")),
        end_(field_named(schema, "window_end")),
        count_(field_named(schema, "count")),
        sum_(field_named(schema, "sum")),
        change_(field_named(schema, "change")),
        filter_(&filter),
        replay_(&replay) {}

  void operator()(const void* row, const detail::Meta& meta) const {
    const Change change = *detail::field_value<Change>(change_, row);
    const Time end = *detail::field_value<Time>(end_, row);
    if (change == Change::result) {
      ++(end <= replay_->watermark ? replay_->results : replay_->open_windows);
    } else {
      ++(change == Change::correction ? replay_->corrections : replay_->retractions);
      replay_->fates.at(meta.stamp.place.position) = Fate::corrected;
    }
    const Time start = *detail::field_value<Time>(start_, row);
    const std::string& key = *detail::field_value<std::string>(key_, row);
    if (end > filter_->from && start <= filter_->to && filter_->keys.contains(key))
      keep({start, end, key}, change, row);
  }

 private:
  void keep(WindowId id, Change change, const void* row) const {
    WindowState& window = replay_->windows[std::move(id)];
    window.corrected |= change == Change::correction;
    window.retracted |= change == Change::retraction;
    std::string text;
    detail::append_field_text(count_, row, text);
    // A window's count only grows, so the largest is the newest in whatever order rows come.
    if (const std::uint64_t count = std::stoull(text); count > window.count) {
      window.count = count;
      window.sum.clear();
      detail::append_field_text(sum_, row, window.sum);
    }
    if (replay_->windows.size() > filter_->limit) {
      replay_->windows.erase(replay_->windows.begin());
      replay_->windows_dropped = true;
    }
  }

  detail::Field key_, start_, end_, count_, sum_, change_;
  const WindowFilter* filter_;
  Replay* replay_;
};

}  // namespace

detail::Settings Choice::applied_to(detail::Settings params) const {
  std::erase_if(params, [](const auto& param) {
    return param.first == "window" || param.first == "delay" || param.first == "lateness";
  });
  params.emplace_back("window", window);
  params.emplace_back("delay", format_duration(delay));
  if (lateness != Duration::zero()) params.emplace_back("lateness", format_duration(lateness));
  return params;
}

Replayer::Replayer(detail::JobDefinition job, detail::Settings params, const Recording& recording, std::stop_token stop)
    : job_(std::move(job)), params_(std::move(params)), recording_(recording), stop_(std::move(stop)) {}

detail::Plan Replayer::plan(const Choice& choice, std::size_t arrived) const {
  detail::Plan plan;
  plan.graph = detail::build_graph(job_, choice.applied_to(params_));
  plan.graph.inputs.front().source = recording_.source(arrived);
  // The guard was applied when the file was read.
  plan.tuning.emplace_back().max_future = Duration::max();
  plan.workers = arrived < parallel_records ? 1 : 0;
  plan.warn = [](const std::string&) {};
  return plan;
}

detail::Status Replayer::run(detail::Plan plan) const {
  std::stop_source cut_short;
  const std::stop_callback on_stop(stop_, [&] { cut_short.request_stop(); });
  const std::jthread timer([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, longest_replay, [] { return false; });
    if (!done.stop_requested()) cut_short.request_stop();
  });
  detail::Status status = detail::run_plan(std::move(plan), {.stop = cut_short.get_token()});
  if (status.finished) return status;
  if (stop_.stop_requested()) throw Error("weir explore has been stopped");
  throw UsageError(fmt::format("this choice takes more than {} to replay; try a larger window or hop",
                               format_duration(longest_replay)));
}

Replay Replayer::replay(const Choice& choice, std::size_t arrived, const WindowFilter& filter) const {
  Replay replay;
  replay.watermark = recording_.watermark(arrived, choice.delay);
  replay.fates.resize(arrived, Fate::counted);

  detail::Plan planned = plan(choice, arrived);
  detail::OutputSpec& results = output_named(planned.graph, "results");
  visit_rows(results, ResultCollector(results.schema, filter, replay));
  // The two outputs may be visited at once, but never for the same record.
  detail::OutputSpec& late = planned.graph.outputs.at(planned.graph.output_of(detail::OutputKind::late));
  visit_rows(late, [&replay, where = field_named(late.schema, "where")](const void* row, const detail::Meta&) {
    replay.fates.at(std::stoull(*detail::field_value<std::string>(where, row))) = Fate::late;
  });
  for (const detail::NodeStatus& node : run(std::move(planned)).nodes) replay.partly_late += node.partly_late;
  return replay;
}

std::uint64_t Replayer::count_late(const Choice& choice) const {
  return run(plan(choice, recording_.size())).records_late;
}

}  // namespace weir::cli

#include "job/job_context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/side_outputs.hpp"

namespace weir::detail {
namespace {

constexpr unsigned max_workers = 256;

void fill_in_sizes(Sizes& sizes, std::size_t workers) {
  // A chunk makes a message for each worker, so chunks grow and queues shrink to keep both totals in bounds.
  if (sizes.chunk_records == 0) sizes.chunk_records = std::clamp<std::size_t>(workers * 256, 4096, 16'384);
  if (sizes.queue_capacity == 0) sizes.queue_capacity = std::clamp<std::size_t>(32 / workers, 2, 16);
  if (sizes.records_ahead == 0) sizes.records_ahead = 131'072;
  if (sizes.output_bytes == 0) sizes.output_bytes = std::size_t{8} << 20;
}

Plan with_defaults(Plan plan) {
  if (plan.workers == 0) plan.workers = std::min(usable_cores(), max_workers);
  if (plan.workers > max_workers) {
    throw UsageError(fmt::format("--workers {}: at most {} are supported", plan.workers, max_workers));
  }
  if (plan.name.empty()) plan.name = plan.graph.name;
  if (!plan.warn) plan.warn = [](const std::string& text) { fmt::print(stderr, "weir: warning: {}\n", text); };
  plan.tuning.resize(plan.graph.inputs.size());
  fill_in_sizes(plan.sizes, plan.workers);
  for (const InputSpec& input : plan.graph.inputs) {
    if (!input.source) throw UsageError(fmt::format("input '{0}' is not bound: give --input {0}=WHERE", input.name));
    if (plan.recount && input.source->traits().endless) {
      throw UsageError(
          fmt::format("--recount needs inputs that end, and '{0}' does not: for Kafka give --set "
                      "{0}.until=end, and for a file leave out {0}.follow",
                      input.name));
    }
  }
  return plan;
}

}  // namespace

JobContext::JobContext(Plan given)
    : plan(with_defaults(std::move(given))),
      node_metrics(graph().nodes.size() * lanes()),
      disorder(graph().inputs.size() * lanes()),
      inboxes(graph().nodes.size() * lanes()) {
  for (std::size_t lane = 0; lane < lanes(); ++lane) add_loop(false);
  for (std::size_t index = 0; index < graph().outputs.size(); ++index) {
    outputs.emplace_back(graph().outputs[index],
                         Output::Options{.byte_limit = plan.sizes.output_bytes,
                                         .checkpointed = checkpointed(),
                                         .keep_recent_rows = plan.keep_recent_rows,
                                         .only_span = index < late_output(graph()) ? plan.replace : std::nullopt},
                         *plan.clock);
  }
}

std::uint64_t JobContext::state_bytes(std::size_t node) const {
  std::uint64_t bytes = 0;
  for (std::size_t lane = 0; lane < lanes(); ++lane) bytes += node_metrics[cell(node, lane)].state_bytes.get();
  return bytes;
}

Port JobContext::port(const std::string& name, const Schema& schema, bool check_only) const {
  return {.job = plan.name,
          .name = name,
          .schema = schema,
          .shard = plan.shard,
          .recount = plan.recount,
          .checkpointed = checkpointed(),
          .check_only = check_only,
          .warn = plan.warn,
          .count_failure = [] {},
          .stopping = stopping.get_token()};
}

TaskLoop& JobContext::add_loop(bool blocking) {
  TaskLoop& loop = loop_storage_.emplace_back();
  loop.blocking = blocking;
  loops.push_back(&loop);
  return loop;
}

void JobContext::fail() noexcept {
  failure.record_current();
  stopping.request_stop();
  for (TaskLoop* loop : loops) loop->wake();
}

Outcome JobTask::step() noexcept {
  if (job_.failure.happened()) return Outcome::done;
  deadline_ = Uptime::max();
  try {
    return work();
  } catch (...) {
    job_.fail();
    return Outcome::done;
  }
}

}  // namespace weir::detail

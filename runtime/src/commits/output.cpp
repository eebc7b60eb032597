#include "commits/output.hpp"

#include <fmt/format.h>

#include "job/failure.hpp"

namespace weir::detail {

void Output::Writer::write(std::uint64_t epoch, const Rows& rows) {
  if (!output_->only_span_) {
    append(epoch, rows);
    return;
  }
  const auto inside = [&, span = *output_->only_span_](std::size_t row) {
    return span.from <= rows.meta[row].time && rows.meta[row].time < span.to;
  };
  const std::size_t stride = output_->spec_.schema.stride;
  for (std::size_t first = 0, end = 0; first < rows.count; first = end + 1) {
    for (end = first; end < rows.count && inside(end);) ++end;
    if (end > first)
      append(epoch, {rows.data + first * stride, rows.meta + first, end - first, rows.follow_an_operator});
  }
}

void Output::Writer::append(std::uint64_t epoch, const Rows& rows) {
  output_->rows_[lane_].count.add(rows.count);
  if (output_->recent_) output_->recent_->add(lane_, rows);
  if (const Sink* sink = output_->sink()) output_->buffers_.write(lane_, epoch, *sink, rows);
}

Output::Output(const OutputSpec& spec, const Plan& plan)
    : spec_(spec),
      clock_(*plan.clock),
      only_span_(spec.kind == OutputKind::rows ? plan.replace : std::nullopt),
      rows_(plan.lanes()),
      buffers_(plan.lanes(), plan.sizes.output_bytes, plan.checkpointed(spec)) {
  if (plan.keep_recent_rows) recent_.emplace(spec, plan.lanes(), clock_);
  if (const auto step = sink() != nullptr ? sink()->watermark_step() : std::nullopt) watermark_.emplace(*sink(), *step);
}

void Output::with_sink(const std::function<void(Sink&)>& call) const {
  const auto named = [&] { return fmt::format("output '{}': {}", name(), current_message()); };
  waiting_since_.set(clock_.uptime());
  try {
    call(*sink());
    waiting_since_.set(Uptime::max());
  } catch (const UsageError&) {
    throw UsageError(named());
  } catch (const StoppedWaiting&) {
    throw StoppedWaiting(named());
  } catch (...) {
    throw NodeError(named());
  }
}

void Output::commit(Pending& pending, std::uint64_t rows) {
  const Uptime start = clock_.uptime();
  committing_since_.set(start);
  try {
    with_sink([&](Sink& target) { target.commit(pending); });
  } catch (...) {
    count_failure();
    throw;
  }
  committing_since_.set(Uptime::max());
  busy_.add(clock_.uptime() - start);
  committed_.add(rows);
}

void Output::show_backlog(std::uint64_t bytes, bool full) {
  backlog_bytes_.set(bytes);
  backlog_full_.set(full);
}

OutputStatus Output::status() const {
  const auto seconds_since = [this](Uptime since) {
    return since == Uptime::max() ? 0 : to_seconds(clock_.uptime() - since);
  };
  std::uint64_t rows = 0;
  for (const LaneRows& lane : rows_) rows += lane.count.get();
  return {.name = name(),
          .kind = spec_.kind,
          .bound = sink() != nullptr,
          .rows = rows,
          .rows_committed = committed_.get(),
          .rows_inherited = inherited_.get(),
          .commit_failures = failures_.load(std::memory_order_relaxed),
          .pending_bytes = buffers_.held_bytes(),
          .backlog_bytes = backlog_bytes_.get(),
          .backlog_full = backlog_full_.get(),
          .committing_seconds = seconds_since(committing_since_.get()),
          .waiting_seconds = seconds_since(waiting_since_.get()),
          .busy_seconds = to_seconds(busy_.get())};
}

LatestRows Output::recent_rows() const { return recent_ ? recent_->get() : LatestRows{}; }

Outputs make_outputs(const Plan& plan) {
  Outputs outputs;
  for (const OutputSpec& spec : plan.graph.outputs) outputs.emplace_back(spec, plan);
  return outputs;
}

}  // namespace weir::detail

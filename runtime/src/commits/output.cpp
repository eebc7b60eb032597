#include "commits/output.hpp"

#include <fmt/format.h>

#include "job/failure.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t output_block_bytes = std::size_t{256} << 10;
constexpr std::size_t recent_row_limit = 500;
// Bounds what the live page costs a fast job.
constexpr std::size_t recent_rows_a_period = 500;
constexpr Uptime recent_period = std::chrono::milliseconds{100};

}  // namespace

Output::Output(const OutputSpec& spec, Options options, const Clock& clock)
    : spec_(spec), options_(options), clock_(clock) {}

void Output::connect(TaskLoop& reader, std::span<TaskLoop* const> writers) {
  reader_ = &reader;
  writers_.assign(writers.begin(), writers.end());
}

void Output::write(std::uint64_t epoch, const Rows& rows, std::string& scratch) {
  if (!options_.only_span) {
    append(epoch, rows, scratch);
    return;
  }
  const auto inside = [&, span = *options_.only_span](std::size_t row) {
    return span.from <= rows.meta[row].time && rows.meta[row].time < span.to;
  };
  for (std::size_t first = 0, end = 0; first < rows.count; first = end + 1) {
    for (end = first; end < rows.count && inside(end);) ++end;
    if (end > first) append(epoch, {rows.data + first * spec_.schema.stride, rows.meta + first, end - first}, scratch);
  }
}

void Output::append(std::uint64_t epoch, const Rows& rows, std::string& scratch) {
  rows_.fetch_add(rows.count, std::memory_order_relaxed);
  if (options_.keep_recent_rows) remember(rows);
  if (sink() == nullptr) return;
  scratch.clear();
  sink()->encode(rows, scratch);
  if (scratch.empty()) return;

  bool wake_reader = false;
  {
    const std::lock_guard lock(mutex_);
    EncodedRows& held = epochs_[slot(epoch)];
    const bool was_half_full = half_full(epoch);
    wake_reader = held.blocks.empty() && !options_.checkpointed;
    if (held.blocks.empty() || held.blocks.back().size() >= output_block_bytes) held.blocks.emplace_back();
    held.blocks.back() += scratch;
    held.rows += rows.count;
    held.bytes += scratch.size();
    held_bytes_[slot(epoch)] = held.bytes;
    wake_reader = wake_reader || half_full(epoch) != was_half_full;
  }
  if (wake_reader) reader_->wake();
}

EncodedRows Output::take(std::uint64_t epoch) {
  EncodedRows taken;
  {
    const std::lock_guard lock(mutex_);
    std::swap(taken, epochs_[slot(epoch)]);
    held_bytes_[slot(epoch)] = 0;
  }
  if (taken.bytes >= options_.byte_limit) {
    for (TaskLoop* writer : writers_) writer->wake();
  }
  return taken;
}

void Output::with_sink(const std::function<void(Sink&)>& call) const {
  try {
    call(*sink());
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("output '{}': {}", name(), error.what()));
  } catch (...) {
    throw NodeError(fmt::format("output '{}': {}", name(), current_message()));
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

OutputStatus Output::status() const {
  const Uptime since = committing_since_.get();
  return {.name = name(),
          .kind = spec_.kind,
          .bound = sink() != nullptr,
          .rows = rows_.load(std::memory_order_relaxed),
          .rows_committed = committed_.get(),
          .commit_failures = failures_.load(std::memory_order_relaxed),
          .pending_bytes = held_bytes_[0].load() + held_bytes_[1].load(),
          .committing_seconds = since == Uptime::max() ? 0 : to_seconds(clock_.uptime() - since),
          .busy_seconds = to_seconds(busy_.get())};
}

void Output::remember(const Rows& rows) {
  const std::unique_lock lock(recent_mutex_, std::try_to_lock);
  if (!lock) return;
  if (const Uptime now = clock_.uptime(); now - recent_period_start_ >= recent_period) {
    recent_period_start_ = now;
    recent_in_period_ = 0;
  }
  const std::size_t count = std::min(rows.count, recent_rows_a_period - recent_in_period_);
  recent_in_period_ += count;
  for (std::size_t row = rows.count - count; row < rows.count; ++row) {
    if (recent_.size() == recent_row_limit) recent_.pop_front();
    append_json_record(spec_.schema, rows.data + row * spec_.schema.stride, recent_.emplace_back());
  }
}

std::vector<std::string> Output::recent_rows() const {
  const std::lock_guard lock(recent_mutex_);
  return {recent_.begin(), recent_.end()};
}

Outputs make_outputs(const Plan& plan) {
  Outputs outputs;
  for (const OutputSpec& spec : plan.graph.outputs) {
    outputs.emplace_back(spec,
                         Output::Options{.byte_limit = plan.sizes.output_bytes,
                                         .checkpointed = plan.checkpointed(),
                                         .keep_recent_rows = plan.keep_recent_rows,
                                         .only_span = spec.kind == OutputKind::rows ? plan.replace : std::nullopt},
                         *plan.clock);
  }
  return outputs;
}

}  // namespace weir::detail

#include "commits/committer.hpp"

#include <algorithm>
#include <utility>

#include "weir/detail/assert.hpp"

namespace weir::detail {
namespace {

// Under load this bounds how often the thread wakes. After a lull each worker's rows still go out at once.
constexpr Uptime steady_commit_interval = std::chrono::milliseconds{2};

class RowsInMemory final : public Pending {
 public:
  RowsInMemory(std::uint64_t id, const EncodedRows& rows) : id_(id), rows_(rows) {}

  [[nodiscard]] std::uint64_t id() const override { return id_; }
  void read(const std::function<void(std::string_view)>& consume) override {
    for (const std::string_view part : rows_.parts) consume(part);
  }

 private:
  std::uint64_t id_;
  const EncodedRows& rows_;
};

}  // namespace

Committer::Committer(JobContext& job, Output& output, TaskLoop& loop, TaskLoop& coordinator)
    : JobTask(job), output_(output), loop_(loop), coordinator_(coordinator) {
  if (OutputWatermark* watermark = output.watermark(); watermark != nullptr && !job.plan.checkpointed(output.spec()))
    watermark->wake_on_news(loop);
}

void Committer::offer(std::unique_ptr<Pending> commit, std::uint64_t rows) {
  {
    const std::lock_guard lock(mutex_);
    assert_that(!orders_.commit && !orders_.close_as_finished, "an open output is offered one commit at a time");
    orders_.commit = std::move(commit);
    orders_.rows = rows;
  }
  loop_.wake();
}

void Committer::note_state_saved() {
  {
    const std::lock_guard lock(mutex_);
    orders_.state_is_saved = true;
  }
  loop_.wake();
}

void Committer::close(bool finished) {
  {
    const std::lock_guard lock(mutex_);
    orders_.close_as_finished = finished;
  }
  loop_.wake();
}

Committer::Report Committer::take_report() {
  const std::lock_guard lock(mutex_);
  return std::exchange(report_, {});
}

Committer::Orders Committer::take_orders() {
  const std::lock_guard lock(mutex_);
  return {std::move(orders_.commit), orders_.rows, std::exchange(orders_.state_is_saved, false),
          orders_.close_as_finished};
}

template <class Field>
void Committer::report(Field Report::* field, Field value) {
  {
    const std::lock_guard lock(mutex_);
    report_.*field = std::move(value);
  }
  coordinator_.wake();
}

Outcome Committer::work() try {
  const Orders orders = take_orders();
  if (is_abandoned_) {
    output_.buffers().take(0, [](const EncodedRows& /*rows*/) {});
    return orders.close_as_finished ? Outcome::done : Outcome::idle;
  }
  if (orders.state_is_saved) output_.with_sink([](Sink& sink) { sink.state_is_saved(); });
  if (orders.commit) {
    output_.commit(*orders.commit, orders.rows);
    output_.with_sink([&](Sink& sink) { report(&Report::state, {sink.state()}); });
    return Outcome::worked;
  }
  const bool closing = orders.close_as_finished.has_value();
  if (!job().plan.checkpointed(output_.spec())) {
    if (const Outcome outcome = commit_from_memory(closing); outcome != Outcome::idle) return outcome;
  }
  if (!closing) return Outcome::idle;
  output_.with_sink([&](Sink& sink) { sink.close(*orders.close_as_finished); });
  report(&Report::closed, true);
  return Outcome::done;
} catch (const StoppedWaiting& error) {
  // Without a checkpoint to keep them, the rows are lost. A tap must not cost the job its last checkpoint.
  if (!job().plan.checkpointed() || !job().control.stop_requested()) throw;
  if (output_.spec().kind == OutputKind::tap) {
    job().plan.warn(error.what());
    is_abandoned_ = true;
    return Outcome::worked;
  }
  report(&Report::gave_up, {error.what()});
  return Outcome::done;
}

Outcome Committer::commit_from_memory(bool closing) {
  // Before the rows are taken, so that none from before it is left behind.
  const Time watermark = output_.watermark() != nullptr ? output_.watermark()->latest() : minus_infinity;
  if (output_.buffers().held_bytes() == 0) return commit_watermark(watermark) ? Outcome::worked : Outcome::idle;
  const Uptime now = job().uptime();
  if (now < spent_until_ && !closing && !output_.buffers().half_full(0)) {
    wake_by(spent_until_);
    return Outcome::idle;
  }
  const Uptime full_bucket = now - steady_commit_interval * static_cast<std::int64_t>(2 * job().lanes() + 2);
  spent_until_ = std::clamp(spent_until_, full_bucket, now) + steady_commit_interval;

  output_.buffers().take(0, [this](const EncodedRows& rows) { commit_at_once(rows); });
  commit_watermark(watermark);
  return Outcome::worked;
}

void Committer::commit_at_once(const EncodedRows& rows) {
  RowsInMemory pending(++last_id_, rows);
  output_.commit(pending, rows.rows);
  output_.with_sink([](Sink& sink) { sink.state_is_saved(); });
}

bool Committer::commit_watermark(Time watermark) {
  const std::string bytes = watermark != minus_infinity ? output_.watermark()->encode_news(watermark) : std::string();
  const std::string_view part = bytes;
  if (!part.empty()) commit_at_once({.parts = {&part, 1}, .rows = 0, .bytes = part.size()});
  return !part.empty();
}

}  // namespace weir::detail

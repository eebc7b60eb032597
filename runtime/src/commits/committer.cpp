#include "commits/committer.hpp"

namespace weir::detail {
namespace {

// Under load this bounds how often the thread wakes. After a lull each worker's rows still go out at once.
constexpr Uptime steady_commit_interval = std::chrono::milliseconds{2};

class RowsInMemory final : public Pending {
 public:
  RowsInMemory(std::uint64_t id, const EncodedRows& rows) : id_(id), rows_(rows) {}

  [[nodiscard]] std::uint64_t id() const override { return id_; }
  void read(const std::function<void(std::string_view)>& consume) override {
    for (const std::string& block : rows_.blocks) consume(block);
  }

 private:
  std::uint64_t id_;
  const EncodedRows& rows_;
};

}  // namespace

Committer::Committer(JobContext& job, Output& output, const std::atomic<Ending>& ending)
    : JobTask(job), output_(output), ending_(ending) {}

Outcome Committer::work() {
  const Ending ending = ending_.load();
  if (output_.held_bytes(0) == 0) {
    if (ending == Ending::not_yet) return Outcome::idle;
    output_.with_sink([&](Sink& sink) { sink.close(ending == Ending::finished); });
    return Outcome::done;
  }

  const Uptime now = job().uptime();
  if (now < spent_until_ && ending == Ending::not_yet && !output_.half_full(0)) {
    wake_by(spent_until_);
    return Outcome::idle;
  }
  const Uptime full_bucket = now - steady_commit_interval * static_cast<std::int64_t>(2 * job().lanes() + 2);
  spent_until_ = std::clamp(spent_until_, full_bucket, now) + steady_commit_interval;

  const EncodedRows rows = output_.take(0);
  RowsInMemory pending(++commits_, rows);
  output_.commit(pending, rows.rows);
  return Outcome::worked;
}

}  // namespace weir::detail

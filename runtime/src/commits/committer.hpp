// Makes every call on one open sink but `encode`, on a thread of its own, so that its waits hold up nothing else.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "commits/output.hpp"
#include "job/job_task.hpp"

namespace weir::detail {

/// Under checkpoints it commits what the coordinator offers. Without them it takes the rows from memory as they come.
/// The public functions are for the coordinator's thread.
class Committer final : public JobTask {
 public:
  struct Report {
    /// The commit that was offered has been made, and this is the sink's state after it.
    std::optional<std::string> state;
    bool closed = false;
    /// The job is stopping, and this is why the sink could not go on. It is not called again.
    std::optional<std::string> gave_up;
  };

  /// `loop` runs it, and `coordinator` is woken for each report.
  Committer(JobContext& job, Output& output, TaskLoop& loop, TaskLoop& coordinator);

  [[nodiscard]] Output& output() const { return output_; }

  /// Only once the last commit has been reported.
  void offer(std::unique_ptr<Pending> commit, std::uint64_t rows);
  /// The state of the last report is in a durable manifest. Call it before the next offer.
  void note_state_saved();
  /// No more rows will come. `finished`: the inputs ended, as opposed to the job being stopped.
  void close(bool finished);
  /// What has happened since the last call.
  Report take_report();

 private:
  struct Orders {
    std::unique_ptr<Pending> commit;
    std::uint64_t rows = 0;
    bool state_is_saved = false;
    std::optional<bool> close_as_finished;
  };

  Outcome work() override;
  Orders take_orders();
  Outcome commit_from_memory(bool closing);
  void commit_at_once(const EncodedRows& rows);
  /// Returns whether it had moved on by a step.
  bool commit_watermark(Time watermark);
  template <class Field>
  void report(Field Report::* field, Field value);

  Output& output_;
  TaskLoop& loop_;
  TaskLoop& coordinator_;

  std::mutex mutex_;
  Orders orders_;
  Report report_;

  /// The rest is for commits from memory.
  std::uint64_t last_id_ = 0;
  /// Its rows are thrown away, so that the lanes can reach the last barrier.
  bool is_abandoned_ = false;
  /// A token bucket, kept as the time at which it would be empty.
  Uptime spent_until_ = Uptime::min();
};

}  // namespace weir::detail

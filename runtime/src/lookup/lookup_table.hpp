// One lookup table of a running job: its first reading, and then the task that keeps it up to date.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "lookup/table_reader.hpp"
#include "weir/internal/lookup_source.hpp"

namespace weir::detail {

/// For one thread at a time, but for `current` and `status`, which any may call.
class LookupTable {
 public:
  /// `changed` is called after each new snapshot. `stopping` cuts short whatever it is doing.
  LookupTable(JobContext& job, const LookupSpec& spec, std::stop_token stopping, std::function<void()> changed);
  ~LookupTable();

  /// Reads it to its end, on as many threads as the job has workers. Throws if that fails.
  void load(bool check_only);
  /// Whether it has been loaded, and may change from now on.
  [[nodiscard]] bool needs_tending() const;
  /// From now on its source wakes `loop`. Before any call of `tend`.
  void attach(TaskLoop& loop) { loop_ = &loop; }
  /// Does what is due, which may take long. Returns when to call it again, unless the loop is woken first. A reading
  /// that fails is counted and warned of; this throws only for what must end the job.
  Uptime tend();

  [[nodiscard]] Snapshot current() const;
  [[nodiscard]] LookupStatus status() const;

 private:
  /// A topic, from the end of its last whole reading.
  struct Following {
    LookupSource::Opened opened;
    /// For each partition, when it was last known to be read to its end.
    std::vector<Uptime> caught_up_at;
    std::optional<TableReader> reader;
  };

  [[nodiscard]] bool is_followed() const;
  [[nodiscard]] SourceStart source_start(TaskLoop& waker, bool check_only);
  [[nodiscard]] TableReader::Setup reader_setup(MessageKeys* keys, std::size_t threads);
  /// Null if the source knows that nothing has changed.
  Snapshot read_whole(bool is_first, bool check_only);
  void read_again();
  Uptime follow();
  void publish_changes(Snapshot next);
  void publish(Snapshot next);
  void free_unused_snapshots();

  void reject(const RejectedRecord& row);
  void note_failure();
  void warn(const std::string& text) const;

  JobContext& job_;
  const LookupSpec& spec_;
  LookupSource& source_;
  std::stop_token stopping_;
  std::function<void()> changed_;
  /// None if it is never read again.
  std::optional<Duration> refresh_;
  TableMemory memory_;

  /// Guards the next two.
  mutable std::mutex mutex_;
  Snapshot current_;
  /// What readings have warned of, so that the next does not again.
  std::set<std::string> warnings_;

  /// Kept until no worker holds them, so that no worker has to free a large table.
  std::vector<Snapshot> retired_;
  /// A topic's. Null from a failure until it has been read whole again.
  std::unique_ptr<MessageKeys> message_keys_;
  /// Whole readings wait on it.
  TaskLoop waker_;
  TaskLoop* loop_ = nullptr;
  std::optional<Following> following_;
  Uptime due_{};
  /// Of the failures in a row, if the last reading was one.
  std::optional<Uptime> warned_at_;

  std::atomic<bool> loaded_ = false;
  Count rows_;
  Metric<Uptime> current_at_;
  std::atomic<std::uint64_t> failed_readings_ = 0;
  std::atomic<std::uint64_t> skipped_rows_ = 0;
  Count changes_;
  Count changes_behind_;
};

}  // namespace weir::detail

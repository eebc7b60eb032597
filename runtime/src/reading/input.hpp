// One input's partitions and their watermarks.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "checkpoint/saved_job.hpp"
#include "job/job_context.hpp"
#include "job/topology.hpp"
#include "reading/rate_limit.hpp"
#include "weir/internal/progress.hpp"

namespace weir::detail {

class Input;

/// Guarded by the scheduler's lock, but for `shown` and `next`, which any thread may read, and `reader`, which belongs
/// to the worker that set `being_taken`.
struct PartitionState {
  [[nodiscard]] Stamp head() const { return {record.watermark, {ordinal, 0, record.next_place}}; }
  [[nodiscard]] bool in_flight() const { return tickets != turn; }

  Input* input = nullptr;
  std::unique_ptr<Partition> reader;
  /// Its `Place::partition`.
  std::uint32_t ordinal = 0;
  SavedPartition record;

  /// Chunks are numbered as they are taken, and enter the stream in that order.
  std::uint64_t tickets = 0;
  std::uint64_t turn = 0;
  bool being_taken = false;
  /// The reader has ended, though chunks may still be in flight.
  bool exhausted = false;

  /// When it had nothing: it is asked again at this time, or once its source has signalled.
  Uptime retry_at = Uptime::min();
  std::uint64_t signals_when_asked = 0;
  std::optional<Uptime> dry_since;
  std::optional<Uptime> silent_since;
  bool warned_of_silence = false;

  /// (watermark after, records) of each chunk that is beyond the lowest partition of its group.
  std::deque<std::pair<Time, std::size_t>> chunks_ahead;
  std::size_t records_ahead = 0;

  struct Shown {
    std::string name;
    std::uint32_t number = 0;
    Count records, rejected, read, total;
    Metric<Time> watermark{minus_infinity};
    Metric<bool> idle, paused, waiting;
  } shown;
  std::atomic<const PartitionState*> next = nullptr;
};

/// The job's and the user's options for an input, resolved. Immutable.
struct InputRules {
  InputRules(const Plan& plan, std::size_t input);

  bool by_clock = false;
  /// The watermark stays at minus infinity until the input ends.
  bool held = false;
  bool endless = false;
  bool skip_bad_records = false;
  Duration delay{};
  std::optional<Duration> idle;
  std::optional<Duration> max_future;
};

/// Guarded by the scheduler's lock, but for `signal`, `status` and the constant members.
class Input {
 public:
  Input(JobContext& job, std::size_t input_index, InputRole input_role);

  /// Partitions start no lower than `floor`, the watermark that the operators downstream were restored to.
  void open(const SavedInput* saved, Time floor, bool check_only);
  /// Whether any partition was added.
  bool discover(Uptime now);
  /// When `discover` is next worth calling.
  [[nodiscard]] Uptime next_discovery() const { return rules.endless ? next_discovery_ : Uptime::max(); }
  [[nodiscard]] std::span<const std::unique_ptr<PartitionState>> partitions() const { return partitions_; }

  /// Notes that a source may have more. From any thread.
  void signal();
  /// Lets dry partitions see the signals so far, and tells whether there were any. It is not done on every look,
  /// or a source that signals without pause would keep the workers asking its empty partitions.
  bool notice_signals();
  [[nodiscard]] bool is_dry(const PartitionState& partition, Uptime now) const;
  void note_asked(PartitionState& partition) const { partition.signals_when_asked = signals_noticed_; }
  void note_records(PartitionState& partition);
  /// `others` is the highest watermark in the input's group.
  void note_dry(PartitionState& partition, Poll poll, Uptime now, Time others);

  void raise_watermark(PartitionState& partition, Time watermark);
  /// Processing time: reads the clock, and moves every partition's watermark to it.
  Time tick();
  void end_if_drained(PartitionState& partition);

  [[nodiscard]] bool ended() const;
  const Progress& progress();
  /// Rises with every change that a checkpoint would hold.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  void note_change() { ++version_; }
  /// With no chunk in flight.
  [[nodiscard]] SavedInput save() const;
  [[nodiscard]] InputStatus status() const;

  const std::size_t index;
  const InputSpec& spec;
  const InputRole role;
  const InputRules rules;
  RateLimit rate;

 private:
  void add(std::unique_ptr<Partition> reader, SavedPartition record);
  void follow_others(PartitionState& partition, Uptime now, Time others);

  JobContext& job_;
  /// The worker that a signal wakes.
  TaskLoop& listener_;
  std::vector<std::unique_ptr<PartitionState>> partitions_;
  std::atomic<const PartitionState*> first_shown_ = nullptr;
  std::atomic<std::uint64_t> signals_ = 0;
  std::uint64_t signals_noticed_ = 0;
  Uptime next_discovery_{};
  std::uint64_t version_ = 1;
  std::uint64_t progress_version_ = 0;
  Progress progress_;
  Time floor_ = minus_infinity;
  Time clock_time_ = minus_infinity;
  /// When the whole input fell idle, and its watermark then.
  std::optional<std::pair<Uptime, Time>> idle_from_;
};

}  // namespace weir::detail

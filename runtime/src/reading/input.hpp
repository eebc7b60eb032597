// One input: it owns the partitions, and passes each of their answers to the parts that keep their watermarks, their
// idleness and the order in which they are asked.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/job_context.hpp"
#include "job/topology.hpp"
#include "reading/idleness.hpp"
#include "reading/rate_limit.hpp"
#include "reading/read_queue.hpp"
#include "reading/watermarks.hpp"
#include "shuffle/other_shards.hpp"

namespace weir::detail {

/// Guarded by the scheduler's lock, but for the constant members and where a function says otherwise.
class Input {
 public:
  Input(JobContext& job, std::size_t input_index, InputRole input_role);

  /// Before any task runs. Partitions start no lower than `floor`, the watermark that the operators downstream were
  /// restored to.
  void open(const SavedInput* saved, Time floor, bool check_only);
  /// Before any task runs. `others` outlives the input.
  void share_with(const OtherShards& others) { others_ = &others; }
  /// From any thread: there may be something to read now.
  void wake();
  [[nodiscard]] std::span<const std::unique_ptr<PartitionState>> partitions() const { return partitions_; }

  /// When the source should next be asked for new partitions. It is never, between the two calls below.
  [[nodiscard]] Uptime next_discovery() const { return next_discovery_; }
  void begin_discovery() { next_discovery_ = Uptime::max(); }
  void finish_discovery(Source::Partitions readers, Uptime now);

  void note_records(PartitionState& partition);
  /// Returns a warning for the user, if the partition has now held the watermark back for too long.
  std::optional<std::string> note_dry(PartitionState& partition, Poll poll, Uptime now,
                                      const NeighbourProgress& neighbours);
  /// Counts a chunk whose turn it is, and says where it starts.
  ChunkStart admit(PartitionState& partition, const ChunkSummary& chunk);
  /// Ends the partition if its reader has ended and its last chunk is in.
  void end_if_drained(PartitionState& partition);

  void poll_again_if_idle();
  /// For the status: this ready partition is paused, and so are all that come after it. Null if none is.
  void show_paused_from(const PartitionState* partition);

  [[nodiscard]] const Watermarks& watermarks() const { return watermarks_; }
  [[nodiscard]] const Progress& progress() const { return watermarks_.progress(); }
  [[nodiscard]] ProgressElsewhere elsewhere() const { return others_ ? others_->of_input(index) : ProgressElsewhere{}; }

  /// Without the lock, while the `BarrierGate` is closed and empty.
  [[nodiscard]] SavedInput save() const;
  /// Any thread may call these three.
  [[nodiscard]] bool is_idle() const { return idleness_.all_idle(); }
  [[nodiscard]] bool ended() const { return !rules.endless && watermarks_.open_count() == 0; }
  [[nodiscard]] InputStatus status() const;

  const std::size_t index;
  const InputSpec& spec;
  const InputRole role;
  const InputRules rules;
  RateLimit rate;
  ReadQueue queue;

 private:
  void add(std::unique_ptr<Partition> reader, SavedPartition record);
  void add_new(Source::Partitions readers);

  JobContext& job_;
  const OtherShards* others_ = nullptr;
  Watermarks watermarks_;
  Idleness idleness_;
  std::vector<std::unique_ptr<PartitionState>> partitions_;
  std::atomic<const PartitionState*> first_partition_ = nullptr;
  /// By each partition's index: a warning has named it since its last record.
  std::vector<bool> warned_of_silence_;
  /// Where a new partition's watermark starts.
  Time floor_ = minus_infinity;
  Uptime next_discovery_;
  Metric<Time> paused_from_{plus_infinity};
};

}  // namespace weir::detail

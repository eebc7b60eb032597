// What the notices in the job's topic add up to: the job's record, and the latest word of each shard.
#pragma once

#include <optional>
#include <vector>

#include "cluster/job_record.hpp"
#include "weir/internal/cluster_brokers.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

/// An owner posts one each second. Nothing but the end of the job waits for them, and no result depends on them.
struct ShardNotice {
  std::string run_id;
  std::uint32_t shard = 0;
  /// `ShardOwner::number`.
  std::uint64_t owner = 0;
  std::string process;
  Time at;
  ShardStatus::State state = ShardStatus::State::no_owner;
  bool has_checkpoint = false;
  Time watermark = minus_infinity;
  /// Over the shard's whole life.
  std::uint64_t records_in = 0;
  std::uint64_t records_late = 0;
  std::uint64_t records_partly_late = 0;
  std::uint64_t records_rejected = 0;
};
WEIR_RECORD(ShardNotice, run_id, shard, owner, process, at, state, has_checkpoint, watermark, records_in, records_late,
            records_partly_late, records_rejected)

/// Not thread-safe.
class NoticeBoard {
 public:
  /// As `ClusterBrokers::read_notices`.
  void read(ClusterBrokers& brokers, bool wait);
  /// Several processes may each propose a record. The first in the topic holds.
  static void propose(ClusterBrokers& brokers, const JobRecord& record);
  void post(ClusterBrokers& brokers, const ShardNotice& notice);

  [[nodiscard]] const std::optional<JobRecord>& record() const { return record_; }
  /// The rest need the record. A shard of which there is no word has a default notice.
  [[nodiscard]] const ShardNotice& latest(std::uint32_t shard) const { return shards_.at(shard); }
  [[nodiscard]] bool all_finished() const;
  /// Sets the shards, and the counts of the job's whole life.
  void add_to(Status& status) const;

 private:
  void note(ShardNotice notice);

  std::optional<JobRecord> record_;
  std::vector<ShardNotice> shards_;
};

}  // namespace weir::detail

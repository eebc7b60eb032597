// One process of a cluster: it runs the shards that the group gives it, until all have finished or it is stopped.
#pragma once

#include <map>
#include <mutex>

#include "cluster/notice_board.hpp"
#include "cluster/shard_thread.hpp"

namespace weir::detail {

class ClusterMember final : public JobRun {
 public:
  /// `whole` is the plan that `job` and `options` give, with its defaults. It is never run: each shard gets a new one.
  ClusterMember(Plan whole, JobDefinition job, RunOptions options);
  ~ClusterMember() override;

  void check() override;
  /// Settles the job's record or agrees with it, and makes the topics.
  void start() override;
  void run() override;
  void request_stop() override { stop_.request_stop(); }
  [[nodiscard]] const Graph& graph() const override { return whole_.graph(); }
  [[nodiscard]] Status status() const override;
  [[nodiscard]] LatestRows recent_rows(std::size_t output) const override;

 private:
  using SteadyTime = std::chrono::steady_clock::time_point;

  struct OwnShard {
    /// Null while it waits to be started.
    std::unique_ptr<ShardThread> thread;
    SteadyTime start_at{};
  };

  [[nodiscard]] Plan make_plan_again() const;
  std::unique_ptr<ClusterBrokers> connect(bool check_only) const;
  void tend_shards();
  void start_shard(std::uint32_t number, OwnShard& shard);
  /// Stops them side by side, and waits for them.
  void give_up(const std::vector<std::uint32_t>& shards, bool lost);
  void retire(OwnShard& shard);
  void post_notice(std::uint32_t number, const ShardThread& thread);
  void publish_board();

  JobDefinition job_;
  RunOptions options_;
  std::function<void(const std::string&)> warn_;
  std::function<void(const std::string&)> log_;
  bool keeps_recent_rows_;
  JobRecord own_record_;
  Execution whole_;
  /// `HOST:PID`
  std::string process_;
  std::stop_source stop_;
  SteadyTime created_at_ = std::chrono::steady_clock::now();

  /// These are for the thread that calls `start` and `run`.
  std::unique_ptr<ClusterBrokers> brokers_;
  NoticeBoard board_;
  SteadyTime next_notices_{};

  /// That thread changes the rest under the lock.
  mutable std::mutex mutex_;
  std::map<std::uint32_t, OwnShard> shards_;
  /// The totals of the shards that have left, and what the board says.
  Status base_;
  std::vector<LatestRows> last_rows_;
};

}  // namespace weir::detail

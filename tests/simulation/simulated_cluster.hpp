// Runs a job's shards on one thread over a model of Kafka, each through the code that a real process runs it with.
#pragma once

#include <list>
#include <map>

#include "cluster/shard_run.hpp"
#include "simulation/model_kafka.hpp"
#include "simulation/model_table.hpp"
#include "simulation/seeded_executor.hpp"

namespace weir::simulation {

/// By the output's name.
using Tables = std::map<std::string, ModelTable>;

/// What clusters went through, so that a test can tell that they went through something.
struct ClusterTally {
  std::uint64_t kills = 0;
  std::uint64_t freezes = 0;
  std::uint64_t moves = 0;
  std::uint64_t lost_answers = 0;
  /// Former owners that fenced their successors.
  std::uint64_t stale_fences = 0;
  /// Clusters in which one sender's transaction had another's messages in the middle of it.
  std::uint64_t interleavings = 0;
  std::uint64_t savepoints = 0;
  std::uint64_t parcels_in_savepoints = 0;
  std::uint64_t late = 0;
  std::uint64_t rows = 0;
};

class SimulatedCluster {
 public:
  enum class Fault : std::uint8_t { kill, freeze, move, lost_answer, stale_fence };

  struct Setup {
    std::uint32_t shards = 1;
    /// That of the whole job, with its sources. The cluster binds the outputs.
    std::function<detail::Plan()> make_plan;
    detail::StateLog::Sizes log_sizes{};
    bool fences = true;
    /// That of a cluster which has run before.
    std::optional<detail::ClusterStart> start{};
  };

  /// The references outlive it. No shard has an owner yet.
  SimulatedCluster(Setup setup, Tables& tables, SimulatedClock& clock, Dice& dice, ClusterTally& tally);
  ~SimulatedCluster();

  [[nodiscard]] ModelKafka& kafka() { return kafka_; }
  [[nodiscard]] const detail::ClusterStart& start() const { return start_; }

  /// One step of one process, or the start of an owner for a shard that needs one.
  void step();
  /// It strikes the shard's owner, now or in the middle of its next commit.
  void strike(std::uint32_t shard, Fault fault);
  /// The shard's owner is killed, and it gets no other for as long as this is set.
  void withhold(std::uint32_t shard, bool withheld);
  /// Each shard is stopped, as by SIGTERM.
  void stop() { is_stopping_ = true; }

  /// Every shard has finished or has been stopped, and no former owner is left.
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] bool is_finished() const;
  /// That of the shard's owner.
  [[nodiscard]] detail::Status status(std::uint32_t shard) const;
  /// Once it is done.
  void take_savepoint(detail::FileSystem& files, const std::string& target);

 private:
  struct Owner {
    std::uint32_t shard = 0;
    std::uint64_t lease = 0;
    std::optional<detail::ShardRun> run{};
    std::optional<SeededExecutor> executor{};
    /// It does nothing before this step.
    std::uint64_t frozen_until = 0;
    std::optional<Fault> fault_in_commit{};
    bool is_dead = false;
    /// How many of its calls are on the stack.
    int busy = 0;
  };
  struct Shard {
    std::uint64_t lease = 0;
    bool needs_owner = true;
    bool is_withheld = false;
    /// Of the last owner that ended well, until another starts.
    std::optional<detail::Status> ended{};
  };

  [[nodiscard]] std::string where_shards_stand() const;
  void start_owner(std::uint32_t shard);
  /// Returns false if no process could take a step.
  bool step_an_owner();
  void end_owner(Owner& owner);
  void interrupt(Owner& owner, bool has_taken_effect);
  void apply(Owner& owner, Fault fault);
  void step_others(std::uint64_t until);
  [[nodiscard]] bool holds_lease(const Owner& owner) const { return shards_[owner.shard].lease == owner.lease; }
  void revoke(std::uint32_t shard);

  Setup setup_;
  Tables& tables_;
  SimulatedClock& clock_;
  Dice& dice_;
  ClusterTally& tally_;
  ModelKafka kafka_;
  std::unique_ptr<detail::FileSystem> scratch_ = detail::make_memory_files();
  detail::ClusterStart start_;
  std::vector<Shard> shards_;
  std::list<Owner> owners_;
  std::uint64_t steps_ = 0;
  bool is_stopping_ = false;
  /// A broken promise that was found inside a call from the engine, which would catch an exception.
  std::string broken_;
};

}  // namespace weir::simulation

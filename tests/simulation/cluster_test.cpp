// WEIR_SIMULATION_HISTORIES and WEIR_SIMULATION_SEED work here as they do for one machine.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "simulation/cluster_history.hpp"
#include "simulation/scripted_source.hpp"
#include "simulation/seeded_histories.hpp"
#include "weir/job.hpp"

namespace weir::simulation {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

TEST(ClusterSimulation, EveryHistoryGivesTheRowsOfOneUndisturbedProcess) {
  ClusterTally tally;
  const std::uint64_t count = run_seeded_histories([&](std::uint64_t seed) { run_cluster_history(seed, tally); });
  fmt::print(
      "{} histories: {} kills, {} freezes, {} moves, {} lost answers, {} stale fences, {} with interleaved "
      "transactions; {} savepoints with {} segments of parcels; {} rows, {} late\n",
      count, tally.kills, tally.freezes, tally.moves, tally.lost_answers, tally.stale_fences, tally.interleavings,
      tally.savepoints, tally.parcels_in_savepoints, tally.rows, tally.late);
  // Histories in which nothing happens would pass too.
  for (const std::uint64_t seen : {tally.kills, tally.freezes, tally.moves, tally.lost_answers, tally.stale_fences,
                                   tally.interleavings, tally.savepoints, tally.parcels_in_savepoints, tally.late}) {
    EXPECT_GE(seen, count / 20);
  }
}

// A shard restarts with one operator at the end of its input, and the next one part of the way there.
TEST(ClusterSimulation, AnOperatorThatIsRestoredAtTheEndPassesOnItsLastWatermarkFirst) {
  ClusterTally tally;
  EXPECT_NO_THROW(run_cluster_history(5476, tally));
}

// A savepoint is taken while one shard has emitted windows, and another has no watermark yet.
TEST(ClusterSimulation, EmptyWindowsGoOnFromASavepointWhoseShardsWereNotInStep) {
  ClusterTally tally;
  EXPECT_NO_THROW(run_cluster_history(57390, tally));
}

/// The first seed whose history ends with other rows, or 0.
std::uint64_t first_seed_with_wrong_rows(Sabotage sabotage) {
  ClusterTally tally;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    try {
      run_cluster_history(seed, tally, sabotage);
    } catch (const std::exception& error) {
      if (std::string_view(error.what()).find("where the uninterrupted run has '") != std::string_view::npos)
        return seed;
    }
  }
  return 0;
}

TEST(ClusterSimulation, ItFailsWithoutFencing) { EXPECT_NE(first_seed_with_wrong_rows(Sabotage::no_fencing), 0U); }

TEST(ClusterSimulation, ItFailsWithoutTheSendersProgress) {
  EXPECT_NE(first_seed_with_wrong_rows(Sabotage::no_waiting_for_senders), 0U);
}

/// Counts each key in each ten seconds of a live input, which the test adds to.
class LiveCluster : public ::testing::Test {
 protected:
  void start(std::uint32_t shards, std::size_t partitions) {
    script.resize(partitions);
    cluster.emplace(SimulatedCluster::Setup{shards, [this] { return make_plan(); }, {.slack_bytes = 0}}, tables, clock,
                    dice, tally);
  }

  detail::Plan make_plan() {
    detail::Plan plan;
    plan.graph = detail::build_graph(define_job("live",
                                                [this](Job& job) {
                                                  job.input<Event>("events", &Event::time, {.delay = 0s, .idle = idle})
                                                      .key_by(&Event::key)
                                                      .window(tumbling(10s))
                                                      .aggregate("counts", count())
                                                      .output("counts");
                                                }),
                                     {});
    auto source = std::make_shared<ScriptedSource>(script, 1, script.size());
    source->is_endless = true;
    plan.graph.inputs[0].source = std::move(source);
    plan.workers = 1;
    plan.checkpoint_every = 200ms;
    plan.sizes = {.chunk_records = 4, .records_ahead = 40};
    plan.warn = [](const std::string&) {};
    plan.clock = &clock;
    return plan;
  }

  void add(std::size_t partition, int second, const std::string& key = "a") {
    script[partition].push_back({Time(std::chrono::seconds(second)), key, 1});
  }
  void run_for(detail::Uptime time) {
    for (const detail::Uptime end = clock.uptime() + time; clock.uptime() < end;) cluster->step();
  }
  [[nodiscard]] std::ptrdiff_t rows() { return std::ranges::count(tables["counts"].rows, '\n'); }
  [[nodiscard]] Time watermark_of(std::uint32_t shard) const {
    return cluster->status(shard).inputs.at(0).partitions.at(0).watermark;
  }

  Script script;
  std::optional<Duration> idle;
  Tables tables;
  SimulatedClock clock;
  Dice dice{1};
  ClusterTally tally;
  std::optional<SimulatedCluster> cluster;
};

TEST_F(LiveCluster, AShardWithNoPartitionFollowsTheInputAndNeverEndsIt) {
  start(3, 1);
  for (const char* key : {"a", "b", "c", "d", "e", "f"}) add(0, 1, key);
  add(0, 12);
  run_for(3s);
  EXPECT_EQ(rows(), 6);
  EXPECT_EQ(cluster->status(2).nodes.at(1).watermark, Time(12s));
}

TEST_F(LiveCluster, AnIdlePartitionFollowsABusyOneOfAnotherShardAndNoFurther) {
  idle = 1s;
  start(2, 2);
  add(1, 1);
  for (int round = 0; round < 40; ++round) {
    add(0, 15);
    run_for(300ms);
  }
  EXPECT_EQ(watermark_of(1), Time(15s));
  EXPECT_EQ(rows(), 1);
  // Now the whole input is idle, so it moves on with the clock.
  run_for(8s);
  EXPECT_EQ(rows(), 2);
}

TEST_F(LiveCluster, AShardWithNoOwnerIsNotIdle) {
  idle = 1s;
  start(2, 2);
  add(0, 1);
  add(1, 1);
  run_for(3s);
  cluster->withhold(1, true);
  add(1, 9);
  run_for(30s);
  EXPECT_LT(watermark_of(0), Time(9s));
  EXPECT_EQ(rows(), 0);
  cluster->withhold(1, false);
  run_for(8s);
  EXPECT_THAT(tables["counts"].rows, HasSubstr("\"count\":3"));
  EXPECT_EQ(tables["late"].rows, "");
}

TEST_F(LiveCluster, AShardDoesNotRunFarAheadOfAnother) {
  start(2, 2);
  for (int second = 0; second < 1000; ++second) add(0, second);
  add(1, 0);
  run_for(3s);
  EXPECT_LT(cluster->status(0).records_in, 60U);
  add(1, 1000);
  run_for(3s);
  EXPECT_EQ(cluster->status(0).records_in, 1000U);
}

TEST_F(LiveCluster, WhatKafkaKeepsFollowsTheLiveStateAndAQuietClusterWritesNothing) {
  start(2, 2);
  std::size_t most_at_first = 0;
  for (int second = 0; second < 400; ++second) {
    for (const std::size_t partition : {0, 1}) add(partition, second, std::to_string(second % 7));
    run_for(200ms);
    if (second < 40) most_at_first = std::max(most_at_first, cluster->kafka().stored_bytes());
  }
  EXPECT_LT(cluster->kafka().stored_bytes(), 2 * most_at_first);
  run_for(3s);
  const std::uint64_t checkpoints = cluster->status(0).checkpoints.completed;
  run_for(3s);
  EXPECT_EQ(cluster->status(0).checkpoints.completed, checkpoints);
}

}  // namespace
}  // namespace weir::simulation

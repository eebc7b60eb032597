// What a job does while one of its outputs cannot commit, and how its sinks are closed.
#include "runtime/recovery/recovery_rig.hpp"
#include "simulation/watched_sink.hpp"

namespace weir::recovery {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Outage : public Rig {
 protected:
  Outage() {
    live_partitions = 1;
    add_events(10);
  }

  void TearDown() override { EXPECT_EQ(flaky.broken + healthy.broken, ""); }

  void add_events(int count) {
    for (; count > 0; --count) script[0].push_back(event_at(std::ssize(script[0]) * 1s, "key"));
  }

  /// Copies the input to the outputs `flaky` and `healthy`.
  detail::Plan copying() {
    detail::Plan plan = plan_of([](Job& job) {
      const Stream<Event> events = events_of(job);
      events.output("flaky");
      events.output("healthy");
    });
    std::vector<detail::OutputSpec>& outputs = plan.graph.outputs;
    outputs[0].sink = std::make_shared<simulation::WatchedSink>(outputs[0].sink, flaky, [this](const auto& /*port*/) {
      if (const auto wait = std::exchange(next_wait, {})) wait();
    });
    outputs[1].sink = std::make_shared<simulation::WatchedSink>(outputs[1].sink, healthy, [](const auto& /*port*/) {});
    plan.warn = [this](const std::string& warning) { warnings.push_back(warning); };
    return plan;
  }

  /// Runs `meanwhile` while the next call on `flaky` is under way.
  void while_down(Process& process, const std::function<void()>& meanwhile) {
    next_wait = meanwhile;
    process.run_until([&] { return !next_wait; });
  }

  void feed_through_checkpoints(Process& process, int checkpoints) {
    for (; checkpoints > 0; --checkpoints) {
      add_events(1);
      process.run_until([&] { return process.status().outputs[1].rows_committed == script[0].size(); });
    }
  }

  [[noreturn]] static void stop_and_give_up(Process& process) {
    process.request_stop();
    throw detail::StoppedWaiting("the server is down");
  }

  /// Leaves 30 rows for `flaky` in the checkpoint, in more than one commit.
  Status stop_in_an_outage() {
    Process process(copying(), clock);
    while_down(process, [&] {
      feed_through_checkpoints(process, 19);
      add_events(1);
      process.run_until([&] { return process.status().records_in == 30; });
      stop_and_give_up(process);
    });
    return process.finish();
  }

  void expect_every_row_once() {
    EXPECT_EQ(sorted_rows("flaky").size(), script[0].size());
    EXPECT_TRUE(contents(*files, "flaky.csv") == contents(*files, "healthy.csv"));
  }

  simulation::SinkLog flaky;
  simulation::SinkLog healthy;
  std::function<void()> next_wait;
  std::vector<std::string> warnings;
};

TEST_F(Outage, ALongOneHoldsUpNothingElseAndKeepsTheDirectorySmall) {
  Process process(copying(), clock);
  while_down(process, [&] {
    feed_through_checkpoints(process, 300);
    EXPECT_EQ(inspect().outputs[0].rows_pending, 310);
    EXPECT_EQ(process.status().outputs[0].backlog_bytes,
              contents(*files, "healthy.csv").size() - contents(*files, "flaky.csv").size());
    EXPECT_LT(contents(*files, "state/manifest.weir").size(), 2200);
    EXPECT_LT(files->list("state").size(), 16);
  });
  process.run_until_quiet();
  expect_every_row_once();
  EXPECT_EQ(flaky.commits, 2);
  EXPECT_EQ(process.status().outputs[0].backlog_bytes, 0);
  EXPECT_THAT(files->list("state"), ElementsAre("lock.weir", "manifest.weir"));
}

TEST_F(Outage, AtTheLimitTheInputsPauseUntilItEnds) {
  sizes = {.chunk_records = 4, .output_bytes = 200, .backlog_bytes = 5000};
  Process process(copying(), clock);
  while_down(process, [&] {
    feed_through_checkpoints(process, 100);
    add_events(1000);
    process.run_until_quiet();
    const Status status = process.status();
    EXPECT_TRUE(status.outputs[0].backlog_full);
    EXPECT_LT(status.records_in, 250);
    EXPECT_EQ(status.outputs[1].rows_committed, status.records_in);
    EXPECT_LT(status.checkpoints.age_seconds, 1);
  });
  process.run_until_quiet();
  expect_every_row_once();
  EXPECT_GT(flaky.commits, 10) << "a backlog is not one huge commit";
  EXPECT_FALSE(process.status().outputs[0].backlog_full);
}

TEST_F(Outage, AJobCanBeStoppedWhileItsInputsArePaused) {
  sizes.backlog_bytes = 1;
  Process process(copying(), clock);
  while_down(process, [&] {
    process.request_stop();
    process.run_until([&] { return !healthy.open; });
  });
  EXPECT_FALSE(process.finish().finished);
  EXPECT_EQ(inspect().outputs[0].rows_pending, 0);
}

TEST_F(Outage, CatchingUpDoesNotWaitForTheNextCheckpoint) {
  sizes.backlog_bytes = 2000;
  stop_in_an_outage();
  detail::Plan plan = copying();
  plan.checkpoint_every = 1h;
  Process process(std::move(plan), clock);
  process.run_until_quiet();
  expect_every_row_once();
}

TEST_F(Outage, AStopKeepsTheRowsForTheNextStart) {
  EXPECT_FALSE(stop_in_an_outage().finished);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("'flaky'"), HasSubstr("server is down"), HasSubstr("30"))));
  EXPECT_EQ(sorted_rows("healthy").size(), 30);
  EXPECT_EQ(inspect().outputs[0].rows_pending, 30);
  live_partitions = 0;
  EXPECT_TRUE(Process(copying(), clock).finish().finished);
  expect_every_row_once();
  EXPECT_EQ(flaky.repeated_commits, 1);
}

TEST_F(Outage, AStopWithoutCheckpointsLosesRowsAndSoFails) {
  detail::Plan plan = copying();
  plan.checkpoint_dir.clear();
  Process process(std::move(plan), clock);
  while_down(process, [&] { stop_and_give_up(process); });
  EXPECT_THAT([&] { process.finish(); }, fails_with("'flaky'", "server is down"));
}

TEST_F(Outage, ABacklogIsThrownAwayOnlyOnPurpose) {
  stop_in_an_outage();
  detail::Plan unbound = copying();
  unbound.graph.outputs[0].sink = nullptr;
  EXPECT_THAT([&] { Process(std::move(unbound), clock); }, fails_with("30 rows", "--drop-state output:flaky"));
  drop_state = {"output:flaky"};
  live_partitions = 0;
  add_events(2);
  Process(copying(), clock).finish();
  EXPECT_EQ(sorted_rows("flaky").size(), 2);
  EXPECT_THAT(files->list("state"), ElementsAre("lock.weir", "manifest.weir"));
}

TEST_F(Outage, AtTheEndTheOtherOutputsAreClosedOnceAndForAll) {
  live_partitions = 0;
  {
    Process process(copying(), clock);
    while_down(process, [&] {
      process.run_until([&] { return healthy.finished; });
      stop_and_give_up(process);
    });
    EXPECT_FALSE(process.finish().finished);
  }
  files->rename("healthy.csv", "collected.csv");
  EXPECT_TRUE(Process(copying(), clock).finish().finished);
  EXPECT_TRUE(flaky.finished);
  EXPECT_EQ(contents(*files, "flaky.csv"), contents(*files, "collected.csv"));
}

TEST_F(Outage, ACrashAfterTheFinalCheckpointDoesNotSkipTheClose) {
  {
    Process process(copying(), clock);
    process.run_until_quiet();
    process.stop();
  }
  live_partitions = 0;
  {
    Process process(copying(), clock);
    process.run_until([&] { return inspect().finished; });
    ASSERT_FALSE(flaky.finished);
    ASSERT_EQ(inspect().outputs[0].rows_pending + inspect().outputs[1].rows_pending, 0);
  }
  Process(copying(), clock).finish();
  EXPECT_TRUE(flaky.finished && healthy.finished);
  next_wait = [] { ADD_FAILURE() << "a finished job has touched its sink"; };
  EXPECT_TRUE(Process(copying(), clock).finish().finished);
}

}  // namespace
}  // namespace weir::recovery

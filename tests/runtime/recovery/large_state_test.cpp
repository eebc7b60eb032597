// Checkpoints and stops beside long runs of rows, hot keys and changed jobs; and the memory limit.
#include <gmock/gmock.h>

#include "runtime/recovery/recovery_rig.hpp"

namespace weir::recovery {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void count_into_windows(const Stream<Event>& events, FixedWindows windows, Duration lateness = {}) {
  events.key_by(&Event::key).window(windows, {.lateness = lateness}).aggregate("windows", count()).output("windows");
}

class LongRuns : public Rig {
 protected:
  LongRuns() {
    sizes.work_quantum = 16;
    sizes.longest_emitting = 1ms;
  }

  /// Stops the job each time that it has made some more rows, and returns how often that came before its end.
  int run_with_stops(const Build& build) {
    for (int stops = 0;; ++stops) {
      workers = 1 + stops % 3;
      Process process = start(build);
      process.run_until([&] { return process.status().outputs[0].rows > 1000 || process.done(); });
      const Status status = process.stop();
      if (status.finished) return stops;
      EXPECT_LT(status.outputs[0].rows, 4000U) << "the stop waited for the rows";
    }
  }

  void expect_same_rows_with_stops(const Build& build) {
    start(build).finish();
    const auto expected = sorted_rows("windows");
    files = detail::make_memory_files();
    EXPECT_GE(run_with_stops(build), 3);
    EXPECT_TRUE(sorted_rows("windows") == expected);
  }
};

TEST_F(LongRuns, AStopDoesNotWaitForAllTheWindowsOfARecord) {
  script[0] = {event_at(0s, "a"), event_at(1s, "b"), event_at(2s, "c"), event_at(1h, "d")};
  expect_same_rows_with_stops([](Job& job) { count_into_windows(events_of(job), sliding(3s, 1ms)); });
}

TEST_F(LongRuns, NorForAllThatAStragglerCorrects) {
  script[0] = {event_at(1h, "a"), event_at(0s, "b"), event_at(1s, "b")};
  expect_same_rows_with_stops([](Job& job) { count_into_windows(events_of(job), sliding(4s, 1ms), 2h); });
}

using EmptyWindows = Rig;

void count_all(Job& job) {
  events_of(job)
      .window(tumbling(1ms), {.emit_empty = true})
      .aggregate("all", count())
      .filter([](const auto& row) { return row.value > 0; })
      .output("all");
}

TEST_F(EmptyWindows, OnlyAMillionFollowARecordWhateverTheRestarts) {
  script[0] = {event_at(0s, "a"), event_at(24h, "b"), event_at(24h + 3ms, "c")};
  const auto rows_made = [&](const Status& status) { return status.nodes[1].records_out; };
  sizes.longest_emitting = 1ms;
  std::uint64_t made = 0;
  {
    Process process = start(count_all);
    process.run_until([&] { return rows_made(process.status()) > 100'000; });
    made = rows_made(process.stop());
  }
  ASSERT_LT(made, 1'000'000U);
  warnings.clear();
  made += rows_made(start(count_all).finish());
  EXPECT_EQ(made, 3 + 1'000'000 + 2U);
  EXPECT_EQ(sorted_rows("all").size(), 3U);
  EXPECT_THAT(warnings, AllOf(HasSubstr("1970-01-01T00:00:00.000Z"), HasSubstr("1970-01-02T00:00:00.000Z")));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

using JobWithANewOperator = Rig;

TEST_F(JobWithANewOperator, RowsOfANewOperatorThatAreBehindAnOldOneAreCountedAsLate) {
  for (int second = 0; second < 100; ++second) script[0].push_back(event_at(second * 1s, "a"));
  run_and_stop([](Job& job) { count_into_windows(events_of(job), tumbling(10s)); });
  for (const int second : {50, 89, 91, 130}) script[0].push_back(event_at(second * 1s, "b" + std::to_string(second)));
  const Status status =
      start([](Job& job) {
        count_into_windows(events_of(job).key_by(&Event::key).deduplicate("new", 1ms, {.lateness = 1min}),
                           tumbling(10s));
      }).finish();
  EXPECT_EQ(status.records_late, 2U);
  std::uint64_t counted = 0;
  for (const std::string& row : sorted_rows("windows")) counted += std::stoul(row.substr(row.rfind(',') + 1));
  EXPECT_EQ(counted + status.records_late, status.records_in);
  EXPECT_THAT(sorted_rows("late"), Contains(AllOf(HasSubstr("windows"), HasSubstr("b89"))));
}

/// The left side has every record, and the right none. A key of "" is absent.
void wait_for_partners(Job& job, JoinKind kind) {
  const auto key_of = [](const Event& event) {
    return event.key.empty() ? std::nullopt : std::optional<std::string_view>(event.key);
  };
  const Stream<Event> events = events_of(job);
  events.key_by(key_of)
      .join("pairs", events.filter([](const Event&) { return false; }).key_by(key_of), {.upper = 1h, .kind = kind})
      .map([](const auto& pair) { return *pair.left; })
      .output("pairs");
}
void outer_join(Job& job) { wait_for_partners(job, JoinKind::left); }

class LargeState : public Rig {
 protected:
  LargeState() {
    live_partitions = 1;
    sizes.chunk_records = 1000;
  }

  void add(int count, const std::string& key) {
    for (; count > 0; --count) script[0].push_back(event_at(std::ssize(script[0]) * 1ms, key));
  }
};

TEST_F(LargeState, AJoinKeepsNoRecordWhoseKeyIsAbsent) {
  add(500, "");
  for (const JoinKind kind : {JoinKind::inner, JoinKind::left}) {
    files = detail::make_memory_files();
    run_and_stop([kind](Job& job) { wait_for_partners(job, kind); });
    EXPECT_EQ(inspect().operators[0].keys, 0U);
    EXPECT_EQ(sorted_rows("pairs").size(), kind == JoinKind::left ? 500U : 0U);
  }
}

TEST_F(LargeState, AHotKeyIsSavedAsItChanges) {
  add(20'000, "hot");
  std::uint64_t written = 0;
  {
    Process process = start(outer_join);
    process.run_until_quiet();
    for (int round = 0; round < 6; ++round) {
      add(5, "hot");
      process.run_until_quiet();
      written += process.status().checkpoints.written_bytes;
    }
  }
  EXPECT_LT(written, 6 * 1000U);
  live_partitions = 0;
  workers = 3;
  start(outer_join).finish();
  EXPECT_EQ(sorted_rows("pairs").size(), script[0].size());
}

TEST_F(LargeState, TheMemoryLimitSeesAHotKeyAndNoMore) {
  for (int key = 0; key < 2000; ++key) add(1, std::to_string(key));
  add(10'000, std::string(400, 'x'));  // About 5 MB.
  const auto run_within = [&](std::uint64_t limit) {
    files = detail::make_memory_files();
    detail::Plan plan = plan_of(outer_join);
    plan.memory_limit = limit;
    Process(std::move(plan), clock).run_until_quiet();
  };
  EXPECT_THAT([&] { run_within(4 << 20); }, ThrowsMessage<Error>(HasSubstr("operator 'pairs' holds")));
  EXPECT_NO_THROW(run_within(8 << 20));
}

TEST_F(LargeState, AWindowOfTooManyHopsIsWarnedOfOrRefused) {
  const auto graph_of = [&](Duration size) {
    return plan_of([size](Job& job) { count_into_windows(events_of(job), sliding(size, 1us)); }).graph;
  };
  EXPECT_TRUE(graph_of(10s).warnings.empty());
  EXPECT_THAT(graph_of(1000s).warnings, Contains(HasSubstr("1000000000 hops")));
  EXPECT_THAT([&] { graph_of(1000s + 1us); }, ThrowsMessage<UsageError>(HasSubstr("longer hop")));
}

}  // namespace
}  // namespace weir::recovery

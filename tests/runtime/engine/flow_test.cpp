// How records move through the engine: pausing, backpressure, order, memory and the figures kept on the way.
#include <gmock/gmock.h>

#include <future>

#include "runtime/engine/live_job.hpp"
#include "weir/internal/inspect.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::SizeIs;

class Flow : public ::testing::Test, public LiveJob {
 protected:
  /// A record every 100 ms of event time, each with a key of its own.
  static void fill(Log& log, std::int64_t records) {
    for (std::int64_t index = 0; index < records; ++index) log.add(at(100ms * index), index);
  }

  static void small_sizes(detail::Plan& plan) {
    plan.sizes = {.chunk_records = 10, .queue_capacity = 1, .records_ahead = 100, .output_bytes = 1000};
  }

  void expect_paused_until_caught_up(const Shape& shape, Log& slow) {
    fill(left[0], 2000);
    slow.add(at(0s));
    start(shape, small_sizes);
    pass(1s);
    EXPECT_TRUE(partition(0).paused);
    // Beyond the budget are the first record, the chunk that the watermark is in, and one in each other worker's hand.
    EXPECT_THAT(left[0].taken, AllOf(::testing::Ge(100U), ::testing::Le(131U)));
    slow.add(at(100s));
    pass(1s);
    EXPECT_THAT(left[0].taken, AllOf(::testing::Ge(1100U), ::testing::Le(1131U)));
    slow.then = Poll::ended;
    pass(1s);
    EXPECT_EQ(left[0].taken, 2000U);
    EXPECT_FALSE(partition(0).paused);
  }

  void expect_backpressure(const Shape& shape, const std::string& output, std::size_t most_taken) {
    endless = false;
    fill(left[0], 3000);
    left[0].then = Poll::ended;
    start(shape, small_sizes);
    stepper->hold_sinks(true);
    pass(10s);
    EXPECT_THAT(left[0].taken, AllOf(::testing::Gt(0U), ::testing::Le(most_taken)));
    stepper->hold_sinks(false);
    stepper->finish();
    EXPECT_THAT(outputs[output], SizeIs(3000));
  }
};

TEST_F(Flow, APartitionThatRunsAheadIsPaused) { expect_paused_until_caught_up(count_left, left.emplace_back()); }

TEST_F(Flow, AJoinsSideThatRunsAheadIsPaused) {
  const auto join = [](const Stream<Ping>& holds, const Stream<Ping>& payments) {
    holds.key_by(&Ping::key).join("paid", payments.key_by(&Ping::key), {.upper = 1s}).output("paid");
  };
  right.emplace_back();
  endless = false;
  expect_paused_until_caught_up(join, right[0]);
  EXPECT_LE(node("paid").keys, 11U) << "only the last second's holds can still match";
}

TEST_F(Flow, InputsThatShareNoOperatorDoNotWaitForEachOther) {
  fill(left[0], 2000);
  right.emplace_back().add(at(0s));
  const auto apart = [](const Stream<Ping>& one, const Stream<Ping>& other) {
    count_pings(one);
    count_pings(other, "others");
  };
  start(apart, small_sizes);
  pass(1s);
  EXPECT_THAT(outputs["counts"], SizeIs(1900));
}

TEST_F(Flow, BackpressureReachesTheSource) { expect_backpressure(copy_left, "copy", 60); }

TEST_F(Flow, BackpressureReachesTheSourceThroughAnOperator) { expect_backpressure(count_left, "counts", 400); }

TEST_F(Flow, TheMemoryLimitNamesTheOperatorAndLeavesTheCheckpointSound) {
  const auto files = detail::make_memory_files();
  const auto two_windows = [](const Stream<Ping>& pings, const Stream<Ping>& /*unused*/) {
    count_pings(pings.filter([](const Ping& ping) { return ping.key == 0; }), "modest");
    count_pings(pings, "greedy");
  };
  const auto start_with_limit = [&](std::uint64_t bytes) {
    start(two_windows, [&](detail::Plan& plan) {
      plan.files = files.get();
      plan.checkpoint_dir = "state";
      plan.memory_limit = bytes;
    });
  };
  endless = false;
  for (std::int64_t key = 0; key < 100; ++key) left[0].add(at(1s), key);
  start_with_limit(256 << 10);
  pass(1500ms);
  for (std::int64_t key = 0; key < 20'000; ++key) left[0].add(at(2s), key);
  EXPECT_THAT([&] { stepper->finish(); },
              ::testing::ThrowsMessage<Error>(AllOf(HasSubstr("--memory-limit"), HasSubstr("operator 'greedy'"))));
  const detail::CheckpointReport report = detail::inspect_checkpoint(*files, "state");
  EXPECT_EQ(report.inputs.at(0).partitions.at(0).records, 100U);

  left[0].then = Poll::ended;
  start_with_limit(0);
  stepper->finish();
  EXPECT_TRUE(execution->status().resumed);
  EXPECT_THAT(outputs["greedy"], SizeIs(20'000));
  EXPECT_EQ(std::ranges::count_if(outputs["greedy"], [](const std::string& row) { return row.ends_with(":2}"); }), 100);
}

TEST_F(Flow, DisorderIsCountedAgainstEachPartitionsNewestTime) {
  std::vector<Duration> lags(300);
  for (std::size_t lag = 0; lag < lags.size(); ++lag) lags[lag] = Duration{lag};
  for (int bits = 9; bits < 55; ++bits) {
    for (const std::int64_t nudge : {-1, 0, 1}) lags.emplace_back((std::int64_t{1} << bits) + (bits < 52 ? nudge : 0));
  }
  left.resize(2);
  double total_seconds = 0;
  for (const Duration lag : lags) {
    left[0].add(at(-lag));
    total_seconds += std::chrono::duration<double>(lag).count();
  }
  left[1].add(at(-1h));
  lags.emplace_back(0);
  start(copy_left, small_sizes);
  pass(1s);

  const detail::Disorder disorder = execution->status().inputs[0].disorder;
  EXPECT_EQ(disorder.worst, std::ranges::max(lags));
  EXPECT_NEAR(disorder.total_seconds, total_seconds, total_seconds * 1e-12);
  std::vector<std::int64_t> bounds;
  Duration below{-1};
  for (const auto& [at_most, records] : disorder.buckets) {
    const auto inside = [&, top = at_most](Duration lag) { return below < lag && lag <= top; };
    EXPECT_EQ(records, std::ranges::count_if(lags, inside)) << "at most " << at_most.count();
    bounds.push_back((below = at_most).count());
  }
  EXPECT_GE(below, detail::latest_time - detail::earliest_time);
  bounds.resize(14);
  EXPECT_THAT(bounds, ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20));
}

/// A ping's key is its partition, and its time is its position.
Stream<Ping> numbered_pings(Job& job, std::int64_t partitions, std::int64_t each) {
  Partitions<Ping> pings(partitions);
  for (std::int64_t index = 0; index < partitions * each; ++index)
    pings[index / each].push_back({Time{1s * (index % each)}, index / each});
  return job.input<Ping>("in", &Ping::time, {.delay = 0s}, std::make_unique<ListSource<Ping>>(std::move(pings), true));
}

TEST(Threads, AStatelessJobKeepsEachPartitionsOrder) {
  for (const bool stepped : {false, true}) {
    std::vector<Ping> rows;
    const auto build = [&](Job& job) {
      numbered_pings(job, 3, 3000)
          .filter([](const Ping& ping) { return ping.time.time_since_epoch() % 2s == 0s; })
          .output("out", std::make_unique<ListSink<Ping>>(rows));
    };
    JsonOutputs outputs;
    ManualClock clock;
    detail::Plan plan = plan_of(build, outputs, 8);
    plan.sizes.chunk_records = 16;
    if (stepped) plan.clock = &clock;
    detail::Execution execution(std::move(plan));
    execution.start();
    stepped ? Stepper(execution, clock).finish() : execution.run();

    ASSERT_THAT(rows, SizeIs(4500));
    std::array<Time, 3> next{};
    for (const Ping& row : rows) ASSERT_EQ(row.time, std::exchange(next.at(row.key), row.time + 2s));
  }
}

/// Ends only once both jobs have been read from.
class Rendezvous final : public Source<Ping> {
 public:
  explicit Rendezvous(std::atomic<int>& arrived) : arrived_(arrived) {}

  Read read(std::size_t /*partition*/, std::span<Ping> /*into*/) override {
    if (!std::exchange(here_, true)) ++arrived_;
    return {arrived_ == 2 ? Poll::ended : Poll::caught_up};
  }
  [[nodiscard]] std::string position(std::size_t /*partition*/) const override { return {}; }
  void seek(std::size_t /*partition*/, std::string_view /*position*/) override {}

 private:
  std::atomic<int>& arrived_;
  bool here_ = false;
};

TEST(Threads, TwoJobsRunAtOnceInOneProcess) {
  std::atomic<int> arrived = 0;
  const auto run_job = [&](unsigned workers, std::int64_t keys) {
    const auto build = [&](Job& job) {
      const auto gate = job.input<Ping>("gate", &Ping::time, {}, std::make_unique<Rendezvous>(arrived));
      count_pings(numbered_pings(job, keys, 500).merge(gate));
    };
    JsonOutputs outputs;
    run_on_threads(plan_of(build, outputs, workers));
    Lines wanted;
    for (std::int64_t row = 0; row < 50 * keys; ++row)
      wanted.push_back(LiveJob::counted(Time{10s * (row % 50)}, 10, row / 50));
    EXPECT_EQ(sorted(outputs["counts"]), sorted(wanted));
  };
  std::future<void> other = std::async(std::launch::async, run_job, 5, 2);
  run_job(4, 3);
  other.get();
}

}  // namespace
}  // namespace weir::test

// What thousands of partitions cost, counted in calls and in records held, and what the scheduler's lock stays clear
// of.
#include <gmock/gmock.h>

#include "runtime/engine/live_job.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using ::testing::SizeIs;

class ManyPartitions : public ::testing::Test, public LiveJob {
 protected:
  static constexpr std::size_t chunk = 64;
  static constexpr std::size_t budget = 512;

  [[nodiscard]] std::size_t total(std::size_t Log::* count) const {
    std::size_t sum = 0;
    for (const Log& log : left) sum += log.*count;
    return sum;
  }

  void one_record_each(std::size_t partitions) {
    left.resize(partitions);
    for (std::size_t index = 0; index < partitions; ++index) left[index].add(at(1ms * index));
  }

  void start_checkpointed(const Shape& shape) {
    start(shape, [&](detail::Plan& plan) {
      plan.files = files.get();
      plan.checkpoint_dir = "state";
      plan.checkpoint_every = 125ms;
    });
  }

  /// Reads logs of `each` records, of which `abreast` cover any one time. Returns the most records that were ever read
  /// beyond the next record of the lowest log.
  std::size_t most_records_ahead(std::size_t partitions, std::size_t each, std::size_t abreast) {
    endless = false;
    left.assign(partitions, {});
    std::size_t most = 0;
    std::size_t takes = 0;
    for (std::size_t index = 0; index < partitions; ++index) {
      for (std::size_t record = 0; record < each; ++record)
        left[index].add(at(1ms * (index / abreast * each + record)));
      left[index].then = Poll::ended;
      left[index].on_take = [&] { most = ++takes % 16 == 0 ? std::max(most, records_ahead()) : most; };
    }
    start(count_left, [](detail::Plan& plan) { plan.sizes = {.chunk_records = chunk, .records_ahead = budget}; });
    stepper->finish();
    EXPECT_EQ(total(&Log::taken), partitions * each);
    return most;
  }

  [[nodiscard]] std::size_t records_ahead() const {
    Time lowest = Time::max();
    for (const Log& log : left) {
      if (log.taken < log.messages.size()) lowest = std::min(lowest, log.messages[log.taken].first.time);
    }
    std::size_t ahead = 0;
    for (const Log& log : left) {
      if (log.taken == 0 || log.messages[log.taken - 1].first.time <= lowest) continue;
      ahead += std::min<std::size_t>(log.taken, (log.messages[log.taken - 1].first.time - lowest) / 1ms);
    }
    return ahead;
  }

  std::unique_ptr<detail::FileSystem> files = detail::make_memory_files();
};

TEST_F(ManyPartitions, EachIsAskedAFixedNumberOfTimesFromItsStartToItsEnd) {
  endless = false;
  one_record_each(10'000);
  for (Log& log : left) log.then = Poll::ended;
  start(count_left);
  stepper->finish();
  EXPECT_THAT(outputs["counts"], ::testing::ElementsAre(counted(at(0s), 10'000)));
  EXPECT_EQ(total(&Log::takes), 2 * left.size());
}

TEST_F(ManyPartitions, ARestartFindsEachSavedPartitionAtOnce) {
  one_record_each(1000);
  start_checkpointed(count_left);
  pass(200ms);
  start_checkpointed(count_left);
  EXPECT_EQ(total(&Log::taken), left.size());
  EXPECT_LE(total(&Log::numberings), 3 * left.size());
}

TEST_F(ManyPartitions, DryOnesWithLowerWatermarksDoNotKeepTheRestFromBeingRead) {
  one_record_each(4000);
  for (int record = 0; record < 100; ++record) left.back().add(at(5s));
  // Polling them all takes longer than the time after which the first is due again.
  std::size_t takes = 0;
  for (Log& log : left) {
    log.on_take = [&] {
      clock.elapsed += 100us;
      if (++takes > 50 * left.size()) throw Error("the workers do nothing but poll");
    };
  }
  start(count_left);
  pass(3s);
  EXPECT_EQ(total(&Log::taken), 4100U);
  left.back().add(at(6s));
  pass(1100ms);
  EXPECT_EQ(total(&Log::taken), 4101U);
}

TEST_F(ManyPartitions, QuietOnesArePolledAtARateThatDoesNotGrowWithTheirNumber) {
  for (const std::size_t partitions : {400, 2000}) {
    left.assign(partitions, {});
    start(count_left);
    pass(3s);
    const std::size_t before = total(&Log::takes);
    pass(2s);
    EXPECT_LE(total(&Log::takes) - before, 2 * 4000 + partitions) << partitions;
  }
}

TEST_F(ManyPartitions, IdleOnesDoNotHoldABusyOneToThePaceOfTheirPolls) {
  tuning.idle = 1s;
  left.resize(3);
  start(count_left, [](detail::Plan& plan) { plan.sizes = {.chunk_records = 10, .records_ahead = 100}; });
  pass(2s);
  for (int record = 0; record < 5000; ++record) left[0].add(at(1ms * record));
  pass(60ms);
  EXPECT_EQ(left[0].taken, 5000U);
}

TEST_F(ManyPartitions, ConsecutiveOnesAreReadNoFurtherAheadThanTheBudgetAndInWholeChunks) {
  for (const std::size_t partitions : {20, 300}) {
    EXPECT_LE(most_records_ahead(partitions, 3 * chunk, 1), budget + 4 * chunk + partitions) << partitions;
    EXPECT_LE(total(&Log::takes), 5 * partitions) << "a probe, three chunks and the end";
  }
}

TEST_F(ManyPartitions, OverlappingOnesTakeSmallerChunks) {
  constexpr std::size_t partitions = 256;
  EXPECT_LE(most_records_ahead(partitions, 3 * chunk, partitions), partitions * chunk * 5 / 8);
}

TEST_F(ManyPartitions, SixtyFourSideBySideTakeWholeChunks) {
  most_records_ahead(64, 1 + 4 * chunk, 64);
  EXPECT_EQ(total(&Log::takes), 64 * 6U);
}

TEST_F(ManyPartitions, AWorkerThatIsSteppedWhilePositionsAreSavedIsNotHeldUp) {
  one_record_each(1);
  start_checkpointed(count_left);
  // The checkpoint is due between two polls, so its own thread makes the cut. A lock held then would deadlock here.
  std::vector<detail::Outcome> outcomes;
  left[0].on_position = [&] { outcomes.push_back(execution->loops()[0]->tasks[0]->step()); };
  pass(200ms);
  EXPECT_THAT(outcomes, SizeIs(1));
  EXPECT_EQ(execution->status().checkpoints.completed, 1U);
}

TEST_F(ManyPartitions, TakesAndKeptTurnsAreSerialAndOtherStepsAreNot) {
  const auto serial_seconds = [&](bool keeps_order) {
    endless = false;
    left.assign(1, {});
    left[0].add(at(0s));
    left[0].then = Poll::ended;
    left[0].on_take = [&] { clock.elapsed += 1s; };
    start(
        [&](const Stream<Ping>& pings, const Stream<Ping>& /*unused*/) {
          const auto slowed = pings.filter([&](const Ping& /*ping*/) { return (clock.elapsed += 10s) > 0s; });
          keeps_order ? copy_left(slowed, slowed) : count_pings(slowed);
        },
        [](detail::Plan& plan) { plan.workers = 1; });
    stepper->finish();
    return execution->status().serial_seconds;
  };
  EXPECT_DOUBLE_EQ(serial_seconds(false), 2);
  EXPECT_DOUBLE_EQ(serial_seconds(true), 12);
}

}  // namespace
}  // namespace weir::test

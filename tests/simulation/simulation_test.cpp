// WEIR_SIMULATION_HISTORIES and WEIR_SIMULATION_SEED set how many histories run, and the first one's seed.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "simulation/faulty_disk.hpp"
#include "simulation/history.hpp"
#include "simulation/seeded_executor.hpp"
#include "simulation/seeded_histories.hpp"
#include "weir/error.hpp"

namespace weir::simulation {
namespace {

std::string summary(const Tally& tally) {
  return fmt::format(
      "{} kills, {} power cuts, {} disk errors, {} stops, {} resumes, {} recoveries cut short, {} checkpoints; "
      "{} outages, {} to the end, {} stops in them, {} repeated commits; "
      "{} rows, {} corrections, {} late, {} rejected, {} rolled files shipped early; {} forks, {} of a running job",
      tally.kills, tally.power_cuts, tally.disk_errors, tally.stops, tally.resumes, tally.cut_short_recoveries,
      tally.checkpoints, tally.outages, tally.outages_to_the_end, tally.stops_in_outages, tally.repeated_commits,
      tally.rows, tally.corrections, tally.late, tally.rejected, tally.shipped_early, tally.forks, tally.live_forks);
}

TEST(Simulation, EveryHistoryGivesTheRowsOfAnUninterruptedRun) {
  Tally tally;
  const std::uint64_t count = run_seeded_histories([&](std::uint64_t seed) { run_history(seed, tally); });
  fmt::print("{} histories: {}\n", count, summary(tally));
  // Histories in which nothing happens would pass too.
  for (const std::uint64_t seen :
       {tally.kills, tally.power_cuts, tally.disk_errors, tally.stops, tally.resumes, tally.cut_short_recoveries,
        tally.outages, tally.outages_to_the_end, tally.stops_in_outages, tally.repeated_commits, tally.corrections,
        tally.late, tally.rejected, tally.shipped_early, tally.forks, tally.live_forks}) {
    EXPECT_GE(seen, count / 20);
  }
}

// It still owes one output its rows, and is stopped while an operator is looking through its restored keys.
TEST(Simulation, AFinishedJobThatIsStartedAndStoppedStaysFinished) {
  Tally tally;
  EXPECT_NO_THROW(run_history(48255, tally));
}

TEST(Simulation, ASeedReplaysItsHistory) {
  Tally first;
  Tally again;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    run_history(seed, first);
    run_history(seed, again);
  }
  EXPECT_EQ(summary(first), summary(again));
}

TEST(Simulation, LoopsThatAllSleepAreAFailure) {
  struct Sleeper final : detail::Task {
    detail::Outcome step() noexcept override { return detail::Outcome::idle; }
  } sleeper;
  detail::TaskLoop loop;
  loop.tasks = {&sleeper};
  SimulatedClock clock;
  SeededExecutor executor(std::array{&loop}, clock, 1);
  executor.step();
  loop.wake();
  executor.step();
  EXPECT_THROW(executor.step(), std::logic_error);
}

TEST(Simulation, APowerCutKeepsOnlyWhatWasSyncedForCertain) {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    FaultyDisk disk(seed);
    const auto file = disk.open("file", detail::OpenMode::replace);
    file->write(0, "a");
    file->sync();
    disk.sync_directory(".");
    file->write(1, "bc");
    // A sync that is tried again proves nothing.
    if (seed % 2 == 0) {
      disk.schedule(FaultyDisk::Fault::error, 0);
      EXPECT_THROW(file->sync(), Error);
      file->sync();
    }
    disk.cut_power();
    outcomes.insert(disk.contents("file"));
  }
  EXPECT_EQ(outcomes, (std::set<std::string>{"a", "a?", "a??", "a?c", "ab", "ab?", "abc"}));
}

}  // namespace
}  // namespace weir::simulation

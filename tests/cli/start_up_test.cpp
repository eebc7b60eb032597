// Signals that come before a job is running.
#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/program.hpp"

namespace weir::testing_program {
namespace {

class StartUpTest : public ProgramTest {
 protected:
  static std::string plugin() { return WEIR_BINARY_DIR "/tests/cli/plugin_slow_start.so"; }

  void start_and_pause(const Words& arguments, const std::string& step) {
    std::filesystem::remove(path("paused-" + step));
    write("pause-" + step, "");
    start(arguments);
    ASSERT_TRUE(eventually([&] { return exists("paused-" + step); })) << read("stderr");
  }

  Outcome signal_at(const Words& arguments, const std::string& step, int number) {
    start_and_pause(arguments, step);
    signal(number);
    std::filesystem::remove(path("pause-" + step));
    return wait();
  }
};

TEST_F(StartUpTest, ASignalAtAnyStepExitsZeroWithTheWholeLifesSummary) {
  const Words run{"run", plugin(), "--checkpoint-dir", "state", "--summary", "summary.json"};
  start(run);
  ASSERT_TRUE(eventually([&] { return read("stdout").find("1970") != std::string::npos; })) << read("stderr");
  signal(SIGTERM);
  ASSERT_EQ(wait().status, 0);

  for (const char* step : {"load", "build", "open", "restore"}) {
    for (const int number : {SIGINT, SIGTERM}) {
      std::filesystem::remove(path("summary.json"));
      const Outcome outcome = signal_at(run, step, number);
      EXPECT_EQ(outcome.status, 0) << step << ": " << outcome.err;
      EXPECT_THAT(outcome.err, says("slow_start stopped")) << step;
      EXPECT_THAT(read("summary.json"), says(R"("finished":false)", R"("records_in":1,)")) << step;
    }
  }
}

TEST_F(StartUpTest, ABenchmarkStopsToo) {
  const Outcome outcome = signal_at({"bench", plugin()}, "load", SIGTERM);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, says("stopped before"));
}

TEST_F(StartUpTest, WrongUsageIsStillReported) {
  const Outcome outcome = signal_at({"run", plugin(), "--output", "nowhere=-"}, "build", SIGTERM);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says("nowhere"));
}

TEST_F(StartUpTest, AnInterruptedCheckDoesNotPassForAGoodOne) {
  EXPECT_EQ(signal_at({"run", plugin(), "--check"}, "build", SIGTERM).status, 128 + SIGTERM);
  EXPECT_EQ(signal_at({"explain", plugin()}, "build", SIGINT).status, 128 + SIGINT);
}

TEST_F(StartUpTest, ASecondSignalEndsALoadThatHangs) {
  start_and_pause({"run", plugin()}, "load");
  for (int repeat = 0; repeat < 6; ++repeat) {
    signal(SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds{150});
  }
  EXPECT_EQ(wait().status, 128 + SIGTERM);
}

}  // namespace
}  // namespace weir::testing_program

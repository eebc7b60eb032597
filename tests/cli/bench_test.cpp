// `weir bench`: what it reports and refuses. Nothing here depends on how fast it runs.
#include "cli/program.hpp"

namespace weir::testing_program {
namespace {

using ::testing::ContainsRegex;

class Bench : public ProgramTest {
 protected:
  Bench() { write("sales.csv", "time,show\n1700000000,a\n1700000001,b\n1700000070,a\n"); }

  static Words window_over(const std::string& where) {
    return {"bench",     "window",  "--input",  "events=" + where, "--param",
            "time=time", "--param", "key=show", "--param",         "window=tumbling:1m"};
  }
};

TEST_F(Bench, ReportsEachWorkerCountAndItsCostliestStage) {
  const auto outcome = weir(window_over("sales.csv") + Words{"--workers", "1,3", "--runs", "2"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              says("window: 3 records, the median of 2 runs", "input events", "operator window", "output results"));
  EXPECT_THAT(outcome.out,
              ContainsRegex("\n +1 +[0-9,]+ +1\\.00 .* \\([0-9]+% of the work\\)\n +3 +[0-9,]+ .*of the work"));
  EXPECT_THAT(outcome.out, ContainsRegex("busy +serial .*% +[0-9]+\\.[0-9]% .*no speed-up"));
  EXPECT_THAT(outcome.out, ::testing::Not(says("window_start")));
}

TEST_F(Bench, LeavesTheJobsOwnSinkAlone) {
  const std::string plugin = WEIR_BINARY_DIR "/tests/cli/plugin_endless.so";
  const auto outcome = weir({"bench", plugin, "--workers", "1", "--runs", "1", "--seconds", "0.5"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, says("stopped after 0.5 s"));
  EXPECT_FALSE(exists("opened"));

  start({"run", plugin});
  EXPECT_TRUE(eventually([&] { return exists("opened"); }));
}

TEST_F(Bench, TakesNoOutputsOrCheckpoints) {
  EXPECT_THAT(refusal(window_over("sales.csv") + Words{"--output", "results=out.csv"}), says("--output"));
  EXPECT_THAT(refusal(window_over("sales.csv") + Words{"--checkpoint-dir", "state"}), says("--checkpoint-dir"));
  EXPECT_FALSE(exists("out.csv") || exists("state"));
}

TEST_F(Bench, RefusesWhatItCannotMeasure) {
  EXPECT_THAT(refusal(window_over("-")), says("the input events is a pipe"));
  EXPECT_THAT(refusal(window_over("sales.csv") + Words{"--set", "events.follow=true"}), says("events never ends"));
  EXPECT_THAT(refusal(window_over("sales.csv") + Words{"--workers", "1,,2"}), says("--workers"));
  write("empty.csv", "time,show\n");
  EXPECT_THAT(refusal(window_over("empty.csv"), 1), says("no records"));
}

}  // namespace
}  // namespace weir::testing_program

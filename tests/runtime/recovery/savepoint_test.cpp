#include "weir/internal/savepoint.hpp"

#include <gmock/gmock.h>

#include "runtime/recovery/recovery_rig.hpp"

namespace weir::recovery {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void summing_by_ten_seconds(Job& job) {
  events_of(job)
      .window(tumbling(10s))
      .aggregate("sums", sum(&Event::value))
      .map([](const auto& row) { return row.value; })
      .output("sums");
}

class Savepoint : public Rig {
 protected:
  Savepoint() { script = {{event_at(1s, "a", 1), event_at(11s, "a", 2)}}; }

  void take(const std::string& target, const std::function<bool()>& wait = [] { return false; }) {
    detail::take_savepoint(*files, directory, target, wait);
  }

  /// Stops the job, takes the savepoint `kept`, and readies a start from it in another directory.
  void stop_and_keep() {
    run_and_stop(summing_by_ten_seconds);
    take("kept");
    script[0].push_back(event_at(12s, "a", 4));
    directory = "second";
    from = "kept";
  }

  Files files_of(const std::string& folder) {
    Files found;
    for (const std::string& name : files->list(folder)) found[name] = contents(*files, folder + "/" + name);
    return found;
  }
};

TEST_F(Savepoint, ARunFromItWritesWhatFollowsAndTheSameCommandRestartsThat) {
  stop_and_keep();
  const Files kept = files_of("kept");
  EXPECT_THAT(refusal(summing_by_ten_seconds), AllOf(HasSubstr("sums.csv already holds rows"), HasSubstr("--from")));
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("1"));

  files->remove("sums.csv");
  start(summing_by_ten_seconds);  // It is killed with only the header written.
  run_and_stop(summing_by_ten_seconds);
  script[0].push_back(event_at(13s, "a", 8));
  EXPECT_EQ(start(summing_by_ten_seconds).finish().records_in, 4U);
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("14"));
  EXPECT_EQ(files_of("kept"), kept);
}

TEST_F(Savepoint, WhatIsDroppedAtTheStartFromItIsNotDroppedAgain) {
  stop_and_keep();
  files->remove("sums.csv");
  drop_state = {"sums"};
  run_and_stop(summing_by_ten_seconds);
  start(summing_by_ten_seconds).finish();
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("4"));
}

TEST_F(Savepoint, ADirectoryThatDoesNotDescendFromItIsRefused) {
  stop_and_keep();
  directory = "state";
  EXPECT_THAT(refusal(summing_by_ten_seconds), AllOf(HasSubstr("'state'"), HasSubstr("does not descend")));
}

TEST_F(Savepoint, NeitherKindOfFolderPassesForTheOther) {
  stop_and_keep();
  const Files kept = files_of("kept");
  from = "state";
  EXPECT_THAT(refusal(summing_by_ten_seconds), HasSubstr("weir savepoint state TARGET"));
  from = "nowhere";
  EXPECT_THAT(refusal(summing_by_ten_seconds), HasSubstr("no savepoint in nowhere"));
  from.clear();
  directory = "kept";
  EXPECT_THAT(refusal(summing_by_ten_seconds), HasSubstr("--from kept"));
  directory = "state";
  EXPECT_THAT([&] { take("kept"); }, ::testing::ThrowsMessage<Error>(HasSubstr("new or empty folder")));
  EXPECT_EQ(files_of("kept"), kept);
}

TEST_F(Savepoint, ItWaitsForTheRowsOfItsCheckpointOrNamesTheOutput) {
  live_partitions = 1;
  detail::Plan plan = plan_of(summing_by_ten_seconds);
  plan.checkpoint_every = 1h;
  Process process(std::move(plan), clock);
  process.run_until([&] { return process.status().checkpoints.completed == 1; });
  ASSERT_EQ(inspect().outputs[0].rows_pending, 1U);
  EXPECT_THAT([&] { take("kept"); }, ::testing::ThrowsMessage<Error>(HasSubstr("output 'sums'")));
  EXPECT_FALSE(files->exists("kept"));

  take("kept", [&] {
    process.run_until_quiet();
    return false;
  });
  EXPECT_EQ(process.status().checkpoints.completed, 1U);
  EXPECT_TRUE(detail::inspect_checkpoint(*files, "kept").is_savepoint);
}

}  // namespace
}  // namespace weir::recovery

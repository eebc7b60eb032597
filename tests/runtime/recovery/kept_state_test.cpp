// Restarts under a job that has changed: renamed operators, fields and inputs, and what is dropped on request.
#include <gmock/gmock.h>

#include "runtime/recovery/recovery_rig.hpp"

namespace weir::recovery {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct FirstTally {
  std::int64_t count = 0;
  std::string note = "kept";
};
WEIR_RECORD(FirstTally, count, note)

struct RenamedTally {
  std::int64_t total = 0;
  std::string note;
};
WEIR_RECORD(RenamedTally, total, note)

struct ShorterTally {
  std::int64_t count = 0;
};
WEIR_RECORD(ShorterTally, count)

template <class State>
std::function<void(Job&)> tallying(std::int64_t State::* field, const std::string& name = "tally") {
  return [=](Job& job) {
    const auto add = [field](const Event& event, auto& context) {
      context.emit(Event{event.time, event.key, context.state().*field += event.value});
    };
    events_of(job).key_by(&Event::key).process<State, Event>(name, add).output("tallies");
  };
}

std::function<void(Job&)> settled_sums(const std::string& name, const std::string& input = "events") {
  return [=](Job& job) {
    job.input<Event>(input, &Event::time, {.delay = 0s})
        .key_by(&Event::key)
        .window(tumbling(10s), {.lateness = 20s})
        .aggregate(name, sum(&Event::value))
        .settled()
        .map([](const auto& row) { return row.value; })
        .output("sums");
  };
}

class KeptState : public Rig {
 protected:
  KeptState() { script = {{event_at(1s, "a", 1), event_at(2s, "a", 2), event_at(13s, "a", 4)}}; }

  void read_more_and_finish(const Build& build) {
    script[0].push_back(event_at(14s, "a", 8));
    EXPECT_TRUE(start(build).finish().finished);
  }
  std::string last_tally() { return sorted_rows("tallies").back(); }
};

TEST_F(KeptState, ARenamedWindowKeepsItsStateAndThatOfItsSettledStream) {
  run_and_stop(settled_sums("old"));
  EXPECT_THAT(refusal(settled_sums("new")), HasSubstr("--rename-state old=NEW"));
  rename_state = {{"old", "new"}};
  run_and_stop(settled_sums("new"));
  // The same command starts it again.
  read_more_and_finish(settled_sums("new"));
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("12", "3"));
  EXPECT_EQ(warnings, "");
}

TEST_F(KeptState, ARenamedInputKeepsItsPosition) {
  run_and_stop(settled_sums("sums"));
  EXPECT_THAT(refusal(settled_sums("sums", "sales")), HasSubstr("--rename-state input:events=NEW"));
  rename_state = {{"input:events", "sales"}};
  read_more_and_finish(settled_sums("sums", "sales"));
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("12", "3"));
}

TEST_F(KeptState, ARenamedFieldKeepsItsValue) {
  run_and_stop(tallying(&FirstTally::count));
  EXPECT_THAT(refusal(tallying(&RenamedTally::total)), HasSubstr("--rename-state field:count=NEW"));
  rename_state = {{"field:count", "total"}};
  read_more_and_finish(tallying(&RenamedTally::total));
  EXPECT_THAT(last_tally(), ::testing::EndsWith(",15"));
}

TEST_F(KeptState, OldCodeFollowsNewOnceTheAddedFieldIsDropped) {
  run_and_stop(tallying(&FirstTally::count));
  EXPECT_THAT(refusal(tallying(&ShorterTally::count)), HasSubstr("--drop-state field:note"));
  drop_state = {"field:state.note"};
  read_more_and_finish(tallying(&ShorterTally::count));
  EXPECT_THAT(last_tally(), ::testing::EndsWith(",15"));
}

struct Sale {
  std::string shop;
  std::int64_t paise = 0;
};
WEIR_RECORD(Sale, shop, paise)

TEST_F(KeptState, AKeyAndAnAggregateFollowTheirRenamedFields) {
  const auto summing = [](const auto& keyed, auto field) {
    keyed.window(tumbling(1min))
        .aggregate("sums", sum(field))
        .map([](const auto& row) { return row.value; })
        .output("sums");
  };
  run_and_stop([&](Job& job) { summing(events_of(job).key_by(&Event::key), &Event::value); });
  const Build renamed = [&](Job& job) {
    const auto sales = events_of(job).map([](const Event& event) { return Sale{event.key, event.value}; });
    summing(sales.key_by(&Sale::shop), &Sale::paise);
  };
  EXPECT_THAT(refusal(renamed), AllOf(HasSubstr("key was 'key'"), HasSubstr("aggregate was 'sum(value)'")));
  rename_state = {{"field:key", "shop"}, {"field:value", "paise"}};
  read_more_and_finish(renamed);
  EXPECT_THAT(sorted_rows("sums"), ElementsAre("15"));
}

TEST_F(KeptState, OneInputIsReadAfreshOnRequest) {
  const Build copying = [](Job& job) {
    events_of(job).output("first");
    job.input<Event>("others", &Event::time).output("second");
  };
  run_and_stop(copying);
  drop_state = {"events"};
  run_and_stop(copying);
  EXPECT_THAT(warnings, HasSubstr("--drop-state input:events"));
  drop_state = {"input:events"};
  start(copying).finish();
  EXPECT_EQ(sorted_rows("first").size(), 6U);
  EXPECT_EQ(sorted_rows("second").size(), 3U);
}

TEST_F(KeptState, AllTheReasonsForARefusalComeAtOnce) {
  run_and_stop([](Job& job) {
    tallying (&FirstTally::count)(job);
    const auto others = job.input<Event>("others", &Event::time, {.delay = 0s});
    others.window(tumbling(1s)).aggregate("each_second", count()).output("counts");
    others.window(session(1s)).aggregate("gone", count()).output("sessions");
  });
  put(*files, "counts.csv", "");
  const Files before = all_files();
  const std::string reasons = refusal([](Job& job) {
    tallying (&ShorterTally::count)(job);
    job.input<Event>("renamed", &Event::time).window(tumbling(2s)).aggregate("each_second", count()).output("counts");
  });
  EXPECT_THAT(reasons, AllOf(HasSubstr("for 5 reasons"), HasSubstr("input 'others'"), HasSubstr("'state.note'"),
                             HasSubstr("tumbling:2s"), HasSubstr("operator 'gone'"), HasSubstr("counts.csv")));
  EXPECT_EQ(all_files(), before);
}

TEST_F(KeptState, ANewWindowWarnsThatItsFirstWindowsArePartial) {
  run_and_stop(tallying(&FirstTally::count));
  EXPECT_THAT(warnings, Not(HasSubstr("partial")));
  run_and_stop([](Job& job) {
    const auto events = events_of(job);
    events.key_by(&Event::key).process<FirstTally, Event>("tally", [](const Event&, auto&) {}).output("tallies");
    events.window(tumbling(1min)).aggregate("minutes", count()).output("minutes");
  });
  EXPECT_THAT(warnings, AllOf(HasSubstr("'minutes'"), HasSubstr("start by 1970-01-01T00:00:13.000Z are partial"),
                              Not(HasSubstr("'tally'"))));
}

TEST_F(KeptState, CountsOfPartlyLateAndRejectedRecordsCoverTheJobsWholeLife) {
  script[0].push_back(event_at(4s, "a", 1));
  const Build job_with_both = [](Job& job) {
    events_of(job)
        .filter([](const Event& event) { return event.value == 2 ? throw BadRecord("two") : true; })
        .window(sliding(20s, 10s))
        .aggregate("windows", count())
        .output("windows");
  };
  run_and_stop(job_with_both);
  const Status status = start(job_with_both).finish();
  EXPECT_EQ(std::tie(status.records_partly_late, status.records_rejected), std::make_tuple(1, 1));
}

}  // namespace
}  // namespace weir::recovery

#include <gmock/gmock.h>

#include "weir/job.hpp"
#include "weir/testing.hpp"

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using weir::testing::Harness;

constexpr weir::Time noon = std::chrono::sys_days{std::chrono::March / 14 / 2026} + 12h;

struct Visit {
  weir::Time time;
  std::string page;
};
WEIR_RECORD(Visit, time, page)

struct Visits {
  std::string page;
  weir::Time window_start;
  int count = 0;
  weir::Change change = weir::Change::result;

  bool operator==(const Visits&) const = default;
};
WEIR_RECORD(Visits, page, window_start, count, change)

weir::JobDefinition visits_job(weir::EventTime<Visit> time = &Visit::time) {
  return weir::define_job("visits", [time](weir::Job& job) {
    job.input<Visit>("visits", time, {.delay = 5s, .idle = 1min})
        .key_by(&Visit::page)
        .window(weir::tumbling(1min), {.lateness = job.param("lateness", 10s, "how long windows are kept")})
        .aggregate("per_page", weir::count())
        .output("counts");
  });
}

TEST(Harness, ShowsRowsCorrectionsAndLateRecordsAsTheWatermarkMoves) {
  Harness job(visits_job());
  job.feed("visits", Visit{noon, "/"});
  job.feed("visits", Visit{noon + 64s, "/"});
  EXPECT_THAT(job.json("counts"), IsEmpty());
  job.advance_watermark("visits", noon + 1min);
  job.feed_json("visits", R"({"time":"2026-03-14T12:00:30Z","page":"/"})");
  EXPECT_THAT(job.rows<Visits>("counts"),
              ElementsAre(Visits{"/", noon, 1}, Visits{"/", noon, 2, weir::Change::correction}));

  job.restart(3);
  job.feed("visits", Visit{noon + 80s, "/"});
  job.feed("visits", Visit{noon + 1s, "/late"});
  ASSERT_EQ(job.late().size(), 1U);
  EXPECT_EQ(job.late()[0].operator_name, "per_page");
  EXPECT_EQ(job.late()[0].watermark, noon + 75s);
  EXPECT_THAT(job.late()[0].json, HasSubstr("/late"));

  job.finish();
  EXPECT_EQ(job.rows<Visits>("counts").back(), (Visits{"/", noon + 1min, 2}));
  job.check_same_on_every_run();
}

TEST(Harness, ASilentPartitionHoldsRowsBackUntilItIsIdle) {
  Harness job(visits_job(), {.partitions = {{"visits", 2}}});
  job.feed("visits", Visit{noon, "/"});
  job.feed("visits", Visit{noon + 70s, "/"});
  job.advance_clock(59s);
  EXPECT_THAT(job.json("counts"), IsEmpty());
  job.advance_clock(2s);
  EXPECT_THAT(job.rows<Visits>("counts"), ElementsAre(Visits{"/", noon, 1}));
  job.check_same_on_every_run();
}

TEST(Harness, TheClockClosesProcessingTimeWindows) {
  Harness job(visits_job(weir::processing_time), {.clock = noon + 30s});
  job.feed("visits", Visit{{}, "/"});
  job.advance_clock(29s);
  EXPECT_THAT(job.json("counts"), IsEmpty());
  job.advance_clock(1s);
  EXPECT_THAT(job.rows<Visits>("counts"), ElementsAre(Visits{"/", noon, 1}));
}

struct Forgetful {
  int saved = 0;
  int left_out = 0;
};
WEIR_RECORD(Forgetful, saved)

TEST(Harness, FindsStateThatIsNotSaved) {
  Harness job(weir::define_job("forgetful", [](weir::Job& built) {
    built.input<Visit>("visits", &Visit::time, {.delay = 0s})
        .key_by(&Visit::page)
        .process<Forgetful, int>("number",
                                 [](const Visit&, auto& context) { context.emit(++context.state().left_out); })
        .output("numbers");
  }));
  for (const auto after : {0s, 1s, 2s}) job.feed("visits", Visit{noon + after, "/"});
  EXPECT_THAT([&] { job.check_same_on_every_run(); },
              ThrowsMessage<weir::Error>(HasSubstr("'numbers' differs with a restart")));
}

TEST(Harness, FindsATableWhoseRowsDependOnTheOrderAmongAnOperatorsKeys) {
  Harness job(weir::define_job("clash", [](weir::Job& built) {
    built.input<Visit>("visits", &Visit::time, {.delay = 1h})
        .key_by(&Visit::page)
        .deduplicate("firsts", 1s)
        .output("latest", {.key = {"time"}});
  }));
  for (int page = 0; page < 20; ++page) job.feed("visits", Visit{noon, std::to_string(page)});
  job.finish();
  EXPECT_THAT([&] { job.check_same_on_every_run(); }, ThrowsMessage<weir::Error>(HasSubstr("A table would hold")));
}

TEST(Harness, MistakesListWhatIsValid) {
  Harness job(visits_job(), {.params = {{"lateness", "0"}}});
  EXPECT_THAT([&] { job.feed("vists", Visit{}); }, ThrowsMessage<weir::Error>(HasSubstr("it has visits")));
  EXPECT_THAT([&] { job.feed("visits", Visit{}, 1); }, ThrowsMessage<weir::Error>(HasSubstr("no partition 1")));
  EXPECT_THAT([&] { (void)job.rows<Visits>("counts"); }, ThrowsMessage<weir::Error>(HasSubstr("no column 'change'")));
  EXPECT_THAT([&] { job.feed_json("visits", R"({"time":"soon"})"); },
              ThrowsMessage<weir::Error>(HasSubstr("visits[0]:1")));
}

}  // namespace

// What the harness shows of operators' state, and records that a job's functions declare bad.
#include <gmock/gmock.h>

#include "weir/job.hpp"
#include "weir/testing.hpp"

namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using weir::testing::Harness;

struct Swipe {
  weir::Time time;
  std::string card;
  int amount = 0;
};
WEIR_RECORD(Swipe, time, card, amount)

struct Spending {
  int total = 0;
  weir::StateSet<int> amounts;
};
WEIR_RECORD(Spending, total, amounts)

weir::Time second(int number) { return weir::Time(std::chrono::seconds(number)); }

Harness harness_of(const std::function<void(const weir::Stream<Swipe>&)>& build, bool reject_exceptions = false) {
  return Harness(weir::define_job(
                     "cards", [=](weir::Job& job) { build(job.input<Swipe>("swipes", &Swipe::time, {.delay = 0s})); }),
                 {.reject_exceptions = reject_exceptions});
}

/// It forgets a card a minute after its first swipe, unless the card is called `leak`.
void track_spending(const weir::Stream<Swipe>& swipes) {
  const auto add = [](const Swipe& swipe, auto& context) {
    if (swipe.amount < 0) throw weir::BadRecord("a negative amount");
    if (!context.has_state() && swipe.card != "leak") context.set_timer(swipe.time + 1min);
    context.state().total += swipe.amount;
    context.state().amounts.insert(swipe.amount);
    context.state().amounts.erase(swipe.amount - 200);
  };
  swipes.key_by(&Swipe::card)
      .process<Spending, int>("spending", add, [](auto& context) { context.clear_state(); })
      .output("none");
}

TEST(StateInTheHarness, ShowsAKeysStateAndTimersAndSoALeak) {
  Harness job = harness_of(track_spending);
  job.feed("swipes", Swipe{second(1), "a", 5});
  job.feed("swipes", Swipe{second(2), "leak", 7});
  job.feed("swipes", Swipe{second(3), "a", 6});
  EXPECT_THAT(job.keys("spending"), ElementsAre("a", "leak"));
  EXPECT_EQ(job.state<Spending>("spending", "a").value().total, 5);
  EXPECT_THAT(job.timers("spending", "a"), ElementsAre(second(61)));
  EXPECT_THAT(job.state_json("spending", "a"),
              AllOf(HasSubstr(R"("state":{"total":5,"amounts":[5]})"), HasSubstr(R"("card":"a","amount":6)")));

  job.advance_watermark("swipes", second(100));
  EXPECT_THAT(job.keys("spending"), ElementsAre("leak"));
  EXPECT_FALSE(job.state<Spending>("spending", "a"));
  EXPECT_EQ(job.state_json("spending", "a"), "null");
  EXPECT_THAT([&] { (void)job.state<Swipe>("spending", "leak"); },
              ThrowsMessage<weir::UsageError>(HasSubstr("'total'")));
  EXPECT_THAT([&] { (void)job.keys("spendng"); }, ThrowsMessage<weir::UsageError>(HasSubstr("it has spending")));
  job.check_same_on_every_run();
}

TEST(StateInTheHarness, FollowsLargeStateThatIsSavedByWhatChanged) {
  Harness job = harness_of([](const auto& swipes) {
    track_spending(swipes);
    const auto keyed = swipes.key_by(&Swipe::card);
    keyed.join("pairs", keyed, {.lower = 300s, .upper = 300s}).map([](const auto&) { return 1; }).output("pairs");
  });
  for (int index = 1; index <= 400; ++index) {
    job.feed("swipes", Swipe{second(index), "leak", index});
    if (index % 20 == 0) (void)job.keys("spending");
  }
  const Spending spending = job.state<Spending>("spending", "leak").value();
  EXPECT_EQ(spending.amounts.size(), 200U);
  EXPECT_EQ(*spending.amounts.begin(), 200);
  const std::string held = job.state_json("pairs", "leak");
  EXPECT_THAT(held,
              AllOf(HasSubstr("\"amount\":100}"), HasSubstr("\"amount\":400}"), Not(HasSubstr("\"amount\":99}"))));
}

TEST(StateInTheHarness, ShowsTheWindowsThatAreKeptUnderKeysOfSeveralParts) {
  Harness job = harness_of([](const auto& swipes) {
    swipes.key_by(&Swipe::card, &Swipe::amount)
        .window(weir::tumbling(10s))
        .aggregate("counts", weir::count())
        .output("counts");
  });
  for (int amount = 0; amount < 30; ++amount) job.feed("swipes", Swipe{second(1), "a", amount});
  EXPECT_EQ(job.keys("counts").size(), 30U);
  for (int amount = 0; amount < 30; ++amount) job.feed("swipes", Swipe{second(10 + amount / 29), "b", amount});
  EXPECT_THAT(job.keys("counts"), AllOf(testing::SizeIs(30), testing::Each(HasSubstr("\"b\""))));
  EXPECT_THAT(job.state_json("counts", R"(["b",3])"), HasSubstr(R"({"slices":[{"start":"1970-01-01T00:00:10.000Z")"));
  job.finish();
  EXPECT_THAT(job.keys("counts"), IsEmpty());
}

struct Rejected {
  std::string input;
  std::string reason;
  std::string text;
};
WEIR_RECORD(Rejected, input, reason, text)

TEST(BadRecords, AProcessAndAStepAfterAnOperatorCanDeclareThem) {
  Harness job = harness_of([](const auto& swipes) {
    track_spending(swipes);
    swipes.window(weir::tumbling(10s))
        .aggregate("sums", weir::sum(&Swipe::amount))
        .map([](const auto& row) { return row.value < 0 ? throw weir::BadRecord("in debt") : row.value; })
        .output("sums");
  });
  job.feed("swipes", Swipe{second(1), "a", -5});
  job.feed("swipes", Swipe{second(11), "a", 3});
  job.finish();
  std::vector<Rejected> rejected = job.rows<Rejected>("rejected");
  std::ranges::sort(rejected, {}, &Rejected::reason);
  ASSERT_EQ(rejected.size(), 2U);
  EXPECT_EQ(rejected[0].reason, "operator 'map#1': in debt");
  EXPECT_EQ(rejected[1].reason, "operator 'spending': a negative amount");
  EXPECT_EQ(rejected[1].input, "swipes");
  EXPECT_THAT(rejected[1].text, HasSubstr("\"amount\":-5"));
  EXPECT_THAT(job.json("sums"), ElementsAre(R"({"value":3})"));
  job.check_same_on_every_run();
}

TEST(BadRecords, SoCanATimeFunction) {
  Harness job(weir::define_job("cards", [](weir::Job& described) {
    const auto time_of = [](const Swipe& swipe) {
      return swipe.amount == 0 ? throw weir::BadRecord("no time") : swipe.time;
    };
    described.input<Swipe>("swipes", time_of).output("swipes_out");
  }));
  for (const int amount : {1, 0, 2}) job.feed("swipes", Swipe{second(1), "a", amount});
  EXPECT_EQ(job.json("swipes_out").size(), 2U);
  EXPECT_THAT(job.json("rejected"), ElementsAre(HasSubstr("the event time: no time")));
}

TEST(BadRecords, TheOptionCoversOnlyStatelessSteps) {
  const auto fails = [](const Swipe& swipe, auto&... /*context*/) { return std::stoi(swipe.card); };
  Harness steps = harness_of([&](const auto& swipes) { swipes.map(fails).output("numbers"); }, true);
  steps.feed("swipes", Swipe{second(1), "x", 1});
  EXPECT_EQ(steps.json("rejected").size(), 1U);

  Harness process = harness_of(
      [&](const weir::Stream<Swipe>& swipes) {
        swipes.key_by(&Swipe::card).process<int, int>("parse", fails).output("numbers");
      },
      true);
  process.feed("swipes", Swipe{second(1), "x", 1});
  EXPECT_THAT([&] { process.finish(); }, ThrowsMessage<weir::Error>(HasSubstr("operator 'parse'")));
}

}  // namespace

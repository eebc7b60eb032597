// Cases in which an answer could follow the timing of a run, and sliding aggregates whose state grows.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "operators/job_spec.hpp"
#include "support/stepper.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

template <class T>
Stream<T> listed(Job& job, const Partitions<T>& records) {
  return job.input<T>("in", &T::time, {.delay = 0s}, std::make_unique<ListSource<T>>(records));
}

/// Stepped in an order of the seed's.
Lines rows_of(const std::function<void(Job&)>& build, unsigned workers, std::uint64_t seed = 1) {
  JsonOutputs outputs;
  ManualClock clock;
  detail::Plan plan = plan_of(build, outputs, workers);
  plan.clock = &clock;
  plan.sizes.chunk_records = 2;
  detail::Execution execution(std::move(plan));
  execution.start();
  Stepper(execution, clock, seed).finish();
  return outputs["out"];
}

/// Each copy's id has one more digit, of the given base, so that the order of emission is that of the ids.
Stream<Event> multiplied(const Stream<Event>& events, std::int64_t copies) {
  return events.flat_map<Event>([copies](Event event, Emit<Event>& emit) {
    const std::int64_t first = event.id * copies;
    for (event.id = first; event.id < first + copies; ++event.id) emit(event);
  });
}

/// Sends them through several keys of a `deduplicate`, and then counts those that a `process` sees in the order of
/// their ids.
void count_in_order(const Stream<Event>& events) {
  events.key_by(&Event::id)
      .deduplicate("spread", 1s)
      .key_by(&Event::key)
      .process<std::int64_t, std::int64_t>(
          "count",
          [](const Event& event, auto& context) {
            if (event.id == context.state()) ++context.state();
            context.set_timer(event.time + 1s);
          },
          [](auto& context) { context.emit(context.state()); })
      .output("out");
}

TEST(SameAnswer, RecordsOfOneInstantKeepTheirOrderThroughFlatMapsAndOperators) {
  const Partitions<Event> two{{event_at(Time{}, 0, 0)}, {event_at(Time{}, 0, 1)}};
  for (const std::vector<std::int64_t>& nesting : {std::vector<std::int64_t>{2, 3, 2, 2, 3, 2, 2}, {2, 4200}}) {
    std::int64_t total = 2;
    for (const std::int64_t copies : nesting) total *= copies;
    const auto build = [&](Job& job) {
      Stream<Event> events = listed(job, two);
      for (const std::int64_t copies : nesting) events = multiplied(events, copies);
      count_in_order(events);
    };
    for (const unsigned workers : {1U, 3U})
      EXPECT_EQ(rows_of(build, workers), Lines{fmt::format(R"({{"value":{}}})", total)});
  }
}

struct Reading {
  Time time;
  double value = 0;
};
WEIR_RECORD(Reading, time, value)

TEST(SameAnswer, NaNsAndSignedZerosCountAlikeInAnyOrder) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<Reading> readings;
  for (const double value : {nan, -nan, nan, 0.0, -0.0, 0.0, -0.0}) readings.push_back({Time{}, value});
  const auto paired = [](const Reading& reading) {
    return std::pair(reading.value, std::signbit(reading.value) ? 0.0 : -0.0);
  };
  std::mt19937_64 random(1);
  for (unsigned round = 0; round < 20; ++round) {
    std::ranges::shuffle(readings, random);
    const auto build = [&](Job& job) {
      listed(job, Partitions<Reading>{readings})
          .window(tumbling(1s))
          .aggregate("w", distinct(&Reading::value), min(&Reading::value), max(&Reading::value), distinct(paired),
                     min(paired))
          .map([](const auto& row) {
            const auto [values, lowest, highest, pairs, lowest_pair] = row.value;
            return fmt::format("{} {} {} {} {} {}", values, lowest, highest, pairs, lowest_pair.first,
                               lowest_pair.second);
          })
          .output("out");
    };
    EXPECT_EQ(rows_of(build, 1 + round % 3, round), Lines{R"({"value":"2 -0 0 2 -0 0"})"});
  }
}

struct AllIds {
  using State = std::set<std::int64_t>;

  void add(State& state, const Event& event) const { state.insert(event.id); }
  void merge(State& state, const State& other) const { state.insert(other.begin(), other.end()); }
  [[nodiscard]] std::int64_t result(const State& state) const { return std::ssize(state); }
};

void count_distinct_ids(Job& job, const std::vector<Event>& events, FixedWindows windows, Duration lateness,
                        std::vector<Event>& rows) {
  listed(job, Partitions<Event>{events})
      .key_by(&Event::key)
      .window(windows, {.lateness = lateness})
      .aggregate("w", distinct(&Event::id), custom(AllIds{}), count())
      .map([](const auto& row) {
        const auto [built_in, own, records] = row.value;
        return Event{row.end, row.key, built_in == own ? own : -1, row.start, records, row.change};
      })
      .output("out", std::make_unique<ListSink<Event>>(rows));
}

TEST(GrowingAggregates, SlideAndAreCorrectedAsARecountWouldHaveThem) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
    const FixedWindows windows = sliding(Duration{10 + below(30)}, Duration{1 + below(7)});
    std::vector<Event> events;
    for (Time now{}; events.size() < 200; now += Duration{below(20) == 0 ? 50 : below(3)})
      events.push_back(event_at(now - Duration{below(4) == 0 ? below(45) : 0}, below(3), below(25)));
    std::vector<Event> rows;
    rows_of([&](Job& job) { count_distinct_ids(job, events, windows, 1s, rows); }, 2, seed);

    std::map<std::pair<std::int64_t, Time>, Event> table;
    for (const Event& row : rows) table[{row.key, row.start}] = row;
    ASSERT_GT(table.size(), 50U);
    for (const auto& [identity, row] : table) {
      std::multiset<std::int64_t> ids;
      for (const Event& event : events) {
        if (event.key == row.key && row.start <= event.time && event.time < row.time) ids.insert(event.id);
      }
      ASSERT_EQ(row.count, std::ssize(ids)) << "seed " << seed << ": " << row;
      ASSERT_EQ(row.id, std::ssize(std::set(ids.begin(), ids.end()))) << "seed " << seed << ": " << row;
    }
  }
}

TEST(GrowingAggregates, AreNotHeldOnceForEachSlice) {
  std::vector<Event> events;
  events.reserve(600);
  for (std::int64_t id = 0; id < 600; ++id) events.push_back(event_at(Time{Duration{id}}, 0, id));
  std::vector<Event> rows;
  JsonOutputs outputs;
  detail::Plan plan =
      plan_of([&](Job& job) { count_distinct_ids(job, events, sliding(400us, 1us), 0s, rows); }, outputs, 1);
  plan.memory_limit = 2 << 20;  // A set for each slice would take 7 MB.
  run_on_threads(std::move(plan));
  EXPECT_EQ(std::ranges::max(rows, {}, &Event::id).id, 400);
}

/// Counts its merges.
struct Effort {
  using State = std::int64_t;

  void add(State& state, const Event& /*event*/) const { ++state; }
  void merge(State& state, const State& other) const {
    state += other;
    ++*merges;
  }
  [[nodiscard]] State result(const State& state) const { return state; }

  std::int64_t* merges;
};

TEST(BoundedWork, AStragglerCostsAFewMergesForEachRow) {
  std::vector<Event> events;
  events.reserve(2000);
  for (std::int64_t id = 0; id < 2000; ++id) events.push_back(event_at(Time{Duration{id}}, 0, id));
  events.push_back(event_at(Time{Duration{1000}}, 0, 0));
  std::int64_t merges = 0;
  const auto build = [&](Job& job) {
    listed(job, Partitions<Event>{events})
        .window(sliding(1000us, 1us), {.lateness = 1000us})
        .aggregate("w", custom(Effort{&merges}))
        .output("out");
  };
  const Lines rows = rows_of(build, 1);
  EXPECT_THAT(rows, ::testing::Contains(::testing::HasSubstr(R"("change":"correction")")).Times(999));
  EXPECT_LT(merges, 6 * std::ssize(rows));
}

}  // namespace
}  // namespace weir::test

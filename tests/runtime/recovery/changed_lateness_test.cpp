// Restarts with another lateness. What was forgotten stays so, and no record goes uncounted.
#include <gmock/gmock.h>

#include "runtime/recovery/recovery_rig.hpp"

namespace weir::recovery {
namespace {

using ::testing::ElementsAre;

/// `start,end,count,change`, with times in seconds.
struct Counted {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t count = 0;
  Change change = Change::result;
};
WEIR_RECORD(Counted, start, end, count, change)

template <class Rows>
void output_counts(const Rows& rows, const std::string& name) {
  rows.map([](const auto& row) {
        return Counted{row.start.time_since_epoch() / 1s, row.end.time_since_epoch() / 1s, row.value, row.change};
      })
      .output(name);
}

class ChangedLateness : public Rig {
 protected:
  template <class Windows>
  static Build counting(Windows windows, Duration lateness) {
    return [=](Job& job) {
      const auto rows = events_of(job).window(windows, {.lateness = lateness}).aggregate("windows", count());
      output_counts(rows, "windows");
      output_counts(rows.settled(), "settled");
    };
  }

  /// What a table would hold: the count of each `start,end`. It fails the test if a window begins again.
  std::map<std::string, std::int64_t> upserted(const std::string& output) {
    std::map<std::string, std::int64_t> table;
    std::istringstream text(contents(*files, output + ".csv"));
    std::string row;
    for (std::getline(text, row); std::getline(text, row);) {
      const std::size_t count_start = row.find(',', row.find(',') + 1);
      const std::string window = row.substr(0, count_start);
      const std::int64_t count = std::stoll(row.substr(count_start + 1));
      if (row.ends_with("retraction")) {
        table.erase(window);
      } else {
        EXPECT_GT(count, std::exchange(table[window], count)) << output << " has " << row;
      }
    }
    return table;
  }

  /// Runs the job to its end, through stops and kills at any step, with another lateness in each process.
  Status run_with_changes(std::uint64_t seed, const std::function<Build(Duration)>& job_with) {
    simulation::Dice dice(seed);
    files = detail::make_memory_files();
    script.assign(dice.pick<std::size_t>({1, 3}), {});
    for (auto& partition : script) {
      for (std::chrono::seconds time{dice.between(0, 20)}; partition.size() < 40; time += 1s * dice.between(0, 4))
        partition.push_back(event_at(time - 1s * (dice.one_in(3) ? dice.between(1, 25) : 0), "a"));
    }
    sizes = {.chunk_records = 2, .work_quantum = dice.pick<std::size_t>({1, 0}), .longest_emitting = detail::Uptime{}};
    for (;;) {
      workers = static_cast<unsigned>(dice.between(1, 3));
      detail::Plan plan = plan_of(job_with(1s * dice.pick({1, 4, 12, 30})));
      plan.checkpoint_every = 2ms;
      Process process(std::move(plan), clock);
      process.run_until([&, left = dice.below(250)]() mutable { return left-- == 0 || process.done(); });
      if (!process.done() && dice.one_in(2)) continue;
      if (const Status status = process.stop(); status.finished) return status;
    }
  }

  static std::int64_t total_of(const std::map<std::string, std::int64_t>& table) {
    std::int64_t total = 0;
    for (const auto& [window, count] : table) total += count;
    return total;
  }
};

TEST_F(ChangedLateness, ALongerOneKeepsWindowsLongerButBringsNoneBack) {
  script = {{event_at(1s, "a"), event_at(11s, "a"), event_at(21s, "a")}};
  run_and_stop(counting(tumbling(10s), 5s));
  script[0].insert(script[0].end(), {event_at(2s, "a"), event_at(40s, "a"), event_at(12s, "a")});
  EXPECT_EQ(start(counting(tumbling(10s), 1min)).finish().records_late, 1U);
  EXPECT_THAT(sorted_rows("settled"),
              ElementsAre("0,10,1,result", "10,20,2,result", "20,30,1,result", "40,50,1,result"));
}

TEST_F(ChangedLateness, AShorterOneAppliesToTheVeryNextRecord) {
  script = {{event_at(1s, "a"), event_at(21s, "a")}};
  run_and_stop(counting(tumbling(10s), 1min));
  script[0].push_back(event_at(2s, "a"));
  EXPECT_EQ(start(counting(tumbling(10s), 5s)).finish().records_late, 1U);
  EXPECT_THAT(sorted_rows("settled"), ElementsAre("0,10,1,result", "20,30,1,result"));
}

TEST_F(ChangedLateness, EveryRecordIsInOneWindowOrLateAndEveryWindowSettlesOnce) {
  for (std::uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Status status = run_with_changes(seed, [&](Duration lateness) {
      return seed % 2 == 0 ? counting(tumbling(5s), lateness) : counting(session(2s), lateness);
    });
    const auto settled = upserted("settled");
    EXPECT_EQ(total_of(settled) + status.records_late, status.records_in);
    // A session that has been forgotten may be followed by another with the same bounds.
    if (seed % 2 == 0) {
      EXPECT_EQ(upserted("windows"), settled);
    }
  }
}

TEST_F(ChangedLateness, AProcessStillSeesItsRecordsInOrderAndTheNextOperatorMissesNoRow) {
  const auto check_order = [](const Event& event, auto& context) {
    if (context.has_state() && event.time < context.state()) throw Error("out of order");
    context.state() = event.time;
    context.emit(event);
  };
  for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Status status = run_with_changes(seed, [&](Duration lateness) -> Build {
      return [=](Job& job) {
        const auto ordered = events_of(job).key_by(&Event::key).process<Time, Event>("order", check_order, {lateness});
        output_counts(ordered.window(tumbling(3s)).aggregate("windows", count()), "windows");
      };
    });
    EXPECT_EQ(total_of(upserted("windows")) + status.records_late, status.records_in);
    EXPECT_THAT(contents(*files, "late.csv"), ::testing::Not(::testing::HasSubstr("windows")));
  }
}

}  // namespace
}  // namespace weir::recovery

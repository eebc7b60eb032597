// Exact distinct counts in a sliding window of 20 minutes, which no bundled job has.
#include <chrono>
#include <cstdint>
#include <weir/job.hpp>

namespace {

struct Visit {
  weir::Time time;
  std::int64_t value = 0;
};
WEIR_RECORD(Visit, time, value)

struct Visitors {
  weir::Time window_start;
  std::int64_t count = 0;
};
WEIR_RECORD(Visitors, window_start, count)

}  // namespace

WEIR_JOB(distinct_job, job) {
  job.describe("The distinct values of the last 20 minutes");
  const auto hop = job.param("hop", weir::Duration(std::chrono::seconds(1)), "the time between windows");
  job.input<Visit>("events", &Visit::time, {.delay = weir::Duration()})
      .window(weir::sliding(std::chrono::minutes(20), hop))
      .aggregate("visitors", weir::distinct(&Visit::value))
      .map([](const auto& row) { return Visitors{row.start, static_cast<std::int64_t>(row.value)}; })
      .output("results");
}

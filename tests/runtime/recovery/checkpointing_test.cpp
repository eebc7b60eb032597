// When checkpoints complete, what they cost, and how a job's own sources and sinks take part.
#include <numeric>

#include "runtime/recovery/recovery_rig.hpp"
#include "weir/run.hpp"

namespace weir::recovery {
namespace {

/// Each kind of state, all of it gone a minute after a key's last record.
void remembering(Job& job) {
  const auto keyed = events_of(job).key_by(&Event::key);
  keyed.window(tumbling(1min)).aggregate("windows", count()).output("windows");
  keyed.window(session(1min)).aggregate("sessions", count()).output("sessions");
  keyed.join("pairs", keyed, {.upper = 1min}).map([](const auto& pair) { return *pair.left; }).output("pairs");
  keyed.deduplicate("firsts", 1min).output("firsts");
}

class Space : public Rig {
 protected:
  static constexpr int keys = 3000;
  /// The manifest, and a few entries.
  static constexpr std::uint64_t nearly_empty = 6000;

  Space() {
    live_partitions = 1;
    sizes.chunk_records = 1000;
    for (int key = 0; key < keys; ++key) script[0].push_back(event_at(key * 1ms, "key" + std::to_string(key)));
  }

  std::uint64_t size() { return directory_size(*files, "state"); }
};

TEST_F(Space, ComesBackWhenWindowsCloseAndTheJobGoesQuiet) {
  Process process = start(remembering);
  process.run_until_quiet();
  EXPECT_GT(size(), 100 * keys);
  script[0].push_back(event_at(1h, "last"));
  process.run_until_quiet();
  EXPECT_EQ(sorted_rows("sessions").size(), keys);
  EXPECT_LT(size(), nearly_empty);

  const Files quiet = all_files();
  process.run_until_quiet();
  EXPECT_TRUE(all_files() == quiet);
}

TEST_F(Space, ComesBackWhenTheJobIsStoppedAsWindowsClose) {
  Process process = start(remembering);
  process.run_until_quiet();
  script[0].push_back(event_at(1h, "last"));
  process.run_until([&] { return process.status().records_in > keys; });
  process.stop();
  EXPECT_EQ(sorted_rows("sessions").size(), keys);
  EXPECT_LT(size(), nearly_empty);
}

TEST_F(Space, ComesBackWhenTheJobFinishes) {
  live_partitions = 0;
  start(remembering).finish();
  EXPECT_THAT(files->list("state"), ::testing::ElementsAre("lock.weir", "manifest.weir"));
}

TEST_F(Space, AnIncrementFollowsWhatChanged) {
  Process process = start(remembering);
  process.run_until_quiet();
  const auto bytes_to_change = [&](int changed) {
    for (int key = 0; key < changed; ++key) script[0].push_back(event_at(keys * 1ms, "key" + std::to_string(key)));
    std::uint64_t written = 0;
    std::uint64_t completed = process.status().checkpoints.completed;
    process.run_until([&, end = clock.uptime() + 1s] {
      const detail::CheckpointStatus now = process.status().checkpoints;
      if (std::exchange(completed, now.completed) != now.completed) written += now.written_bytes;
      return clock.uptime() > end;
    });
    return written;
  };
  const std::uint64_t whole = size();
  const std::uint64_t few = bytes_to_change(3);
  EXPECT_GT(few, 0);
  EXPECT_LT(few, whole / 100);
  const std::uint64_t more = bytes_to_change(100);
  EXPECT_GT(more, 10 * few);
  EXPECT_LT(more, whole / 5);
}

using Barriers = Rig;

TEST_F(Barriers, CompleteUnderBackpressure) {
  sizes = {.chunk_records = 8, .queue_capacity = 1, .output_bytes = 1};
  for (int second = 0; second < 1000; ++second) script[0].push_back(event_at(second * 1s, std::to_string(second)));
  Process process = start(remembering);
  bool queues_filled = false;
  process.run_until([&] {
    const Status status = process.status();
    for (const auto& node : status.nodes) queues_filled |= node.queued > 0 && node.queued == node.queue_capacity;
    return queues_filled && status.checkpoints.completed >= 5;
  });
  EXPECT_LT(process.status().records_in, 1000);
  process.finish();
  EXPECT_EQ(sorted_rows("windows").size(), 1000);
}

TEST_F(Barriers, CompleteWhileOnePartitionHasEndedAndAnotherIsPaused) {
  sizes = {.chunk_records = 4, .records_ahead = 8};
  script = {{event_at(1s, "slow")}, {event_at(1s, "short")}, {}};
  for (int second = 0; second < 100; ++second) script[2].push_back(event_at(second * 1s, std::to_string(second)));
  live_partitions = 1;
  {
    Process process = start(remembering);
    process.run_until_quiet();
    const auto partitions = process.status().inputs[0].partitions;
    ASSERT_TRUE(partitions[1].ended);
    ASSERT_TRUE(partitions[2].paused);
    script[0].push_back(event_at(1s, "slow"));
    process.run_until_quiet();
    const auto saved = inspect().inputs[0].partitions;
    EXPECT_EQ(saved[0].records, 2);
    EXPECT_EQ(saved[1].watermark, detail::plus_infinity);
    EXPECT_EQ(saved[2].records, partitions[2].records);
  }
  live_partitions = 0;
  EXPECT_EQ(start(remembering).finish().records_in, 103);
  EXPECT_EQ(sorted_rows("windows").size(), 102);
}

/// What outlives the job's processes.
struct Ledger {
  static constexpr std::int64_t total = 200;
  std::vector<std::int64_t> values;
  std::uint64_t last_id = 0;
  int repeats = 0;
  std::vector<bool> resumed;
  /// Set by the test, and read by workers: the source holds back what is beyond it.
  std::atomic<std::int64_t> available = 0;
};

class Numbers final : public Source<Event> {
 public:
  explicit Numbers(const Ledger& ledger) : ledger_(ledger) {}

  Read read(std::size_t /*partition*/, std::span<Event> into) override {
    if (next_ == Ledger::total) return {Poll::ended};
    if (next_ >= ledger_.available) return {Poll::caught_up};
    into[0] = event_at(next_ * 1s, "key", next_);
    ++next_;
    return {Poll::records, 1};
  }
  [[nodiscard]] std::string position(std::size_t /*partition*/) const override { return std::to_string(next_); }
  void seek(std::size_t /*partition*/, std::string_view position) override {
    next_ = std::stoll(std::string(position));
  }

 private:
  const Ledger& ledger_;
  std::int64_t next_ = 0;
};

/// Dies after each commit that takes effect, before weir hears of it.
class UnluckySink final : public Sink<Event> {
 public:
  explicit UnluckySink(Ledger& ledger) : ledger_(ledger) {}

  void encode(std::span<const Event> rows, std::string& out) const override {
    for (const Event& row : rows) out += std::to_string(row.value) + ' ';
  }
  void open(bool resumed) override { ledger_.resumed.push_back(resumed); }
  void commit(Pending& rows) override {
    if (rows.id() <= ledger_.last_id) {
      ++ledger_.repeats;
      return;
    }
    std::stringstream text;
    rows.read([&](std::string_view block) { text << block; });
    for (std::int64_t value = 0; text >> value;) ledger_.values.push_back(value);
    ledger_.last_id = rows.id();
    throw Error("the line went dead");
  }

 private:
  Ledger& ledger_;
};

TEST(OwnConnectors, AreExactlyOnceOnRealThreadsAndFiles) {
  Ledger ledger;
  const JobDefinition job = define_job("own", [&](Job& built) {
    built.input<Event>("events", &Event::time, {.delay = 0s}, std::make_unique<Numbers>(ledger))
        .key_by(&Event::key)
        .deduplicate("firsts", 1ms)
        .output("values", std::make_unique<UnluckySink>(ledger));
  });
  const ScratchDirectory scratch;
  int failures = 0;
  for (bool finished = false; !finished;) {
    ASSERT_LE(failures, Ledger::total);
    ledger.available += 50;
    try {
      finished = run(job, {.workers = 1U + failures % 3, .checkpoint_dir = scratch / "state", .checkpoint_every = 5ms})
                     .finished;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), ::testing::HasSubstr("the line went dead"));
      ++failures;
    }
  }
  std::vector<std::int64_t> expected(Ledger::total);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(ledger.values, expected);
  EXPECT_GE(failures, 4);
  EXPECT_EQ(ledger.repeats, failures);
  EXPECT_FALSE(ledger.resumed.front());
  EXPECT_EQ(std::ranges::count(ledger.resumed, true), failures);
}

}  // namespace
}  // namespace weir::recovery

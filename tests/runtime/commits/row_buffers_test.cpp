// How rows get from the workers' own buffers to a sink, on real threads.
#include <atomic>

#include "runtime/storage/file_helpers.hpp"
#include "support/memory_job.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

struct Numbered {
  Time time;
  std::int64_t partition = 0;
  std::int64_t number = 0;
};
WEIR_RECORD(Numbered, time, partition, number)

/// Counts the buffers that it is given, by making each of them a little larger than the engine does.
class MarkingSink final : public Sink<Numbered> {
 public:
  MarkingSink(std::vector<Numbered>& rows, std::atomic<int>& buffers) : list_(rows), buffers_(buffers) {}

  void encode(std::span<const Numbered> rows, std::string& out) const override {
    constexpr std::size_t marked_capacity = 5200;
    if (out.capacity() < marked_capacity) {
      std::string marked;
      marked.reserve(marked_capacity);
      out.swap(marked.append(out));
      ++buffers_;
    }
    list_.encode(rows, out);
  }
  void commit(Pending& rows) override { list_.commit(rows); }

 private:
  ListSink<Numbered> list_;
  std::atomic<int>& buffers_;
};

class FailingSink final : public Sink<Numbered> {
 public:
  explicit FailingSink(std::string& committed) : committed_(committed) {}

  void encode(std::span<const Numbered> rows, std::string& out) const override {
    out += '(';
    if (rows.back().number > 500) throw Error("this row cannot be encoded");
    out += ')';
  }
  void commit(Pending& rows) override {
    rows.read([&](std::string_view block) { committed_ += block; });
  }

 private:
  std::string& committed_;
};

/// Runs with and without checkpoints.
class RowBuffers : public ::testing::TestWithParam<bool> {
 protected:
  void copy(std::int64_t partitions, std::int64_t rows_each, std::unique_ptr<Sink<Numbered>> sink) {
    Partitions<Numbered> input;
    for (std::int64_t partition = 0; partition < partitions; ++partition) {
      std::vector<Numbered>& records = input.emplace_back();
      for (std::int64_t number = 0; number < rows_each; ++number) records.push_back({Time{}, partition, number});
    }
    const auto build = [&](Job& job) {
      job.input<Numbered>("in", &Numbered::time, {.delay = 0s}, std::make_unique<ListSource<Numbered>>(input, true))
          .output("out", std::move(sink));
    };
    detail::Plan plan = plan_of(build, others, workers);
    plan.sizes = sizes;
    plan.files = files.get();
    plan.checkpoint_dir = GetParam() ? "state" : "";
    plan.checkpoint_every = 2ms;
    run_on_threads(std::move(plan));
  }

  std::unique_ptr<detail::FileSystem> files = detail::make_memory_files();
  JsonOutputs others;
  unsigned workers = 8;
  detail::Sizes sizes{.chunk_records = 7, .output_bytes = 20'000};
  std::vector<Numbered> rows;
};
INSTANTIATE_TEST_SUITE_P(Checkpointed, RowBuffers, ::testing::Bool());

TEST_P(RowBuffers, EachPartitionKeepsItsOrderWhicheverWorkersPushItsChunks) {
  copy(3, 10'000, std::make_unique<ListSink<Numbered>>(rows));
  std::vector<std::int64_t> next(3);
  for (const Numbered& row : rows) ASSERT_EQ(row.number, next[row.partition]++);
  EXPECT_THAT(next, ::testing::Each(10'000));
}

TEST_P(RowBuffers, AreFilledAgainRatherThanAllocated) {
  // These make blocks of 4 KiB, of which the rows fill over a thousand.
  workers = 4;
  sizes = {.chunk_records = 64, .output_bytes = 64 << 10};
  std::atomic<int> buffers = 0;
  copy(1, 200'000, std::make_unique<MarkingSink>(rows, buffers));
  ASSERT_EQ(rows.size(), 200'000);
  EXPECT_LT(buffers, 300);
}

TEST_P(RowBuffers, ABatchThatFailsToEncodeIsNeverCommitted) {
  std::string committed;
  EXPECT_THAT([&] { copy(1, 1000, std::make_unique<FailingSink>(committed)); },
              testing_files::fails_with("cannot be encoded"));
  EXPECT_EQ(std::ranges::count(committed, '('), std::ranges::count(committed, ')'));
}

}  // namespace
}  // namespace weir::test

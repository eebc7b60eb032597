// Once a job is warm, weir allocates nothing for each record, from the input file to the output file.
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <weir/job.hpp>
#include <weir/run.hpp>

namespace {

std::atomic<std::int64_t>& allocations() {
  static std::atomic<std::int64_t> count = 0;
  return count;
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc, readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  allocations().fetch_add(1, std::memory_order_relaxed);
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  void* const block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept { std::free(block); }
// NOLINTEND(cppcoreguidelines-no-malloc, readability-inconsistent-declaration-parameter-name)

namespace allocation {
namespace {

using namespace std::chrono_literals;

/// Every text is too long for a string to hold in place.
struct View {
  weir::Time time;
  std::string user;
  std::string path;
  std::optional<std::string> referrer;
  weir::Decimal amount;
};
WEIR_RECORD(View, time, user, path, referrer, amount)

using Views = weir::Stream<View>;

class Allocations : public testing::TestWithParam<std::string> {
 protected:
  Allocations() { std::filesystem::create_directories(folder_); }
  ~Allocations() override { std::filesystem::remove_all(folder_); }

  /// The allocations that each further record costs, between a short run and a long one.
  double for_each_record(const std::function<void(const Views&)>& build) {
    constexpr int few = 30'000;
    constexpr int many = 150'000;
    const std::int64_t warming = count_in_run(build, few);
    return static_cast<double>(count_in_run(build, many) - warming) / (many - few);
  }

 private:
  std::int64_t count_in_run(const std::function<void(const Views&)>& build, int records) {
    const std::string input = folder_ / ("views." + GetParam());
    const std::string output = folder_ / ("rows." + GetParam());
    write_views(input, records);
    const auto job = weir::define_job(
        "allocations", [&](weir::Job& views) { build(views.input<View>("views", &View::time, {.delay = 1s})); });
    const std::int64_t before = allocations();
    const weir::Summary summary =
        weir::run(job, {.inputs = {{"views", input}}, .outputs = {{"rows", output}}, .workers = 1});
    const std::int64_t count = allocations() - before;
    EXPECT_EQ(summary.records_in, records);
    EXPECT_GT(std::filesystem::file_size(output), 10U * records);
    return count;
  }

  /// Users keep coming and going, so state is always being added and erased.
  static void write_views(const std::string& path, int records) {
    const bool csv = GetParam() == "csv";
    std::ofstream out(path);
    if (csv) out << "time,user,path,referrer,amount\n";
    for (int index = 0; index < records; ++index) {
      const std::string time = weir::format_time(weir::Time(1'700'000'000s) + index * 1ms);
      const std::string user = "a-user-with-a-long-name-" + std::to_string(100'000 + index / 3 + index * 7 % 500);
      const std::string page = "/a/path/that/is/rather/long/" + std::to_string(10 + index % 90);
      const std::string referrer = index % 3 == 0 ? "" : "/the/page/that/came/before";
      if (csv) {
        out << time << ',' << user << ",\"" << page << "\"," << referrer << ",12.50\n";
      } else {
        out << R"({"time":")" << time << R"(","user":")" << user << R"(","path":")" << page << R"(","referrer":")"
            << referrer << R"(","amount":12.50})" << '\n';
      }
    }
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("weir-allocations-" + std::to_string(getpid()));
};

/// Pools still grow a little in a longer run. One allocation for every twentieth record would be over this.
constexpr double next_to_none = 0.05;

TEST_P(Allocations, ThoseOfAUsersFunctionAreCounted) {
  EXPECT_GE(for_each_record([](const Views& views) { views.map([](View view) { return view; }).output("rows"); }), 2);
}

TEST_P(Allocations, NoneInAFilter) {
  EXPECT_LT(for_each_record([](const Views& views) {
              views.filter([](const View& view) { return !view.path.ends_with('7'); }).output("rows");
            }),
            next_to_none);
}

TEST_P(Allocations, NoneInWindows) {
  const auto through = [&](auto windows) {
    return for_each_record([&](const Views& views) {
      views.key_by(&View::user)
          .window(windows)
          .aggregate("rows", weir::count(), weir::sum(&View::amount))
          .output("rows");
    });
  };
  EXPECT_LT(through(weir::tumbling(1s)), next_to_none);
  EXPECT_LT(through(weir::sliding(3s, 1s)), next_to_none);
  EXPECT_LT(through(weir::session(1s)), next_to_none);
}

TEST_P(Allocations, NoneInAJoin) {
  EXPECT_LT(for_each_record([](const Views& views) {
              const auto keyed = views.key_by(&View::user);
              keyed.join("rows", keyed, {.lower = 1ms, .upper = 1s, .kind = weir::JoinKind::left}).output("rows");
            }),
            next_to_none);
}

TEST_P(Allocations, NoneInAProcess) {
  EXPECT_LT(for_each_record([](const Views& views) {
              views.key_by(&View::user, &View::path).deduplicate("rows", 1s).output("rows");
            }),
            next_to_none);
}

INSTANTIATE_TEST_SUITE_P(Formats, Allocations, testing::Values("csv", "jsonl"));

}  // namespace
}  // namespace allocation

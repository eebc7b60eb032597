// A followed log under the real logrotate, in each of its modes.
#include <atomic>
#include <thread>

#include "file_rig.hpp"

namespace weir::test {
namespace {

struct LogrotateMode {
  std::string rules;
  std::map<std::string, std::string> options{};
};

class Logrotate : public FileTest, public testing::WithParamInterface<LogrotateMode> {
 protected:
  void SetUp() override {
    FileTest::SetUp();
    std::filesystem::create_directories("logs/old");
    write("logs/app.csv", csv_header);
  }

  InputSetup following(const std::string& address, std::vector<detail::PartitionPosition> saved = {}) const {
    InputSetup setup{.addresses = {address}, .options = GetParam().options, .saved = std::move(saved)};
    setup.options["follow"] = "true";
    return setup;
  }

  /// The writer gives a header only to a file that it makes.
  void write_rows(int count) {
    std::string rows = std::filesystem::exists("logs/app.csv") ? "" : csv_header;
    for (; count > 0; --count)
      rows += fmt::format("1773489600,{},1\n", written.emplace_back(std::to_string(written.size())));
    append("logs/app.csv", rows);
  }

  void rotate() {
    std::string rules = GetParam().rules;
    std::ranges::replace(rules, ';', '\n');
    // It refuses to rotate twice to one date, so each rotation is given another.
    write("rules", fmt::format("{}/logs/app.csv {{\nrotate 9\ndateformat -%Y%m%d{}\n{}\n}}\n",
                               std::filesystem::current_path().string(), ++rotations_, rules));
    std::filesystem::permissions("rules", std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
    std::filesystem::permissions("logs", std::filesystem::perms::owner_all);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread changes the environment.
    EXPECT_EQ(std::system("PATH=$PATH:/usr/sbin logrotate --force --state rotated rules"), 0);
  }

  std::vector<std::string> written;

 private:
  int rotations_ = 0;
};

TEST_P(Logrotate, ARunningJobReadsEveryRecordOnce) {
  write_rows(1);
  OpenInput input(following("logs/*"));
  for (int round = 0; round < 3; ++round) {
    write_rows(round == 0 ? 20'000 : 100);
    std::atomic<bool> done = false;
    const std::jthread rotator([&] {
      rotate();
      done = true;
    });
    while (!done) input.drain();
  }
  write_rows(5);
  std::vector<std::string> read = input.drain().cities;
  // A rotated file that the glob matches before it has been read is a partition of its own.
  if (input.partitions.size() > 1) std::ranges::sort(read, {}, [](const std::string& city) { return std::stoi(city); });
  EXPECT_TRUE(read == written) << read.size() << " of " << written.size();
  EXPECT_EQ(input.read.bad.size(), 0);
}

TEST_P(Logrotate, AJobThatWasDownCatchesUpInOrder) {
  write_rows(3);
  std::vector<detail::PartitionPosition> saved;
  Reading so_far;
  for (const int rotations : {0, 1, 3}) {
    for (int round = 0; round < rotations; ++round) {
      write_rows(100);
      rotate();
    }
    write_rows(2);
    OpenInput input(following("logs/app.csv", saved));
    input.read = so_far;
    so_far = input.drain();
    saved = input.checkpoint();
    EXPECT_THAT(input.warnings, IsEmpty());
  }
  EXPECT_EQ(so_far.cities, written);
}

INSTANTIATE_TEST_SUITE_P(Modes, Logrotate,
                         testing::ValuesIn(std::vector<LogrotateMode>{
                             {"create"},
                             {"nocreate"},
                             {"create;compress"},
                             {"create;compress;delaycompress"},
                             {"create;dateext;compress"},
                             {"create;start 0"},
                             {"create;extension .csv"},
                             {"create;extension .csv;compress"},
                             {"create;addextension .csv"},
                             {"create;olddir old;compress", {{"olddir", "old"}}},
                             {"renamecopy"},
                             {"copy"},
                             {"copy;compress"},
                             {"copytruncate"},
                             {"copytruncate;compress"},
                             {"copytruncate;extension .csv"},
                             {"copytruncate;olddir old", {{"olddir", "old"}}}}),
                         [](const auto& mode) {
                           std::string name = mode.param.rules;
                           std::ranges::replace_if(
                               name, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
                           return name;
                         });

}  // namespace
}  // namespace weir::test

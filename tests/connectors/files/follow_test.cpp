#include <random>

#include "file_rig.hpp"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

class Follow : public FileTest {
 protected:
  static InputSetup following(const std::string& address, std::vector<detail::PartitionPosition> saved = {}) {
    return {.addresses = {address}, .options = {{"follow", "true"}}, .saved = std::move(saved)};
  }

  /// Reads `a.csv` with the one row `a`, and returns how to go on.
  static InputSetup stopped_after_one_row(const std::string& address = "a.csv") {
    write("a.csv", csv_header + csv_rows("a"));
    OpenInput input(following(address));
    input.drain();
    return following(address, input.checkpoint());
  }
};

TEST_F(Follow, WaitsForTheHeaderAndForTheRestOfALine) {
  write("a.csv", "");
  OpenInput input(following("a.csv"));
  EXPECT_TRUE(input.source->traits().endless && input.source->traits().live);
  for (const char byte : "\xEF\xBB\xBF" + csv_header + "1773489600,\"a\"\"\n\",12\r") {
    append("a.csv", {&byte, 1});
    ASSERT_EQ(input.take(0, 10), Poll::caught_up);
  }
  append("a.csv", "\n");
  EXPECT_THAT(input.drain().rows, ElementsAre("2026-03-14T12:00:00.000Z|a\"\n|12"));
  EXPECT_THAT(input.warnings, IsEmpty());
}

TEST_F(Follow, StaysWithARenamedFileUntilTheWriterLeavesIt) {
  write("a.csv", csv_header + csv_rows("a"));
  OpenInput input(following("a.csv"));
  fs::rename("a.csv", "a.csv.1");
  input.drain();
  write("a.csv", "");
  input.drain();
  append("a.csv.1", "1773489600,b,1");
  write("a.csv", "city;price;time\nc;1;1773489600\n");
  EXPECT_EQ(letters_of(input.drain()), "abc");
  EXPECT_EQ(input.read.places.back(), "a.csv:2");
}

TEST_F(Follow, SeesATruncationEvenWhenTheFileIsLongerAgain) {
  write("a.csv", csv_header + csv_rows("a"));
  OpenInput input(following("a.csv"));
  input.drain();
  write("a.csv", csv_header + csv_rows("bcd"));
  EXPECT_EQ(letters_of(input.drain()), "abcd");
  EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("a.csv was truncated")));
}

TEST_F(Follow, GoesOnWhenTheFileIsDeletedAndMadeAgain) {
  write("a.csv", csv_header + csv_rows("a"));
  OpenInput input(following("a.csv"));
  fs::remove("a.csv");
  input.drain();
  write("a.csv", csv_header + csv_rows("b"));
  EXPECT_EQ(letters_of(input.drain()), "ab");
}

TEST_F(Follow, FinishesAFileThatWasRenamedWhileTheJobWasDown) {
  const InputSetup resumed = stopped_after_one_row();
  append("a.csv", csv_rows("b"));
  fs::rename("a.csv", "old");
  write("a.csv", csv_header + csv_rows("ac"));
  EXPECT_EQ(letters_of(OpenInput(resumed).drain()), "bac");
}

TEST_F(Follow, FinishesFilesThatWereCompressedWhileTheJobWasDown) {
  const InputSetup resumed = stopped_after_one_row();
  write("a.csv.3.gz", gzipped(csv_header + csv_rows("z")));
  write("a.csv.2.gz", gzipped(csv_header + csv_rows("ab")));
  write("a.csv.1", csv_header + csv_rows("c"));
  write("a.csv", csv_header + csv_rows("d"));
  EXPECT_EQ(letters_of(OpenInput(resumed).drain()), "bcd");
}

TEST_F(Follow, ReadsAFileThatWasFilledAndTruncatedWhileTheJobWasDown) {
  const auto an_hour_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  write("a.csv.2", csv_header + csv_rows("z"));
  write("a.csv", csv_header);
  for (const char* path : {"a.csv.2", "a.csv"}) fs::last_write_time(path, an_hour_ago);
  const auto saved = OpenInput(following("a.csv")).checkpoint();
  write("a.csv.1", csv_header + csv_rows("a"));
  write("a.csv", csv_header + csv_rows("b"));
  EXPECT_EQ(letters_of(OpenInput(following("a.csv", saved)).drain()), "ab");
}

TEST_F(Follow, RefusesWhenTheFileThatWasBeingReadIsGone) {
  const InputSetup resumed = stopped_after_one_row();
  write("a.csv", csv_header + csv_rows("bc"));
  EXPECT_THAT(failure(resumed), StartsWith("a.csv is not the file that was being read"));
  EXPECT_THAT(failure(following("mistyped.csv")), HasSubstr("No such file"));
}

TEST_F(Follow, NewFilesBecomePartitionsAndKeepTheirNumbers) {
  OpenInput input(following("*.csv"));
  EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("no file matches")));
  write("b.csv", csv_header + csv_rows("b"));
  input.drain();
  write("a.csv", csv_header + csv_rows("a"));
  EXPECT_EQ(letters_of(input.drain()), "ba");

  write("0.csv", csv_header + csv_rows("0"));
  OpenInput resumed(following("*.csv", input.checkpoint()));
  EXPECT_EQ(letters_of(resumed.drain()), "0");
  for (const auto& partition : resumed.partitions) {
    EXPECT_EQ(partition->name(), (std::array{"b.csv", "a.csv", "0.csv"}.at(partition->number())));
  }
}

struct Rotation {
  std::string address;
  /// With the count in place of `{}`.
  std::string rotated;
  bool copies = false;
};

TEST_F(Follow, RandomRotationsAndRestartsLoseAndRepeatNothing) {
  const std::vector<Rotation> rotations{
      {"a.csv", "a.csv.{}"}, {"a.csv", "a.csv.{}", true}, {"a.csv*", "a.csv.{}"}, {"*.csv", "a.{}.csv"}};
  for (unsigned seed = 0; seed < 80; ++seed) {
    std::mt19937 random(seed);
    const Rotation& rotation = rotations[seed % rotations.size()];
    const auto rotated = [&](int count) { return fmt::format(fmt::runtime(rotation.rotated), count); };
    for (const auto& entry : fs::directory_iterator(".")) fs::remove(entry);
    std::vector<std::string> written;
    const auto write_row = [&] {
      written.push_back(std::to_string(written.size()));
      append("a.csv", fmt::format("1773489600,{},1\n", written.back()));
    };
    write("a.csv", csv_header);
    write_row();
    auto input = std::make_unique<OpenInput>(following(rotation.address));
    input->drain();
    for (int step = 0, files = 0; step < 60; ++step) {
      const auto action = random() % 8;
      if (action == 0) {
        for (int count = files++; count > 0; --count) fs::rename(rotated(count), rotated(count + 1));
        rotation.copies ? void(fs::copy_file("a.csv", rotated(1))) : fs::rename("a.csv", rotated(1));
        write("a.csv", csv_header);
        // A running job cannot see the truncation of a file from which it has read no record.
        if (rotation.copies) write_row();
      } else if (action == 1) {
        const Reading so_far = input->read;
        const auto saved = input->checkpoint();
        input.reset();
        input = std::make_unique<OpenInput>(following(rotation.address, saved));
        input->read = so_far;
      } else if (action == 2) {
        input->drain();
      } else if (action == 3) {
        input->take(0, 1);
      } else {
        write_row();
      }
    }
    write_row();
    std::vector<std::string> cities = input->drain().cities;
    // A rotated file that the glob matches before it has been read is a partition of its own.
    if (input->partitions.size() > 1)
      std::ranges::sort(cities, {}, [](const std::string& city) { return std::stoi(city); });
    ASSERT_EQ(cities, written) << "seed " << seed;
  }
}

}  // namespace
}  // namespace weir::test

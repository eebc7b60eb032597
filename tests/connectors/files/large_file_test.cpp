// Large files: read at several offsets at once, or decompressed on another thread. And what a waiting file holds.
#include <malloc.h>

#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "file_rig.hpp"
#include "files/input/read_ahead.hpp"

namespace weir::test {
namespace {

class LargeFile : public FileTest {
 protected:
  /// So few records at a time that the file is read from its start to its end by one reader.
  static constexpr std::size_t sequentially = 100;
  static constexpr std::size_t in_ranges = 256;

  static std::string plain_row(std::size_t row) { return fmt::format("1773489600,c{:06},{:04}\n", row, row % 9973); }

  static std::string plain_rows(std::size_t count) {
    std::string text = csv_header;
    for (std::size_t row = 0; row < count; ++row) text += plain_row(row);
    return text;
  }

  /// About one row in `rarity` is one that makes a guess at a record's start wrong, or hard.
  static std::string awkward_rows(std::mt19937& random, unsigned rarity) {
    std::string text = csv_header;
    for (std::size_t row = 0; row < 4000; ++row) {
      switch (random() % rarity == 0 ? random() % 8 : 8) {
        case 0:
          text += fmt::format("1773489600,\"a\n{}{}b\",1\n", plain_row(1), plain_row(2));
          break;
        case 1:
          text += "1773489600,\"\n\"\"\n\"\"\n\",2\r\n";
          break;
        case 2:
          text += "1773489600,5\" nail,3\n";
          break;
        case 3:
          text += "never,x,4\n";
          break;
        case 4:
          text += std::string(random() % (10 * rarity), '\n');
          break;
        case 5:
          text += fmt::format("1773489600,{},5\n", std::string(random() % (40 * rarity), 'x'));
          break;
        default:
          text += plain_row(row);
      }
    }
    if (random() % 2 == 0) text += "1773489600,\"open\n" + plain_rows(1500);
    if (random() % 2 == 0) text.pop_back();
    return text;
  }

  /// Takes up to `count` chunks before it decodes any, as that many workers might. Returns the last answer.
  static Poll take_several(OpenInput& input, std::size_t count) {
    std::vector<std::unique_ptr<detail::Chunk>> chunks;
    Poll poll = Poll::records;
    while (poll == Poll::records && chunks.size() < count) {
      auto chunk = input.source->make_chunk();
      poll = input.partitions[0]->take(*chunk, in_ranges).poll;
      if (poll == Poll::records) chunks.push_back(std::move(chunk));
    }
    PricedSales records;
    for (const auto& chunk : chunks) {
      const std::size_t before = input.read.rows.size();
      input.read.add(*chunk, records);
      EXPECT_LE(input.read.rows.size() - before, in_ranges);
    }
    return poll;
  }

  static std::size_t thread_count() {
    return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
  }
};

TEST_F(LargeFile, ATakeReadsNothingOfIt) {
  std::string text = plain_rows(5000);
  write("a.csv", text);
  OpenInput input({{"a.csv"}});
  input.take(0, in_ranges);
  const auto chunk = input.source->make_chunk();
  ASSERT_EQ(input.partitions[0]->take(*chunk, in_ranges).poll, Poll::records);
  write("a.csv", text.replace(text.find("c000300"), 7, "changed"));
  PricedSales records;
  input.read.add(*chunk, records);
  EXPECT_EQ(input.read.cities.at(300), "changed");
  EXPECT_EQ(input.read.places.at(300), "a.csv:302");
}

TEST_F(LargeFile, RangesGiveWhatOneReaderGivesAcrossRestarts) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    write("a.csv", awkward_rows(random, std::array{3U, 40U, 500U}[seed % 3]));
    OpenInput alone({{"a.csv"}});
    alone.drain(sequentially);

    auto input = std::make_unique<OpenInput>(InputSetup{{"a.csv"}});
    while (take_several(*input, 1 + random() % 4) != Poll::ended) {
      const auto saved = input->checkpoint();
      if (random() % 4 != 0) continue;
      Reading so_far = std::move(input->read);
      input = std::make_unique<OpenInput>(InputSetup{.addresses = {"a.csv"}, .saved = saved});
      input->read = std::move(so_far);
    }
    ASSERT_TRUE(input->read == alone.read) << "seed " << seed;
    EXPECT_EQ(input->checkpoint()[0].position, alone.checkpoint()[0].position) << "seed " << seed;
  }
}

TEST_F(LargeFile, ThreadsFetchItsRangesSideBySide) {
  std::mt19937 random(1);
  write("a.csv", awkward_rows(random, 200));
  OpenInput input({{"a.csv"}});
  std::mutex mutex;
  std::deque<Reading> pieces;
  const auto work = [&] {
    const auto chunk = input.source->make_chunk();
    PricedSales records;
    for (Poll poll = Poll::records; poll != Poll::ended; std::this_thread::yield()) {
      std::unique_lock lock(mutex);
      poll = input.partitions[0]->take(*chunk, in_ranges).poll;
      if (poll != Poll::records) continue;
      Reading& piece = pieces.emplace_back();
      lock.unlock();
      piece.add(*chunk, records);
    }
  };
  {
    const std::array<std::jthread, 3> threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  std::vector<std::string> places;
  for (const Reading& piece : pieces) places.insert(places.end(), piece.places.begin(), piece.places.end());
  EXPECT_EQ(places, OpenInput({{"a.csv"}}).drain(sequentially).places);
}

TEST_F(LargeFile, ARangeWhoseForerunnerIsHeldUpIsReadAgainLater) {
  write("a.csv", plain_rows(3000));
  OpenInput input({{"a.csv"}});
  input.take(0, in_ranges);
  const auto held_up = input.source->make_chunk();
  input.partitions[0]->take(*held_up, in_ranges);
  input.take(0, in_ranges);
  EXPECT_EQ(input.read.rows.size(), in_ranges);
  EXPECT_EQ(input.take(0, in_ranges), Poll::waiting);
  PricedSales records;
  input.read.add(*held_up, records);
  EXPECT_TRUE(input.drain() == OpenInput({{"a.csv"}}).drain(sequentially));
}

TEST_F(LargeFile, OneThatIsShortenedUnderARangeIsAnError) {
  write("a.csv", plain_rows(3000));
  OpenInput input({{"a.csv"}});
  input.take(0, in_ranges);
  std::filesystem::resize_file("a.csv", 20'000);
  EXPECT_THAT([&] { input.drain(in_ranges); }, testing::ThrowsMessage<Error>(HasSubstr("a.csv was replaced or short")));
}

std::string wide_rows(std::size_t count) {
  std::string text = "time,city,price,note\n";
  for (std::size_t row = 0; row < count; ++row) text += fmt::format("1773489600,c{},1,{:0500}\n", row, row);
  return text;
}

TEST_F(LargeFile, ACompressedOneIsReadAheadAndResumesAndFailsInPlace) {
  const std::string text = wide_rows(4000);
  const Reading whole = read("a.csv", text);
  for (const std::string& bytes : {gzipped(text), zstd_packed(text)}) {
    write("a.csv", bytes);
    OpenInput first({{"a.csv"}});
    while (first.read.rows.size() < 2000) first.take_when_ready(0, 300);
    OpenInput second({.addresses = {"a.csv"}, .saved = first.checkpoint()});
    second.read = first.read;
    EXPECT_TRUE(second.drain() == whole);

    write("a.csv", bytes.substr(0, bytes.size() * 3 / 4));
    OpenInput cut_off({{"a.csv"}});
    EXPECT_THAT([&] { cut_off.drain(); }, testing::ThrowsMessage<Error>(HasSubstr("is cut off")));
    EXPECT_GT(cut_off.read.rows.size(), 2500U);
  }
}

TEST_F(LargeFile, OnlyAFewCompressedOnesHaveAThreadAtOnce) {
  constexpr std::size_t most = detail::decoding::ReadAhead::most_threads;
  const std::string bytes = zstd_packed(wide_rows(4000));
  for (std::size_t file = 0; file < most + 4; ++file) write(fmt::format("{}.csv.zst", file), bytes);
  OpenInput input({{"."}});
  const std::size_t before = thread_count();
  for (std::size_t file = 0; file < most + 4; ++file) {
    for (int take = 0; take < 4; ++take) input.take_when_ready(file, 300);
  }
  // A sanitizer may start a thread of its own beside the first.
  EXPECT_THAT(thread_count() - before, AllOf(testing::Ge(most), testing::Le(most + 1)));
}

TEST_F(LargeFile, OneThatWaitsForItsTurnHoldsNoBufferOrDecompressor) {
  const std::string text = plain_rows(3000);
  const std::array forms{text, gzipped(text), zstd_packed(text)};
  constexpr std::size_t files = 90;
  for (std::size_t file = 0; file < files; ++file) write(fmt::format("{:02}.csv", file), forms.at(file % forms.size()));
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  OpenInput input({{"."}});
  for (std::size_t file = 0; file < files; ++file) input.take(file, 1);
  EXPECT_LE(allocated(), before + files * 3000);
  OpenInput resumed({.addresses = {"."}, .saved = input.checkpoint()});
  EXPECT_LE(allocated(), before + files * 6000);

  for (std::size_t file = 0; file < forms.size(); ++file) {
    input.take(file, 2);
    EXPECT_EQ(input.read.cities.back(), "c000002");
    EXPECT_EQ(input.read.places.back(), fmt::format("./{:02}.csv:4", file));
  }
}

}  // namespace
}  // namespace weir::test

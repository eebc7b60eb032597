#include "weir/internal/checkpoint_store.hpp"

#include <atomic>
#include <random>
#include <thread>

#include "runtime/storage/file_helpers.hpp"
#include "runtime/storage/reader_properties.hpp"

namespace weir::detail {
namespace {

using namespace testing_files;
using namespace reader_properties;
using ::testing::ElementsAre;
using ::testing::Pair;
using enum CheckpointStore::Access;

Segment add(CheckpointStore& store, std::string_view bytes) { return store.add({&bytes, 1}); }

/// Runs on the disk and in memory.
class Store : public ::testing::TestWithParam<bool> {
 protected:
  ScratchDirectory scratch;
  std::unique_ptr<FileSystem> memory = make_memory_files();
  FileSystem& files = GetParam() ? system_files() : *memory;
  std::string directory = scratch / "deep/state";
};
INSTANTIATE_TEST_SUITE_P(OnDisk, Store, ::testing::Bool());

TEST_P(Store, ReadsBackWhatWasPublished) {
  {
    CheckpointStore store(files, directory, exclusive);
    EXPECT_FALSE(store.latest());
    store.publish({"header", {{"a", {add(store, "one"), add(store, ""), add(store, "two")}}}});
    add(store, "never published");
  }
  const CheckpointStore store(files, directory, exclusive);
  EXPECT_EQ(store.latest()->header, "header");
  EXPECT_EQ(store.latest()->chains.at("a").size(), 3);
  EXPECT_THAT(read_chains(store), ElementsAre(Pair("a", "onetwo")));
}

TEST_P(Store, JoinsMorePartsThanOneSystemCallTakes) {
  std::vector<std::string> parts;
  std::string joined;
  for (std::size_t index = 0; index < 3000; ++index) joined += parts.emplace_back(index % 900, 'a' + index % 26);
  CheckpointStore store(files, directory, exclusive);
  const std::vector<std::string_view> views(parts.begin(), parts.end());
  store.publish({"", {{"a", {store.add(views)}}, {"b", {add(store, std::string(3 << 20, 'x'))}}}});
  // Leaves the file mostly dead, so that the segment is also copied, in several blocks.
  const Segment before = store.latest()->chains.at("a")[0];
  store.publish({"", {{"a", {before}}, {"again", {before}}}});
  EXPECT_TRUE(read_chains(store).at("a") == joined);
  EXPECT_LT(directory_size(files, directory), joined.size() + 200);
  EXPECT_THAT([&] { return store.read(before); }, fails_with("no segment"));
}

TEST_P(Store, OnlyOneHoldsTheDirectory) {
  std::optional<CheckpointStore> first(std::in_place, files, directory, exclusive);
  EXPECT_THAT([&] { CheckpointStore(files, directory, exclusive); }, fails_with(directory, "another process"));
  EXPECT_THAT(files.list(directory), ElementsAre("lock.weir"));
  EXPECT_EQ(files.try_lock(directory), nullptr) << "this is all that an earlier release asks";
  first.reset();
  EXPECT_NO_THROW(CheckpointStore(files, directory, exclusive));
}

TEST_P(Store, EitherLockAloneKeepsItOut) {
  const auto open = [&] { CheckpointStore(files, directory, exclusive); };
  files.make_directory(directory);
  auto earlier_release = files.try_lock(directory);
  EXPECT_THAT(open, fails_with(directory, "another process"));
  earlier_release.reset();
  const auto another_host = files.open(directory + "/lock.weir", OpenMode::create);
  ASSERT_TRUE(another_host->try_lock());
  EXPECT_THAT(open, fails_with(directory, "another process"));
}

TEST_P(Store, APinnedSegmentOutlivesItsFile) {
  CheckpointStore store(files, directory, exclusive);
  store.publish({"", {{"a", {add(store, "dead"), add(store, "pinned")}}}});
  const PinnedSegment pinned = store.pin(store.latest()->chains.at("a")[1]);
  store.publish({});
  ASSERT_THAT(files.list(directory), ElementsAre("lock.weir", "manifest.weir"));
  std::string bytes = "what the buffer held before";
  pinned.read(bytes);
  EXPECT_EQ(bytes, "pinned");
}

TEST_P(Store, ReadingChangesNothing) {
  CheckpointStore store(files, directory, read_only);
  EXPECT_FALSE(store.latest());
  EXPECT_THAT([&] { store.publish({}); }, fails_with("only for reading"));
  EXPECT_FALSE(files.exists(directory));
}

TEST_P(Store, RefusesAFileForADirectory) {
  files.make_directory(scratch / "deep");
  put(files, directory, "");
  EXPECT_THAT([&] { CheckpointStore(files, directory, read_only); }, fails_with(directory, "not a directory"));
}

TEST_P(Store, IsEmptyAfterACrashBeforeTheFirstPublishAndRemovesOnlyItsOwnFiles) {
  {
    CheckpointStore store(files, directory, exclusive);
    add(store, "lost");
  }
  for (const char* name : {"notes.txt", "data-1.weir", "data-0000000001.weir.bak"})
    put(files, directory + "/" + name, "x");
  CheckpointStore store(files, directory, exclusive);
  EXPECT_FALSE(store.latest());
  store.publish({});
  EXPECT_THAT(files.list(directory),
              ElementsAre("data-0000000001.weir.bak", "data-1.weir", "lock.weir", "manifest.weir", "notes.txt"));
}

TEST_P(Store, CanBeReadBesideAWriter) {
  CheckpointStore writer(files, directory, exclusive);
  std::atomic<bool> done = false;
  std::jthread writing([&] {
    for (int round = 0; round < (GetParam() ? 60 : 2000); ++round) {
      const std::string text = std::to_string(round);
      writer.publish({text, {{"a", {add(writer, text)}}}});
    }
    done = true;
  });
  for (bool last = false; !last;) {
    last = done;
    const CheckpointStore reader(files, directory, read_only);
    if (last || reader.latest()) {
      ASSERT_EQ(read_chains(reader).at("a"), reader.latest()->header);
    }
  }
}

TEST(StoreSpace, FollowsTheLiveSegmentsInFewFiles) {
  const auto files = make_memory_files();
  CheckpointStore store(*files, "state", exclusive);
  Manifest manifest;
  std::string log;
  for (int round = 0; round < 300; ++round) {
    const std::string increment(1000, static_cast<char>(round));
    log += increment;
    manifest.chains["log"].push_back(add(store, increment));
    manifest.chains["pending"] = {add(store, std::string(round % 2 == 0 ? 20'000 : 10, 'p'))};
    store.publish(manifest);
    manifest = *store.latest();
    ASSERT_LE(files->list("state").size(), 34);
    ASSERT_LE(store.bytes_on_disk(), 2 * log.size() + 21'000);
    ASSERT_EQ(store.bytes_on_disk(), directory_size(*files, "state"));
  }
  EXPECT_TRUE(read_chains(CheckpointStore(*files, "state", read_only)).at("log") == log);
  store.publish({});
  EXPECT_THAT(files->list("state"), ElementsAre("lock.weir", "manifest.weir"));
}

TEST(StoreSpace, APublishThatAddsNothingMakesNoFile) {
  const auto files = sample_checkpoint();
  const auto before = files->list("state");
  CheckpointStore store(*files, "state", exclusive);
  store.publish(*store.latest());
  EXPECT_EQ(files->list("state"), before);
}

TEST(StoreDamage, EveryFlippedBitCutAndLostFileIsNoticed) {
  const auto files = sample_checkpoint();
  const auto read_all = [&] { return read_chains(CheckpointStore(*files, "state", read_only)); };
  files->remove("state/lock.weir");
  ASSERT_EQ(files->list("state").size(), 3);
  for (const std::string& name : files->list("state")) {
    const std::string path = "state/" + name;
    const std::string sound = contents(*files, path);
    for (std::size_t bit = 0; bit < 8 * sound.size(); ++bit) {
      std::string flipped = sound;
      flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
      put(*files, path, flipped);
      ASSERT_THAT(read_all, fails_with(path, "damaged")) << "bit " << bit;
    }
    for (std::size_t size = 0; size <= sound.size(); ++size) {
      put(*files, path, size < sound.size() ? sound.substr(0, size) : sound + '\0');
      ASSERT_THAT(read_all, fails_with(path, "damaged")) << "size " << size;
    }
    files->remove(path);
    EXPECT_THAT(read_all, fails_with(path));
    put(*files, path, sound);
  }
  EXPECT_THAT(read_all(), ElementsAre(Pair("a", "a segment that is keptmore"), Pair("b", "other")));
}

TEST(StoreDamage, ALaterVersionIsNamed) {
  const auto files = sample_checkpoint();
  std::string bytes("weirckpt\3\0\0\0anything", 20);
  bytes += to_bytes<std::uint64_t>(XXH3_64bits(bytes.data(), bytes.size()));
  put(*files, std::string(manifest_path), bytes);
  EXPECT_THAT([&] { CheckpointStore(*files, "state", exclusive); }, fails_with("state/manifest.weir", "version 3"));
}

TEST(StoreDamage, MangledManifestsWithTrueChecksumsAreRefusedOrSound) {
  const std::string sound = sample_manifest_body();
  int accepted = 0;
  constexpr int seeds = 2000;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string body = sound;
    for (auto edits = 1 + random() % 2; edits > 0; --edits) {
      body.replace(random() % body.size(), random() % 3, random() % 3, static_cast<char>(random()));
    }
    ASSERT_NO_THROW(accepted += try_manifest_body(body));
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, seeds / 2);
}

}  // namespace
}  // namespace weir::detail

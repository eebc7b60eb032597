#include "files/input/file_partitions.hpp"

#include <fmt/format.h>

#include "files/input/input_file.hpp"
#include "files/input/record_reader.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

/// Reads as much as the file had when the job started, so that the input is finite even if something appends to it.
class FiniteFileStream final : public ByteStream {
 public:
  /// `extent` outlives it, and holds its offset.
  FiniteFileStream(std::string path, std::uint64_t inode, Partition::Extent& extent, bool keep_open)
      : path_(std::move(path)), inode_(inode), extent_(extent), keep_open_(keep_open) {
    extent_.read = 0;
  }

  Fetched read(std::span<char> into) override {
    if (extent_.read >= extent_.total) return {.poll = Poll::ended};
    into = into.first(std::min<std::uint64_t>(into.size(), extent_.total - extent_.read));
    const bool replaced = !file_ && file_.emplace(path_).status().st_ino != inode_;
    if (replaced || file_->read_at(extent_.read, into) < into.size()) {
      throw Error(fmt::format("{} was replaced or shortened while it was being read", path_));
    }
    if (!keep_open_) file_.reset();
    extent_.read += into.size();
    return {.bytes = into.size()};
  }

  bool seek(std::uint64_t offset) override {
    extent_.read = offset;
    return true;
  }

 private:
  std::string path_;
  std::uint64_t inode_;
  Partition::Extent& extent_;
  bool keep_open_;
  std::optional<InputFile> file_;
};

class FiniteFilePartition final : public FilePartition {
 public:
  FiniteFilePartition(const FileInput& shared, NamedFile named, const PartitionPosition* saved, bool keep_open)
      : FilePartition(shared, std::move(named)), keep_open_(keep_open) {
    const FileStatus status = InputFile(file().path).status();
    inode_ = status.st_ino;
    extent_.total = static_cast<std::uint64_t>(status.st_size);
    if (saved != nullptr) resume(*saved);
    if (place_.offset > 0 || ended_) return;
    if (extent_.total == 0) shared.warn(fmt::format("{} is empty", name()));
    // A wrong header is an error of the start, before any output is replaced. The reader is not kept, since there
    // may be thousands of files.
    start_reader().prepare();
    reader_.reset();
    extent_.read = 0;
  }

  Taken take(Chunk& chunk, std::size_t max_records) override {
    if (ended_) return {.poll = Poll::ended};
    RecordReader& reader = reader_ ? *reader_ : start_reader();
    const Taken taken = reader.take(FileChunk::records_of(chunk), max_records);
    if (taken.poll == Poll::ended) {
      place_ = reader.place();
      finish();
    }
    return taken;
  }

  std::string position() override {
    return FilePosition{.place = reader_ ? reader_->place() : place_, .file_bytes = extent_.total}.encode();
  }

  [[nodiscard]] Extent extent() const override { return extent_; }

 private:
  RecordReader& start_reader() {
    reader_ = std::make_unique<RecordReader>(
        input(), name(), file().format, std::make_unique<FiniteFileStream>(file().path, inode_, extent_, keep_open_),
        true);
    return *reader_;
  }

  void resume(const PartitionPosition& saved) {
    const FilePosition position = FilePosition::decode(saved.position, name());
    place_ = position.place;
    // Once its last line has been taken, which may have had no line end, a file can no longer grow.
    const bool finished = saved.ended || place_.offset == position.file_bytes;
    if (!start_reader().resume(place_) || (finished && position.file_bytes != extent_.total)) {
      throw Error(fmt::format(
          "{} is not the file that was being read: it has changed since the checkpoint. Put the old one back, or use "
          "a new checkpoint directory",
          name()));
    }
    if (saved.ended) finish();
  }

  void finish() {
    reader_.reset();
    ended_ = true;
    extent_.read = extent_.total;
  }

  bool keep_open_;
  std::uint64_t inode_ = 0;
  Extent extent_;
  /// Null before the first record and after the last, when `place_` holds.
  std::unique_ptr<RecordReader> reader_;
  TextPlace place_;
  bool ended_ = false;
};

class PipePartition final : public FilePartition {
 public:
  PipePartition(const FileInput& shared, NamedFile named, const PartitionPosition* saved)
      : FilePartition(shared, std::move(named)),
        reader_(shared, name(), file().format, make_pipe_stream(file().path, shared.wake), false),
        ended_(saved != nullptr && saved->ended) {
    if (saved == nullptr) return;
    if (FilePosition::decode(saved->position, name()).place.offset > 0) {
      throw Error(fmt::format("{} is a pipe or a device, but the checkpoint was made while reading a file", name()));
    }
    shared.warn(ended_
                    ? fmt::format("{} had ended before the checkpoint, and is not read again", name())
                    : fmt::format("{} cannot be rewound to the checkpoint: all that arrives is taken as new", name()));
  }

  Taken take(Chunk& chunk, std::size_t max_records) override {
    return ended_ ? Taken{.poll = Poll::ended} : reader_.take(FileChunk::records_of(chunk), max_records);
  }

  std::string position() override { return FilePosition{}.encode(); }

 private:
  RecordReader reader_;
  bool ended_;
};

}  // namespace

std::unique_ptr<Partition> open_finite_file(const FileInput& input, NamedFile file, const PartitionPosition* saved,
                                            bool keep_open) {
  return std::make_unique<FiniteFilePartition>(input, std::move(file), saved, keep_open);
}

std::unique_ptr<Partition> open_pipe(const FileInput& input, NamedFile file, const PartitionPosition* saved) {
  return std::make_unique<PipePartition>(input, std::move(file), saved);
}

}  // namespace weir::detail::decoding

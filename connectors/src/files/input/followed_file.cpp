#include "files/input/followed_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "files/input/file_names.hpp"
#include "files/input/file_partitions.hpp"
#include "files/input/growing_file.hpp"
#include "files/input/record_reader.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::size_t most_finished_marks = 128;

/// One of the files that have had the followed name.
struct Generation {
  Generation(const FileInput& input, const Format& format, InputFile opened)
      : Generation(input, format, std::make_unique<GrowingFile>(std::move(opened))) {}

  [[nodiscard]] const InputFile& file() const { return bytes.file(); }

  /// Owned by `reader`.
  GrowingFile& bytes;
  std::uint64_t inode;
  RecordReader reader;

 private:
  Generation(const FileInput& input, const Format& format, std::unique_ptr<GrowingFile> stream)
      : bytes(*stream), inode(file().status().st_ino), reader(input, file().path(), format, std::move(stream), false) {}
};

class FollowedFilePartition final : public FilePartition {
 public:
  FollowedFilePartition(const FileInput& shared, FileClaims& claims, NamedFile named, const PartitionPosition* saved)
      : FilePartition(shared, std::move(named)), claims_(claims) {
    if (saved != nullptr) {
      resume(*saved);
      catch_up_on_unseen_files();
    }
    if (!current_) start(file().path);
    if (current_) current_->reader.prepare();
  }

  Taken take(Chunk& chunk, std::size_t max_records) override {
    while (current_ || start(file().path)) {
      const Taken taken = current_->reader.take(FileChunk::records_of(chunk), max_records);
      if (taken.poll == Poll::records) return taken;
      if (taken.poll == Poll::ended) {
        move_on();
      } else if (current_->bytes.truncated()) {
        continue_in_copy();
      } else if (is_superseded()) {
        // The loop reads it once more, for what was written just before the writer left it.
        current_->bytes.seal();
      } else {
        return taken;
      }
    }
    return {.poll = Poll::caught_up};
  }

  std::string position() override {
    FilePosition position{.place = {}, .written_ns = written_ns_, .finished = finished_};
    if (current_) {
      position.place = current_->reader.place();
      position.inode = current_->inode;
    }
    return position.encode();
  }

  [[nodiscard]] Extent extent() const override {
    if (!current_) return {};
    const std::uint64_t read = current_->bytes.offset();
    return {.read = read, .total = std::max(read, static_cast<std::uint64_t>(current_->file().status().st_size))};
  }

 private:
  /// Reads `path` from its start, unless it is missing or has been read under another name.
  bool start(const std::string& path) {
    auto opened = InputFile::open_if_present(path);
    if (!opened || !claims_.claim(*opened)) return false;
    current_ = std::make_unique<Generation>(input(), file().format, std::move(*opened));
    written_ns_ = written_ns_of(current_->file().status());
    return true;
  }

  /// A writer goes on with a renamed file until it is told to reopen, which shows as bytes in the new one.
  [[nodiscard]] bool is_superseded() const {
    const auto live = status_of(file().path);
    if (live && live->st_ino == current_->inode) return false;
    const FileStatus own = current_->file().status();
    if (own.st_nlink == 0) return true;
    if (live && live->st_size > 0) {
      const auto opened = InputFile::open_if_present(file().path);
      return opened && !claims_.is_claimed(*opened);
    }
    return std::ranges::any_of(successors(), [&](const std::string& path) {
      const auto opened = InputFile::open_if_present(path);
      return opened && opened->status().st_size > 0 && !claims_.is_claimed(*opened);
    });
  }

  /// The rotated files that come between the current one and the live one.
  [[nodiscard]] std::vector<std::string> successors() const {
    const auto beside = files_beside(file().path);
    const auto found =
        std::ranges::find_if(beside, [&](const std::string& path) { return has_inode(path, current_->inode); });
    return later_rotations(file().path, found == beside.end() ? "" : *found, written_ns_of(current_->file().status()));
  }

  static bool has_inode(const std::string& path, std::uint64_t inode) {
    const auto status = status_of(path);
    return status && status->st_ino == inode;
  }

  void move_on() {
    std::vector<std::string> next;
    if (!current_->bytes.truncated()) {
      next = successors();
      written_ns_ = written_ns_of(current_->file().status());
      // Compressing a rotated file makes a new one, which may well be dated later.
      std::erase_if(next, [&](const std::string& path) {
        return current_->reader.is_past_header() && continuation_in(path, current_->reader.place()) != nullptr;
      });
      const std::uint64_t mark = FileClaims::mark_of(current_->file());
      claims_.add_finished(mark);
      if (finished_.size() == most_finished_marks) finished_.erase(finished_.begin());
      finished_.push_back(mark);
    }
    claims_.release(current_->file());
    current_.reset();
    for (const std::string& path : next) {
      if (start(path)) return;
    }
  }

  /// Null unless the file at `path` has the same text up to `place`.
  [[nodiscard]] std::unique_ptr<Generation> continuation_in(const std::string& path, const TextPlace& place) const {
    try {
      auto generation = std::make_unique<Generation>(input(), file().format, InputFile(path));
      return generation->reader.resume(place) ? std::move(generation) : nullptr;
    } catch (const Error&) {
      // A neighbour that cannot be read is simply not the file that is looked for.
      if (path == file().path && status_of(path)) throw;
      return nullptr;
    }
  }

  /// A copy, perhaps compressed, is known only by its records: a header alone would match any file of the kind.
  [[nodiscard]] std::unique_ptr<Generation> find_copy(const TextPlace& place) const {
    const std::string stem = std::filesystem::path(file().path).replace_extension().string();
    for (const std::string& path : files_beside(file().path)) {
      auto copy = path != file().path && path.starts_with(stem) ? continuation_in(path, place) : nullptr;
      if (copy && copy->reader.is_past_header() && claims_.claim(copy->file())) return copy;
    }
    return nullptr;
  }

  void continue_in_copy() {
    auto copy = current_->reader.is_past_header() ? find_copy(current_->reader.place()) : nullptr;
    if (!copy) {
      input().warn(
          fmt::format("{} was truncated and no copy is beside it: it is read again from its start, and any "
                      "records that had not been read yet are lost",
                      name()));
      current_->bytes.seal();
      return;
    }
    claims_.release(current_->file());
    current_ = std::move(copy);
    current_->bytes.seal();
  }

  void resume(const PartitionPosition& saved) {
    if (saved.ended) {
      throw Error(fmt::format("{} cannot be followed from this checkpoint, whose job read it to its end", name()));
    }
    FilePosition position = FilePosition::decode(saved.position, name());
    finished_ = std::move(position.finished);
    written_ns_ = position.written_ns;
    if (position.inode == 0 && position.place.offset == 0) return;

    // By inode first, since a new file may start just as the old one did.
    std::vector<std::string> paths =
        has_inode(file().path, position.inode) ? std::vector<std::string>() : files_beside(file().path);
    std::erase_if(paths, [&](const std::string& path) { return !has_inode(path, position.inode); });
    paths.push_back(file().path);
    for (const std::string& path : paths) {
      current_ = continuation_in(path, position.place);
      if (current_ && claims_.claim(current_->file())) return;
    }
    current_ = find_copy(position.place);
    if (current_) current_->bytes.seal();
    if (current_ || position.place.offset == 0) return;
    throw Error(fmt::format(
        "{} is not the file that was being read, and no file beside it is: it was rotated away, truncated or replaced "
        "while the job was down. Put the old one back beside it, or use a new checkpoint directory",
        name()));
  }

  /// With no record read from the live file, nothing in it shows that it was filled and rotated while the job was
  /// down. Only the dates of the rotated files do.
  void catch_up_on_unseen_files() {
    if (written_ns_ == 0) return;
    if (current_ && (current_->reader.is_past_header() || !has_inode(file().path, current_->inode))) return;
    for (const std::string& path : later_rotations(file().path, "", written_ns_ + 1)) {
      std::unique_ptr<Generation> live = std::move(current_);
      if (!start(path)) {
        current_ = std::move(live);
        continue;
      }
      if (live) claims_.release(live->file());
      return;
    }
  }

  FileClaims& claims_;
  std::int64_t written_ns_ = 0;
  /// Null while no file has the name.
  std::unique_ptr<Generation> current_;
  std::vector<std::uint64_t> finished_;
};

}  // namespace

std::unique_ptr<Partition> open_followed_file(const FileInput& input, FileClaims& claims, NamedFile file,
                                              const PartitionPosition* saved) {
  return std::make_unique<FollowedFilePartition>(input, claims, std::move(file), saved);
}

}  // namespace weir::detail::decoding

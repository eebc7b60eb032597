#include "weir/internal/checkpoint_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "storage/data_file.hpp"
#include "storage/manifest_file.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

// Merging several at once keeps the number of times that a byte is copied logarithmic.
constexpr std::size_t most_data_files = 32;
constexpr std::size_t data_files_merged = 8;

std::string path_in(const std::string& directory, std::string_view name) {
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

std::set<Segment> named_segments(const Manifest& manifest) {
  std::set<Segment> named;
  for (const auto& [name, chain] : manifest.chains) {
    for (const Segment& segment : chain) {
      if (segment.size > 0) named.insert(segment);
    }
  }
  return named;
}

}  // namespace

class CheckpointStore::Impl {
 public:
  Impl(FileSystem& files, std::string directory, Access access) : files_(files), directory_(std::move(directory)) {
    if (access == Access::read_savepoint || access == Access::write_savepoint) {
      manifest_name_ = savepoint_file_name;
      access == Access::read_savepoint ? open_savepoint() : make_savepoint();
      return;
    }
    const FileKind kind = files_.kind(directory_);
    if (kind != FileKind::missing && kind != FileKind::directory) {
      throw Error(fmt::format("the checkpoint directory {} is not a directory", directory_));
    }
    if (holds_savepoint(files_, directory_)) {
      throw Error(fmt::format(
          "{0} is a savepoint, not a checkpoint directory: start from it with --from {0} and another --checkpoint-dir",
          directory_));
    }
    if (access == Access::exclusive) {
      open_exclusive();
    } else if (kind == FileKind::directory) {
      open_beside_a_writer();
    }
  }

  [[nodiscard]] const std::optional<Manifest>& latest() const { return published_.checkpoint; }

  [[nodiscard]] std::string read(const Segment& segment) const {
    std::string bytes;
    if (segment.size > 0) pin(segment).read(bytes);
    return bytes;
  }

  [[nodiscard]] PinnedSegment pin(const Segment& segment) const { return file_of(segment).pin(segment); }

  Segment add(std::span<const std::string_view> parts) {
    begin_change();
    const bool empty = std::ranges::all_of(parts, [](std::string_view part) { return part.empty(); });
    const Segment segment = empty ? Segment{} : growing_file().append(parts);
    poisoned_ = false;
    return segment;
  }

  void publish(Manifest manifest) {
    begin_change();
    repack(manifest);
    const std::set<Segment> named = named_segments(manifest);
    std::set<std::uint64_t> kept;
    for (const Segment& segment : named) kept.insert(segment.file);

    ManifestFile next{.next_file = published_.next_file, .checkpoint = std::move(manifest), .unused = {}};
    for (const std::uint64_t number : kept) {
      std::ranges::copy_if(data_.at(number).segments(), std::back_inserter(next.unused),
                           [&](const Segment& segment) { return !named.contains(segment); });
    }
    if (kept.contains(next.next_file)) {
      data_.at(next.next_file++).sync();
      // Or a power cut could keep the manifest's new name and lose the data file's.
      files_.sync_directory(directory_);
    }
    replace_manifest(std::move(next));
    remove_all_but(kept);
    poisoned_ = false;
  }

  [[nodiscard]] std::uint64_t bytes_on_disk() const {
    std::uint64_t bytes = manifest_size_;
    for (const auto& [number, file] : data_) bytes += file.size();
    return bytes;
  }

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const { return path_in(directory_, name); }

  void open_savepoint() {
    if (!holds_savepoint(files_, directory_)) {
      const bool is_checkpoint =
          files_.kind(directory_) == FileKind::directory && files_.exists(path_of(manifest_file_name));
      throw Error(
          is_checkpoint
              ? fmt::format("{0} is a checkpoint directory: make a savepoint of it with weir savepoint {0} TARGET",
                            directory_)
              : fmt::format("there is no savepoint in {}", directory_));
    }
    open_beside_a_writer();
    if (!latest()) throw Error(fmt::format("the savepoint in {} was never finished", directory_));
  }

  void make_savepoint() {
    const FileKind kind = files_.kind(directory_);
    if (kind == FileKind::missing) files_.make_directory(directory_);
    if (kind == FileKind::missing || kind == FileKind::directory) lock_ = files_.try_lock(directory_);
    if (!lock_ || !files_.list(directory_).empty())
      throw Error(fmt::format("{} is there already: a savepoint needs a new or empty folder", directory_));
  }

  /// Earlier releases lock only the directory, and NFS shares only the locks of files. The lock file is never removed,
  /// or two processes could each hold a file of that name.
  bool try_lock() {
    lock_ = files_.try_lock(directory_);
    if (!lock_) return false;
    files_.check_writable(directory_);
    lock_file_ = files_.open(path_of(lock_file_name), OpenMode::create);
    return lock_file_->try_lock();
  }

  void open_exclusive() {
    files_.make_directory(directory_);
    if (!try_lock()) throw Error(fmt::format("the checkpoint directory {} is in use by another process", directory_));
    const std::optional<std::string> manifest = read_manifest();
    if (!manifest) return;
    load_manifest(*manifest);
    // A killed process may have renamed without syncing, and a restored backup may not have been synced at all.
    for (auto& [number, file] : data_) file.sync();
    files_.open(path_of(manifest_name_), OpenMode::read)->sync();
    files_.sync_directory(directory_);
  }

  /// A writer removes files only after it has replaced the manifest, and an open file outlives its name.
  void open_beside_a_writer() {
    constexpr int attempts = 100;
    std::optional<std::string> manifest = read_manifest();
    for (int attempt = 1; manifest; ++attempt) {
      try {
        load_manifest(*manifest);
        return;
      } catch (const Error&) {
        std::optional<std::string> newer = read_manifest();
        if (!newer || newer == manifest || attempt == attempts) throw;
        manifest = std::move(newer);
      }
    }
  }

  /// Also notes every data file that is there.
  std::optional<std::string> read_manifest() {
    leftovers_.clear();
    for (const std::string& name : files_.list(directory_)) {
      if (const auto number = data_file_number(name)) leftovers_.insert(*number);
    }
    const std::string path = path_of(manifest_name_);
    if (!files_.exists(path)) {
      if (leftovers_.empty()) return std::nullopt;
      throw Error(
          fmt::format("the checkpoint directory {} has data files, but its manifest {} is missing", directory_, path));
    }
    const auto file = files_.open(path, OpenMode::read);
    std::string bytes(file->size(), '\0');
    bytes.resize(file->read(0, bytes));
    return bytes;
  }

  void load_manifest(const std::string& bytes) {
    published_ = decode_manifest_file(bytes, path_of(manifest_name_));
    manifest_size_ = bytes.size();
    data_.clear();
    if (!published_.checkpoint) return;
    std::map<std::uint64_t, std::vector<Segment>> by_file;
    for (const Segment& segment : named_segments(*published_.checkpoint)) by_file[segment.file].push_back(segment);
    for (const Segment& segment : published_.unused) by_file[segment.file].push_back(segment);
    for (auto& [number, segments] : by_file) {
      data_.try_emplace(number, files_, path_of(data_file_name(number)), std::move(segments));
    }
    // Nobody will read these, but damage to them says that the disk cannot be trusted.
    for (const Segment& segment : published_.unused) file_of(segment).verify(segment);
  }

  [[nodiscard]] const DataFile& file_of(const Segment& segment) const {
    const auto found = data_.find(segment.file);
    if (found == data_.end() || !found->second.holds(segment)) {
      throw Error(fmt::format("the checkpoint in {} has no segment at offset {} of {}", directory_, segment.offset,
                              data_file_name(segment.file)));
    }
    return found->second;
  }

  /// The store stays poisoned unless the change reaches its end: a sync that is retried can succeed with the bytes
  /// lost.
  void begin_change() {
    if (!lock_) throw Error(fmt::format("the checkpoint directory {} was opened only for reading", directory_));
    if (std::exchange(poisoned_, true)) {
      throw Error(fmt::format("the checkpoint directory {} cannot be written after an earlier failure", directory_));
    }
  }

  DataFile& growing_file() {
    // With a manifest there before any data file, data files without one can only mean that it was lost.
    if (manifest_size_ == 0) replace_manifest({});
    const std::uint64_t number = published_.next_file;
    if (const auto found = data_.find(number); found != data_.end()) return found->second;
    return data_.try_emplace(number, files_, path_of(data_file_name(number)), number).first->second;
  }

  /// Those that are mostly dead, and the smallest if there are too many.
  [[nodiscard]] std::set<std::uint64_t> files_to_repack(const std::set<Segment>& named) const {
    std::map<std::uint64_t, std::uint64_t> live_bytes;
    for (const Segment& segment : named) {
      static_cast<void>(file_of(segment));
      if (segment.file != published_.next_file) live_bytes[segment.file] += segment.size;
    }
    std::set<std::uint64_t> chosen;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> others_by_size;
    for (const auto& [number, live] : live_bytes) {
      if (2 * live < data_.at(number).size()) {
        chosen.insert(number);
      } else {
        others_by_size.emplace_back(live, number);
      }
    }
    if (others_by_size.size() >= most_data_files) {
      std::ranges::sort(others_by_size);
      for (std::size_t index = 0; index < data_files_merged; ++index) chosen.insert(others_by_size[index].second);
    }
    return chosen;
  }

  void repack(Manifest& manifest) {
    const std::set<std::uint64_t> chosen = files_to_repack(named_segments(manifest));
    std::map<Segment, Segment> copies;
    for (auto& [name, chain] : manifest.chains) {
      for (Segment& segment : chain) {
        if (!chosen.contains(segment.file)) continue;
        const auto [copy, is_new] = copies.try_emplace(segment);
        if (is_new) copy->second = growing_file().append_copy(file_of(segment), segment);
        segment = copy->second;
      }
    }
  }

  void replace_manifest(ManifestFile manifest) {
    const std::string bytes = encode_manifest_file(manifest);
    const std::string draft_path = path_of(manifest_draft_name);
    const auto draft = files_.open(draft_path, OpenMode::replace);
    draft->write(0, bytes);
    draft->sync();
    files_.rename(draft_path, path_of(manifest_name_));
    files_.sync_directory(directory_);
    published_ = std::move(manifest);
    manifest_size_ = bytes.size();
  }

  void remove_all_but(const std::set<std::uint64_t>& kept) {
    std::set<std::uint64_t> present = std::exchange(leftovers_, {});
    for (const auto& [number, file] : data_) present.insert(number);
    for (const std::uint64_t number : present) {
      if (kept.contains(number)) continue;
      data_.erase(number);
      files_.remove(path_of(data_file_name(number)));
    }
  }

  FileSystem& files_;
  std::string directory_;
  std::string_view manifest_name_ = manifest_file_name;
  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<File> lock_file_;
  ManifestFile published_;
  /// 0 while the directory has no manifest.
  std::uint64_t manifest_size_ = 0;
  /// Those that the manifest names, and the one that is growing.
  std::map<std::uint64_t, DataFile> data_;
  /// The data files found at the start, until the first `publish`.
  std::set<std::uint64_t> leftovers_;
  bool poisoned_ = false;
};

bool CheckpointStore::holds_savepoint(FileSystem& files, const std::string& directory) {
  return files.kind(directory) == FileKind::directory && files.exists(path_in(directory, savepoint_file_name));
}

bool CheckpointStore::is_in_use(FileSystem& files, const std::string& directory) {
  if (files.kind(directory) != FileKind::directory) return false;
  const std::string lock_file = path_in(directory, lock_file_name);
  // The release that had no lock file locks the directory, and that lock can be seen only by taking it.
  return files.exists(lock_file) ? files.open(lock_file, OpenMode::read)->is_locked() : !files.try_lock(directory);
}

CheckpointStore::CheckpointStore(FileSystem& files, std::string directory, Access access)
    : impl_(std::make_unique<Impl>(files, std::move(directory), access)) {}
CheckpointStore::~CheckpointStore() = default;

const std::optional<Manifest>& CheckpointStore::latest() const { return impl_->latest(); }
std::string CheckpointStore::read(const Segment& segment) const { return impl_->read(segment); }
PinnedSegment CheckpointStore::pin(const Segment& segment) const { return impl_->pin(segment); }
Segment CheckpointStore::add(std::span<const std::string_view> parts) { return impl_->add(parts); }
void CheckpointStore::publish(Manifest manifest) { impl_->publish(std::move(manifest)); }
std::uint64_t CheckpointStore::bytes_on_disk() const { return impl_->bytes_on_disk(); }

}  // namespace weir::detail

#include "simulation/faulty_disk.hpp"

#include <algorithm>
#include <utility>

#include "weir/error.hpp"

namespace weir::simulation {
namespace {

/// What a file shows where its size reached the disk and its bytes did not.
constexpr char stale_byte = '?';

[[noreturn]] void throw_fault() { throw Error(std::string(FaultyDisk::fault_text)); }

void overwrite(std::string& file, std::size_t offset, std::string_view bytes) {
  if (file.size() < offset) file.resize(offset, stale_byte);
  file.replace(offset, bytes.size(), bytes);
}

}  // namespace

struct FaultyDisk::Inode {
  struct Change {
    bool truncates = false;
    std::size_t offset = 0;
    std::string bytes;
  };

  std::string cached;
  std::string durable;
  std::vector<Change> unsynced;
};

class FaultyDisk::OpenFile final : public detail::File {
 public:
  OpenFile(FaultyDisk& disk, std::string path, std::shared_ptr<Inode> inode)
      : disk_(disk), path_(std::move(path)), inode_(std::move(inode)) {}

  [[nodiscard]] std::uint64_t size() const override { return inode_->cached.size(); }

  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> into) const override {
    return offset >= size() ? 0 : inode_->cached.copy(into.data(), into.size(), offset);
  }

  void write(std::uint64_t offset, std::string_view bytes) override { write_parts(offset, {&bytes, 1}); }

  void write_parts(std::uint64_t offset, std::span<const std::string_view> parts) override {
    const bool fails = disk_.strikes();
    std::string bytes;
    for (const std::string_view part : parts) bytes += part;
    if (fails) bytes.resize(disk_.dice_.below(bytes.size() + 1));
    if (disk_.on_write) disk_.on_write(path_, offset, bytes);
    overwrite(inode_->cached, offset, bytes);
    inode_->unsynced.push_back({false, offset, std::move(bytes)});
    if (fails) throw_fault();
  }

  void clear() override {
    if (disk_.strikes()) throw_fault();
    if (disk_.on_truncate) disk_.on_truncate(path_);
    inode_->cached.clear();
    inode_->unsynced.push_back({true, 0, ""});
  }

  [[nodiscard]] bool is_at_its_path() const override {
    const auto found = disk_.names_.find(path_);
    return found != disk_.names_.end() && found->second == inode_;
  }

  [[nodiscard]] bool try_lock() override { return true; }
  [[nodiscard]] bool is_locked() const override { return false; }

  void sync() override {
    if (disk_.strikes()) {
      // As Linux does: the pages that could not be written are marked clean, and no later sync writes them.
      if (!disk_.crashed_) disk_.write_back_some(*inode_);
      throw_fault();
    }
    for (const Inode::Change& change : std::exchange(inode_->unsynced, {})) {
      if (change.truncates) inode_->durable.clear();
      overwrite(inode_->durable, change.offset, change.bytes);
    }
    inode_->durable.resize(inode_->cached.size(), stale_byte);
  }

 private:
  FaultyDisk& disk_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
};

void FaultyDisk::NameChange::apply(Names& names) const {
  names.erase(removed);
  if (!added.empty()) names[added] = inode;
}

void FaultyDisk::schedule(Fault fault, std::size_t operations) {
  fault_ = fault;
  countdown_ = operations;
}

void FaultyDisk::restart() {
  countdown_.reset();
  struck_ = crashed_ = false;
}

void FaultyDisk::cut_power() {
  for (const NameChange& change : std::exchange(unsynced_names_, {})) {
    if (dice_.one_in(2)) change.apply(durable_names_);
  }
  names_ = durable_names_;
  for (const auto& [name, inode] : names_) {
    write_back_some(*inode);
    inode->cached = inode->durable;
  }
}

void FaultyDisk::write_back_some(Inode& inode) {
  for (const Inode::Change& change : std::exchange(inode.unsynced, {})) {
    if (dice_.one_in(3)) continue;
    if (change.truncates) inode.durable.clear();
    const bool torn = dice_.one_in(2);
    const std::size_t to = torn ? dice_.below(change.bytes.size() + 1) : change.bytes.size();
    const std::size_t from = torn ? dice_.below(to + 1) : 0;
    overwrite(inode.durable, change.offset + from, std::string_view(change.bytes).substr(from, to - from));
  }
}

std::string FaultyDisk::contents(const std::string& path) const {
  const auto found = names_.find(path);
  return found == names_.end() ? std::string() : found->second->cached;
}

bool FaultyDisk::strikes() {
  if (crashed_) throw_fault();
  if (!countdown_ || (*countdown_)-- > 0) return false;
  countdown_.reset();
  struck_ = true;
  crashed_ = fault_ == Fault::crash;
  return true;
}

void FaultyDisk::change_name(NameChange change) {
  const bool fails = strikes();
  // A crash may come just after the call as well as just before it.
  if (!fails || (crashed_ && dice_.one_in(2))) {
    change.apply(names_);
    unsynced_names_.push_back(std::move(change));
  }
  if (fails) throw_fault();
}

std::unique_ptr<detail::File> FaultyDisk::open(const std::string& path, detail::OpenMode mode) {
  const bool replaces = mode == detail::OpenMode::replace;
  const bool existed = names_.contains(path);
  if (!existed) {
    const bool creates = replaces || mode == detail::OpenMode::create;
    if (!creates || !directories_.contains(detail::parent_directory(path))) throw Error("no such file: " + path);
    change_name({"", path, std::make_shared<Inode>()});
  }
  auto file = std::make_unique<OpenFile>(*this, path, names_[path]);
  if (existed && replaces) file->clear();
  return file;
}

detail::FileKind FaultyDisk::kind(const std::string& path) {
  if (names_.contains(path)) return detail::FileKind::regular;
  return directories_.contains(path) ? detail::FileKind::directory : detail::FileKind::missing;
}

std::vector<std::string> FaultyDisk::list(const std::string& directory) {
  std::vector<std::string> found;
  for (const auto& [name, inode] : names_) {
    if (name.starts_with(directory + '/')) found.push_back(name.substr(directory.size() + 1));
  }
  return found;
}

void FaultyDisk::make_directory(const std::string& path) {
  if (strikes()) throw_fault();
  directories_.insert(path);
}

void FaultyDisk::rename(const std::string& from, const std::string& to) {
  if (!names_.contains(from)) throw Error("no such file: " + from);
  change_name({from, to, names_[from]});
}

void FaultyDisk::remove(const std::string& path) { change_name({path, "", nullptr}); }

void FaultyDisk::sync_directory(const std::string& path) {
  if (strikes()) throw_fault();
  const auto inside = [&](const NameChange& change) { return change.directory() == path; };
  for (const NameChange& change : unsynced_names_) {
    if (inside(change)) change.apply(durable_names_);
  }
  std::erase_if(unsynced_names_, inside);
}

std::unique_ptr<detail::DirectoryLock> FaultyDisk::try_lock(const std::string& /*directory*/) {
  return std::make_unique<detail::DirectoryLock>();
}

}  // namespace weir::simulation

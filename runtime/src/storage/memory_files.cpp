#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "weir/error.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {
namespace memory_files {
namespace {

/// Outlives its name for as long as it is open.
struct Content {
  std::mutex mutex;
  std::string bytes;
  const File* locked_by = nullptr;
};

class MemoryFile final : public File {
 public:
  /// `look_up` gives what the file's path leads to now, or null.
  MemoryFile(std::shared_ptr<Content> content, std::function<const Content*()> look_up)
      : content_(std::move(content)), look_up_(std::move(look_up)) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() override {
    const std::scoped_lock lock(content_->mutex);
    if (content_->locked_by == this) content_->locked_by = nullptr;
  }

  [[nodiscard]] std::uint64_t size() const override {
    const std::scoped_lock lock(content_->mutex);
    return content_->bytes.size();
  }

  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> into) const override {
    const std::scoped_lock lock(content_->mutex);
    return offset >= content_->bytes.size() ? 0 : content_->bytes.copy(into.data(), into.size(), offset);
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    const std::scoped_lock lock(content_->mutex);
    if (content_->bytes.size() < offset) content_->bytes.resize(offset);
    content_->bytes.replace(offset, bytes.size(), bytes);
  }

  void clear() override {
    const std::scoped_lock lock(content_->mutex);
    content_->bytes.clear();
  }

  void sync() override {}

  [[nodiscard]] bool is_at_its_path() const override { return look_up_() == content_.get(); }

  [[nodiscard]] bool try_lock() override {
    const std::scoped_lock lock(content_->mutex);
    if (content_->locked_by == nullptr) content_->locked_by = this;
    return content_->locked_by == this;
  }

  [[nodiscard]] bool is_locked() const override {
    const std::scoped_lock lock(content_->mutex);
    return content_->locked_by != nullptr && content_->locked_by != this;
  }

 private:
  std::shared_ptr<Content> content_;
  std::function<const Content*()> look_up_;
};

/// Held while anything but the file system shares `token`.
struct MemoryLock final : DirectoryLock {
  std::shared_ptr<bool> token = std::make_shared<bool>();
};

std::string normal(const std::string& path) {
  std::string name = std::filesystem::path(path).lexically_normal();
  if (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return name;
}

[[noreturn]] void not_found(std::string_view action, const std::string& path) {
  throw Error(fmt::format("cannot {} {}: No such file or directory", action, path));
}

class MemoryFiles final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    const std::string name = normal(path);
    const std::scoped_lock lock(mutex_);
    auto found = files_.find(name);
    if (found == files_.end()) {
      const bool creates = mode != OpenMode::read && mode != OpenMode::update;
      if (!creates || !directories_.contains(parent_directory(name))) not_found("open", path);
      found = files_.emplace(name, std::make_shared<Content>()).first;
    } else if (mode == OpenMode::replace) {
      const std::scoped_lock content_lock(found->second->mutex);
      found->second->bytes.clear();
    }
    return std::make_unique<MemoryFile>(found->second, [this, name] { return look_up(name); });
  }

  FileKind kind(const std::string& path) override {
    const std::string name = normal(path);
    const std::scoped_lock lock(mutex_);
    if (files_.contains(name)) return FileKind::regular;
    return directories_.contains(name) ? FileKind::directory : FileKind::missing;
  }

  std::vector<std::string> list(const std::string& directory) override {
    const std::string name = normal(directory);
    const std::scoped_lock lock(mutex_);
    if (!directories_.contains(name)) not_found("list", directory);
    std::set<std::string> names;
    const auto consider = [&](const std::string& path) {
      if (path != name && parent_directory(path) == name) names.insert(std::filesystem::path(path).filename());
    };
    for (const auto& file : files_) consider(file.first);
    for (const auto& path : directories_) consider(path);
    return {names.begin(), names.end()};
  }

  void make_directory(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    for (std::string name = normal(path); directories_.insert(name).second;) name = parent_directory(name);
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::scoped_lock lock(mutex_);
    auto moved = files_.extract(normal(from));
    if (!moved) not_found("rename", from);
    files_[normal(to)] = std::move(moved.mapped());
  }

  void remove(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    files_.erase(normal(path));
  }

  void sync_directory(const std::string& /*path*/) override {}

  std::unique_ptr<DirectoryLock> try_lock(const std::string& directory) override {
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<bool>& holder = locks_[normal(directory)];
    if (!holder.expired()) return nullptr;
    auto taken = std::make_unique<MemoryLock>();
    holder = taken->token;
    return taken;
  }

 private:
  const Content* look_up(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find(name);
    return found == files_.end() ? nullptr : found->second.get();
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Content>> files_;
  std::set<std::string> directories_{".", "/"};
  std::map<std::string, std::weak_ptr<bool>> locks_;
};

}  // namespace
}  // namespace memory_files

std::unique_ptr<FileSystem> make_memory_files() { return std::make_unique<memory_files::MemoryFiles>(); }

}  // namespace weir::detail

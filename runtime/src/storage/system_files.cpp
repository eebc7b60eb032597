#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <limits>
#include <system_error>

#include "weir/error.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {
namespace posix_files {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error)));
}

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// Closing a directory's descriptor releases its lock.
class Descriptor final : public DirectoryLock {
 public:
  Descriptor(const std::string& path, int flags)
      : number_(uninterrupted(
            [&] { return ::open(path.c_str(), flags | O_CLOEXEC, (flags & O_EXCL) != 0 ? 0600 : 0666); })) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() override {
    if (number_ >= 0) ::close(number_);
  }

  /// Negative if the open failed, with the reason in errno.
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

class SystemFile final : public File {
 public:
  SystemFile(std::string path, int flags) : path_(std::move(path)), file_(path_, flags) {
    if (file_.number() < 0) fail("open", path_);
    std::error_code error;
    absolute_path_ = std::filesystem::absolute(path_, error);
    if (error) absolute_path_ = path_;
  }

  [[nodiscard]] std::uint64_t size() const override { return static_cast<std::uint64_t>(examine().st_size); }

  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> into) const override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      const ssize_t count = uninterrupted([&] {
        return ::pread(file_.number(), into.data() + filled, into.size() - filled, static_cast<off_t>(offset + filled));
      });
      if (count < 0) fail("read", path_);
      if (count == 0) break;
      filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

  void write(std::uint64_t offset, std::string_view bytes) override { write_parts(offset, {&bytes, 1}); }

  void write_parts(std::uint64_t offset, std::span<const std::string_view> parts) override {
    set_appending(false);
    std::vector<iovec> pieces;
    pieces.reserve(parts.size());
    for (const std::string_view part : parts) {
      if (!part.empty()) pieces.push_back({const_cast<char*>(part.data()), part.size()});
    }
    for (std::span<iovec> rest = pieces; !rest.empty();) {
      const int count = static_cast<int>(std::min<std::size_t>(rest.size(), IOV_MAX));
      const ssize_t result =
          uninterrupted([&] { return ::pwritev(file_.number(), rest.data(), count, static_cast<off_t>(offset)); });
      if (result <= 0) fail("write", path_, result < 0 ? errno : EIO);
      auto written = static_cast<std::size_t>(result);
      offset += written;
      for (; !rest.empty() && written >= rest.front().iov_len; rest = rest.subspan(1)) written -= rest.front().iov_len;
      if (written > 0)
        rest.front() = {static_cast<char*>(rest.front().iov_base) + written, rest.front().iov_len - written};
    }
  }

  void append(std::string_view bytes) override {
    set_appending(true);
    while (!bytes.empty()) {
      const ssize_t written = uninterrupted([&] { return ::write(file_.number(), bytes.data(), bytes.size()); });
      if (written <= 0) fail("write", path_, written < 0 ? errno : EIO);
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  void clear() override {
    if (uninterrupted([&] { return ::ftruncate(file_.number(), 0); }) != 0) fail("empty", path_);
  }

  void sync() override {
    if (::fdatasync(file_.number()) != 0) fail("sync", path_);
  }

  [[nodiscard]] bool is_at_its_path() const override {
    struct stat named{};
    if (::stat(absolute_path_.c_str(), &named) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return false;
      // A file may be opened by a relative path, or before privileges are dropped, below a folder that is shut.
      if (errno == EACCES) return examine().st_nlink > 0;
      fail("examine", path_);
    }
    const struct stat held = examine();
    return named.st_dev == held.st_dev && named.st_ino == held.st_ino;
  }

  [[nodiscard]] bool try_lock() override {
    struct flock range = locked_range();
    if (uninterrupted([&] { return ::fcntl(file_.number(), F_OFD_SETLK, &range); }) == 0) return true;
    if (errno == EAGAIN || errno == EACCES) return false;
    // A file system that has no locks offers nothing better, and must stay usable.
    if (errno != ENOLCK && errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL) fail("lock", path_);
    return true;
  }

  [[nodiscard]] bool is_locked() const override {
    struct flock range = locked_range();
    // Where the file system cannot tell, a job may be running.
    return ::fcntl(file_.number(), F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
  }

 private:
  /// One byte far beyond any content, since on SMB a lock keeps readers out of its range.
  static struct flock locked_range() {
    struct flock range{};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    range.l_start = std::numeric_limits<off_t>::max() - 1;
    range.l_len = 1;
    return range;
  }

  [[nodiscard]] struct stat examine() const {
    struct stat status{};
    if (::fstat(file_.number(), &status) != 0) fail("examine", path_);
    return status;
  }

  /// While the flag is set, Linux appends even a write that names its offset.
  void set_appending(bool appending) {
    if (appending == appending_) return;
    if (::fcntl(file_.number(), F_SETFL, appending ? O_APPEND : 0) != 0) fail("write", path_);
    appending_ = appending;
  }

  std::string path_;
  Descriptor file_;
  /// A program that embeds a job may change its working directory.
  std::string absolute_path_;
  bool appending_ = false;
};

class SystemFiles final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    const int flags = mode == OpenMode::read      ? O_RDONLY
                      : mode == OpenMode::update  ? O_RDWR
                      : mode == OpenMode::create  ? O_RDWR | O_CREAT
                      : mode == OpenMode::replace ? O_RDWR | O_CREAT | O_TRUNC
                                                  : O_RDWR | O_CREAT | O_EXCL;
    return std::make_unique<SystemFile>(path, flags);
  }

  FileKind kind(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return FileKind::missing;
      fail("examine", path);
    }
    if (S_ISREG(status.st_mode)) return FileKind::regular;
    return S_ISDIR(status.st_mode) ? FileKind::directory : FileKind::stream;
  }

  void check_writable(const std::string& path) override {
    if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail("write", path);
  }

  std::vector<std::string> list(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) fail("list", directory, error.value());
    std::ranges::sort(names);
    return names;
  }

  void make_directory(const std::string& path) override {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) fail("make the directory", path, error.value());
    // Also those that were there: a process may have been killed between making one and syncing its parent.
    for (auto folder = std::filesystem::canonical(path, error); folder.has_relative_path();) {
      folder = folder.parent_path();
      if (::faccessat(AT_FDCWD, folder.c_str(), R_OK | W_OK, AT_EACCESS) == 0) sync_directory(folder);
    }
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail("rename", from);
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail("remove", path);
  }

  void sync_directory(const std::string& path) override {
    const Descriptor directory(path, O_RDONLY | O_DIRECTORY);
    if (directory.number() < 0) fail("open", path);
    // EINVAL: this file system cannot sync a directory, and offers nothing better.
    if (::fsync(directory.number()) != 0 && errno != EINVAL) fail("sync", path);
  }

  std::unique_ptr<DirectoryLock> try_lock(const std::string& directory) override {
    auto lock = std::make_unique<Descriptor>(directory, O_RDONLY | O_DIRECTORY);
    if (lock->number() < 0) fail("open", directory);
    if (::flock(lock->number(), LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) fail("lock", directory);
    return nullptr;
  }
};

}  // namespace
}  // namespace posix_files

std::string parent_directory(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

FileSystem& system_files() {
  static posix_files::SystemFiles files;
  return files;
}

}  // namespace weir::detail

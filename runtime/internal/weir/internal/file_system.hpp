// The seam between durable files (checkpoints, file outputs) and the disk, so that tests can crash it.
// Failures throw weir::Error with the path and the system's reason.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail {

/// Used by one thread at a time, except that `read` may be called by many. Closed when destroyed.
class File {
 public:
  virtual ~File() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// Fills `into`, or less only at the end of the file. Returns how much.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into) const = 0;
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  /// Writes the parts one after another, without joining them first.
  virtual void write_parts(std::uint64_t offset, std::span<const std::string_view> parts) {
    for (const std::string_view part : parts) {
      write(offset, part);
      offset += part.size();
    }
  }
  /// Writes at the end, wherever another process may have put that, so it never leaves a hole.
  virtual void append(std::string_view bytes) { write(size(), bytes); }
  /// Makes it empty.
  virtual void clear() = 0;
  /// After a failure the unsynced bytes may be gone though they still read back: write them again, or give up.
  virtual void sync() = 0;

  /// Whether the path that it was opened by still leads to it.
  [[nodiscard]] virtual bool is_at_its_path() const = 0;
  /// For a file that is open for writing. False if another `File` holds the lock, in any process and, over NFS, on any
  /// host. It is held until this one is closed, and hinders nobody who does not ask for it.
  [[nodiscard]] virtual bool try_lock() = 0;
  /// Whether another `File` holds that lock. It takes none.
  [[nodiscard]] virtual bool is_locked() const = 0;
};

enum class OpenMode : std::uint8_t {
  read,
  /// Read and write a file that exists.
  update,
  /// Read and write, creating the file if it is missing.
  create,
  /// Read and write, creating the file or emptying it in place.
  replace,
  /// Read and write a file that must not exist yet, and that only its owner may open.
  create_private,
};

/// What a path leads to, after links. `stream` is a device, a pipe or a socket.
enum class FileKind : std::uint8_t { missing, regular, directory, stream };

/// Held until destroyed, or until the process dies.
class DirectoryLock {
 public:
  virtual ~DirectoryLock() = default;
};

/// Thread-safe. A new, renamed or removed name is durable only after `sync_directory`.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  virtual std::unique_ptr<File> open(const std::string& path, OpenMode mode) = 0;
  [[nodiscard]] virtual FileKind kind(const std::string& path) = 0;
  [[nodiscard]] bool exists(const std::string& path) { return kind(path) != FileKind::missing; }
  /// Throws if this file or directory, which exists, may not be written. Changes nothing.
  virtual void check_writable(const std::string& /*path*/) {}
  /// Names without the directory, sorted.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& directory) = 0;
  /// Makes missing parents too, and syncs what it made.
  virtual void make_directory(const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// A file that is already gone is no failure.
  virtual void remove(const std::string& path) = 0;
  virtual void sync_directory(const std::string& path) = 0;
  /// Null if another holds it. Creates no file. NFS does not share this lock between hosts.
  virtual std::unique_ptr<DirectoryLock> try_lock(const std::string& directory) = 0;
};

/// The directory that holds `path`; `.` for a bare name.
std::string parent_directory(const std::string& path);

FileSystem& system_files();

/// Files in memory that never fail, for the test harness.
std::unique_ptr<FileSystem> make_memory_files();

}  // namespace weir::detail

// A file opened for reading. Failures throw `weir::Error` with the path and the system's reason.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace weir::detail::decoding {

/// An inode is given again once its file is deleted, and the time of birth tells the two apart.
struct FileId {
  bool operator==(const FileId&) const = default;
  [[nodiscard]] bool may_be(FileId other) const {
    return inode == other.inode && (born_ns == other.born_ns || born_ns == 0 || other.born_ns == 0);
  }

  std::uint64_t inode = 0;
  /// 0 where it is not known.
  std::int64_t born_ns = 0;
};

struct FileState {
  bool operator==(const FileState&) const = default;
  /// Since it was made or last written.
  [[nodiscard]] std::chrono::nanoseconds age() const;
  /// Whether a write from now on is sure to get a later date, though files are dated by a coarse clock.
  [[nodiscard]] bool is_settled() const;

  FileId id;
  std::uint64_t size = 0;
  std::int64_t written_ns = 0;
  bool is_regular = false;
  bool is_folder = false;
  bool is_linked = false;
};

/// Follows links. Nothing if there is no such file.
std::optional<FileState> state_of(const std::string& path);

[[noreturn]] void fail_to_read(const std::string& path, int error);

/// Owns a descriptor. Its functions may be called from any thread.
class InputFile {
 public:
  /// Does not wait for the writer of a pipe.
  explicit InputFile(const std::string& path);
  /// Nothing if there is no such file.
  static std::optional<InputFile> open_if_present(const std::string& path);

  InputFile(InputFile&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] FileState state() const;
  /// Fills `into`, or less only at the end of the file. Returns how much.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> into) const;

 private:
  InputFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

}  // namespace weir::detail::decoding

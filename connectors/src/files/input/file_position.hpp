// How far a file has been read, as checkpoints store it. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::decoding {

/// How much of a text's start, and of what lies before an offset, tells it from another text.
inline constexpr std::size_t fingerprint_bytes = 1024;

/// The first byte of a `FollowedPosition`.
inline constexpr std::string_view followed_position_version = "G";

std::uint64_t fingerprint(std::string_view bytes, std::uint64_t seed = 0);

/// Adds `bytes` to `tail`, which keeps only the last `fingerprint_bytes`.
void extend_tail(std::string& tail, std::string_view bytes);

/// A place between two records. Offsets count the text after it has been decompressed and UTF-16 has become UTF-8.
struct TextPlace {
  std::uint64_t offset = 0;
  /// How many lines end before `offset`.
  std::uint64_t lines = 0;
  std::uint64_t head_fingerprint = 0;
  std::uint64_t tail_fingerprint = 0;
  /// A quote was found to stay open up to here, so none before it may hide a line end.
  std::uint64_t single_lines_until = 0;
  /// `offset` is within a line that was reported as too long.
  bool in_long_line = false;
};

/// Stored as a version byte and then each number in LEB128, in the order of declaration, the list after its length.
struct FilePosition {
  TextPlace place;
  /// A finite file's size on disk.
  std::uint64_t file_bytes = 0;
  // The rest are 0 but in version 1 of a followed file's position, which is only read.
  /// Of the followed file that `place` is in; 0 between files.
  std::uint64_t inode = 0;
  /// When that file had last been written as its reading began, or else the last finished one, in epoch nanoseconds.
  std::int64_t written_ns = 0;
  /// Marks of the last files that were rotated away and finished.
  std::vector<std::uint64_t> finished{};

  [[nodiscard]] std::string encode() const;
  /// `name` is for the error.
  static FilePosition decode(std::string_view bytes, const std::string& name);
};

}  // namespace weir::detail::decoding

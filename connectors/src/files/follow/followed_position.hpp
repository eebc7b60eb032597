// How far a followed name has been read, as checkpoints store it. Plain values.
//
// A generation is all that was written under the name between two rotations. On disk it may be in several files at
// once, or one after another: the live file, the renamed one, a copy, a compressed copy.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/input/file_position.hpp"
#include "files/input/input_file.hpp"

namespace weir::detail::decoding {

/// Tells generations apart by their first records. It grows with the file, so two agree as far as both go.
struct Signature {
  static constexpr std::size_t most_hashes = 7;

  /// One with no records agrees with none.
  [[nodiscard]] bool agrees_with(const Signature& other) const;

  /// Of the first 1, 2, 4 and on to 64 records.
  std::vector<std::uint32_t> hashes;
};

struct GenerationMark {
  /// Of the last file that was known to hold it.
  FileId id;
  Signature signature;
};

struct SavedGeneration {
  GenerationMark mark;
  TextPlace place;
  /// Its file had no more records.
  bool drained = false;
  /// No file was known to hold it any longer.
  bool gone = false;
  /// What its records are read under. It may be that of an earlier generation.
  std::string header;
  /// If not empty, why every line of it is a bad record.
  std::string problem;
};

struct KnownGeneration {
  GenerationMark mark;
  /// Otherwise it was rotated before the job began, and was passed over.
  bool was_read = false;
};

/// What has been seen of how a name's files are written and rotated.
struct RotationHabits {
  /// The `shape_of_name` of its rotated files, if they have no number or date at the end.
  std::string shape;
  /// That of the latest generation, for a file that begins without one.
  std::string header;
};

struct FollowedPosition {
  [[nodiscard]] std::string encode() const;
  /// Nothing if the bytes are not of this form. They may then be a `FilePosition`, as they were in version 1.
  static std::optional<FollowedPosition> decode(std::string_view bytes);

  /// When the job first started, in epoch nanoseconds.
  std::int64_t started_ns = 0;
  RotationHabits habits;
  /// The live file, while it has no record.
  FileId unwritten;
  std::optional<SavedGeneration> current;
  /// Those that another has followed, oldest first.
  std::vector<SavedGeneration> retiring;
  std::vector<KnownGeneration> known;
};

}  // namespace weir::detail::decoding

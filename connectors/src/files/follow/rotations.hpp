// The files on disk that may hold a followed name's generations, and which of those are known. Used by one thread at a
// time.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/follow/file_sample.hpp"
#include "files/follow/followed_input.hpp"
#include "files/follow/rotation_names.hpp"

namespace weir::detail::decoding {

struct Rotation {
  FileSample sample;
  Kinship kinship = Kinship::none;
};

class Rotations {
 public:
  /// Both outlive it.
  Rotations(FollowedInput& input, const NamedFile& file);

  /// Looks at the disk. A file with no header is tried under `header`.
  void refresh(const std::string& header);
  [[nodiscard]] bool have_folders_changed() const;

  // These are of the last `refresh`.
  [[nodiscard]] const std::optional<FileSample>& live() const { return live_; }
  /// Oldest first.
  [[nodiscard]] const std::vector<Rotation>& all() const { return rotations_; }
  /// Those that hold the generation, the one that is best to read first.
  [[nodiscard]] std::vector<const Rotation*> copies_of(const Signature& signature) const;

  /// The file, wherever it has been moved to.
  [[nodiscard]] std::optional<FileSample> find(FileId id, const std::string& header) const;

  [[nodiscard]] const std::vector<KnownGeneration>& known() const { return known_; }
  [[nodiscard]] bool is_known(const Signature& signature) const;
  void add_known(KnownGeneration generation) { known_.push_back(std::move(generation)); }
  /// Keeps those that a file still holds, and the last few others.
  void forget_the_long_gone();

 private:
  [[nodiscard]] std::optional<FileSample> sample(const std::string& path, const std::string& header,
                                                 const FileSample* earlier) const;
  [[nodiscard]] bool is_anothers(const Rotation& rotation) const;

  FollowedInput& input_;
  const NamedFile& file_;
  std::string_view name_;
  /// Each folder, with its listing at the last `refresh`. Holding those would keep thousands of old ones alive.
  std::map<std::string, std::weak_ptr<const FolderListing>> folders_;
  std::string sampled_under_;
  std::optional<FileSample> live_;
  std::vector<Rotation> rotations_;
  std::vector<KnownGeneration> known_;
};

}  // namespace weir::detail::decoding

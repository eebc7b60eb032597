// Which names an input follows, and which generations each has read, so that none is read again under another name.
// Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "files/follow/followed_position.hpp"

namespace weir::detail::decoding {

/// Content is compared only within a family, since two hosts' logs may be identical. A family is a followed name and
/// those that could be its rotations, as `app.1.csv` of `app.csv`.
class FileClaims {
 public:
  enum class Rival : std::uint8_t { none, same_file, same_content };

  /// Returns the family of `path`, which depends on the names that are followed by then.
  std::string follow(const std::string& path);
  /// False, and nothing changes, if `unless_last` and no other name is followed.
  bool leave(const std::string& path, bool unless_last);
  [[nodiscard]] bool is_followed(const std::string& path) const;
  /// Whether `path` is a followed name with the ending that a rotation adds.
  [[nodiscard]] bool is_rotation_of_followed(const std::string& path) const;

  /// What another name has that stands in the way of `path` reading this generation.
  [[nodiscard]] Rival rival_for(const std::string& path, const GenerationMark& mark) const;
  /// The same, and the claim is made if there is no rival, or only one with the same content `despite_content`.
  bool claim(const std::string& path, const GenerationMark& mark, bool despite_content);
  /// Replaces all the claims of `path`, and what its family may learn from it.
  void set(const std::string& path, std::vector<GenerationMark> marks, RotationHabits habits);
  /// Empty if `path` is not followed.
  [[nodiscard]] RotationHabits habits_of(const std::string& path) const;

 private:
  struct Name {
    std::string family;
    RotationHabits habits;
    std::vector<GenerationMark> marks;
  };

  [[nodiscard]] Rival find_rival(const std::string& path, const GenerationMark& mark) const;
  void replace_marks(Name& name, std::vector<GenerationMark> marks);

  mutable std::mutex mutex_;
  std::map<std::string, Name> names_;
  std::multimap<std::uint64_t, const Name*> by_inode_;
  std::multimap<std::string, const Name*> by_family_;
};

}  // namespace weir::detail::decoding

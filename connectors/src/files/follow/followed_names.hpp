// Gives each name of a followed input its partition. Used by one thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "files/follow/followed_input.hpp"
#include "weir/detail/source.hpp"

namespace weir::detail::decoding {

/// It outlives the partitions.
class FollowedNames {
 public:
  /// `format_of` gives null for a name that does not tell, and `unknown_format` then says so.
  struct Formats {
    std::function<Format(const std::string&)> format_of;
    std::function<std::string(const std::string&)> unknown_format;
  };

  FollowedNames(const FileInput& input, FollowOptions options, Formats formats);

  /// `paths` are sorted, and `files` are those of them that get a partition.
  Source::Partitions start(const std::vector<NamedFile>& files, const std::vector<std::string>& paths);
  /// Each of `files` is under the number that it has in `saved`.
  Source::Partitions resume(const std::vector<NamedFile>& files, const std::vector<PartitionPosition>& saved,
                            const std::vector<std::string>& paths);
  /// For a glob or a folder: partitions for those of `paths` that are new.
  Source::Partitions discover(const std::vector<std::string>& paths);

 private:
  void note_folders(const std::vector<std::string>& paths);
  /// By the mark of each file that version 1 of the position calls finished, its path now.
  std::map<std::uint64_t, std::string> find_finished_files(const std::vector<PartitionPosition>& saved,
                                                           const std::vector<std::string>& paths) const;

  FollowedInput shared_;
  Formats formats_;
  std::uint32_t next_number_ = 0;
  /// The paths that got no partition, and how each was then. None for one whose format is unknown.
  std::map<std::string, std::optional<FileState>> passed_over_;
};

}  // namespace weir::detail::decoding

// The listings of folders, which thousands of followed files may share. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "files/input/input_file.hpp"

namespace weir::detail::decoding {

struct FolderListing {
  [[nodiscard]] std::span<const std::string> names_that_start(std::string_view start) const;

  /// Sorted.
  std::vector<std::string> names;
  std::unordered_map<std::uint64_t, std::string> by_inode;
  /// Of the folder, if any change after the listing is sure to show in it.
  std::optional<FileState> state;
};

/// A folder is given as the start of its files' paths: empty, or ending in a slash.
class FolderCache {
 public:
  /// The same object for as long as the folder does not change. One that is missing is empty.
  std::shared_ptr<const FolderListing> list(const std::string& folder);
  /// `find` looks in this folder too.
  void add(const std::string& folder);
  /// Where a file is now, in `likeliest` or in any other folder that was listed or added.
  std::optional<std::string> find(FileId id, const std::string& likeliest);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const FolderListing>> listings_;
};

}  // namespace weir::detail::decoding

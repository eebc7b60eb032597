// A partition that follows whichever file has a name, through growth and rotation.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "files/input/file_input.hpp"
#include "files/input/input_file.hpp"
#include "weir/detail/source.hpp"

namespace weir::detail::decoding {

/// The files that an input's partitions are reading or have finished, so that none is read again under a new name.
/// Thread-safe.
class FileClaims {
 public:
  /// False if the file is being read or was finished.
  [[nodiscard]] bool claim(const InputFile& file);
  [[nodiscard]] bool is_claimed(const InputFile& file);
  void release(const InputFile& file);

  /// Tells a finished file from a later one that is given its inode.
  static std::uint64_t mark_of(const InputFile& file);
  void add_finished(std::uint64_t mark);

 private:
  std::mutex mutex_;
  /// Devices and inodes.
  std::set<std::pair<std::uint64_t, std::uint64_t>> open_;
  std::set<std::uint64_t> finished_;
};

/// `input` and `claims` outlive it. `saved` is null for a new partition.
std::unique_ptr<Partition> open_followed_file(const FileInput& input, FileClaims& claims, NamedFile file,
                                              const PartitionPosition* saved);

}  // namespace weir::detail::decoding

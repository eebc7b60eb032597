// The files of a rolled output, one for each period. Used by one thread at a time.
//
// A finished file may be taken away at once, so it gets its final name only when a durable checkpoint knows that it is
// complete. No commit that is repeated after a crash can then have rows for it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/output/regular_file_target.hpp"
#include "weir/internal/connector_registry.hpp"
#include "weir/record.hpp"

namespace weir::detail {

struct SavedRolledFile {
  Time period;
  std::uint64_t size = 0;
  std::uint64_t tail_checksum = 0;
};
WEIR_RECORD(SavedRolledFile, period, size, tail_checksum)

struct SavedRolledFiles {
  /// The periods that start before it get no more rows.
  Time complete_until = minus_infinity;
  /// Those that are not known to have their final names.
  std::vector<SavedRolledFile> files;
};
WEIR_RECORD(SavedRolledFiles, complete_until, files)

/// `DIR/NAME-20260314T120000Z.EXT` for `DIR/NAME.EXT`.
std::string rolled_file_name(const std::string& path, Time period);

class RolledFiles {
 public:
  RolledFiles(std::string path, Duration period, SinkFiles files);

  /// As the calls of a `Sink`. `header` is empty, or ends in a line end.
  void check(const SinkStart& start, std::optional<SavedRolledFiles> saved, std::string header);
  void open();
  [[nodiscard]] SavedRolledFiles save() const;
  void close();

  // The steps of a commit. `period` and `until` are starts of periods, or `until` is infinite.
  void add_rows(Time period, std::string_view rows);
  void complete(Time until);
  void end_commit();

  /// Gives the complete files their final names. What `save` last gave is durable.
  void rename_complete_files();

 private:
  struct PeriodFile {
    /// Nothing before its first rows.
    std::optional<OutputMark> mark;
    /// Only a few files have one at a time.
    std::unique_ptr<RegularFileTarget> target;
    std::string unwritten;
    bool is_unsynced = false;
  };

  [[nodiscard]] std::string open_name(Time period) const;
  [[nodiscard]] std::string lock_name() const;
  [[nodiscard]] std::vector<std::string> list_rolled_files() const;
  void lock();
  void write_all();
  RegularFileTarget& target_of(Time period, PeriodFile& file);
  void sync(PeriodFile& file);

  std::string path_;
  std::string folder_;
  Duration period_;
  FileSystem& files_;
  bool make_directory_;
  /// Its `resume` is dropped once the commit that may be a repeat has been made.
  SinkStart start_;
  std::string header_;
  std::unique_ptr<File> lock_;

  std::map<Time, PeriodFile> unfinished_;
  Time complete_until_ = minus_infinity;
  /// Those with a target, in the order in which they got it.
  std::vector<Time> held_;
  /// Those with unwritten rows.
  std::vector<Time> waiting_;
  std::size_t unwritten_bytes_ = 0;
};

}  // namespace weir::detail

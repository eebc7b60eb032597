// A commit is a write at a known offset, so repeating it after a crash changes only what the crash left wrong.
// The file is locked against other runs, and each commit makes sure that nobody else has removed or cut it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "files/output/output_target.hpp"

namespace weir::detail {

class RegularFileTarget final : public OutputTarget {
 public:
  RegularFileTarget(std::string path, FileSystem& files, bool make_directory);

  void check(const SinkStart& start, std::optional<OutputMark> resumed) override;
  void refuse_if_it_holds_rows(const std::string& header) const override;
  void open(const std::string& header) override;
  void commit(Pending& rows) override;
  [[nodiscard]] OutputMark mark() const override;
  void close() override;

  /// The mark of a file that nothing has been written to.
  static OutputMark empty_mark();

  // The steps of a commit.
  void expect_untouched() const;
  void write(std::string_view bytes);
  void make_durable();

 private:
  [[noreturn]] void refuse(const std::string& why) const;
  void open_and_lock(OpenMode mode);
  void check_contents(const SinkStart& start, const OutputMark& committed);

  std::string path_;
  FileSystem& files_;
  bool make_directory_;
  bool durable_ = false;
  bool resuming_ = false;
  std::unique_ptr<File> file_;
  std::uint64_t size_ = 0;
  /// Of a resumed file. It is beyond `size_` until the commit that a crash interrupted has been repeated.
  std::uint64_t size_at_start_ = 0;
  std::string tail_;
};

/// Throws unless the file `path` could be made, and its folder first if `make_directory`.
void check_folder_of(const std::string& path, FileSystem& files, bool make_directory);

/// For a file that holds rows, where a run from a savepoint would otherwise replace it.
[[noreturn]] void refuse_rows_before_savepoint(const std::string& path);

}  // namespace weir::detail

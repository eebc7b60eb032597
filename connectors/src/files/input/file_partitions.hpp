// The kinds of partition that a file input has. `input` outlives each. `saved` is null on a fresh start.
#pragma once

#include <memory>
#include <utility>

#include "files/input/file_input.hpp"
#include "weir/detail/source.hpp"

namespace weir::detail::decoding {

class FilePartition : public Partition {
 public:
  FilePartition(const FileInput& input, NamedFile file) : input_(input), file_(std::move(file)) {}

  [[nodiscard]] std::uint32_t number() const final { return file_.number; }
  [[nodiscard]] std::string name() const final { return file_.name(); }

 protected:
  [[nodiscard]] const FileInput& input() const { return input_; }
  [[nodiscard]] const NamedFile& file() const { return file_; }

 private:
  const FileInput& input_;
  NamedFile file_;
};

/// A regular file, read to its end. Unless it is `one_of_few`, it holds no descriptor between reads.
std::unique_ptr<Partition> open_finite_file(const FileInput& input, NamedFile file, const PartitionPosition* saved,
                                            bool one_of_few);

/// Standard input, a pipe or a device.
std::unique_ptr<Partition> open_pipe(const FileInput& input, NamedFile file, const PartitionPosition* saved);

}  // namespace weir::detail::decoding

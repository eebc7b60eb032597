// What the start of a file shows of the generation in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "files/follow/followed_position.hpp"
#include "files/follow/growing_file.hpp"
#include "files/input/file_input.hpp"

namespace weir::detail::decoding {

/// A plain value.
struct FileSample {
  [[nodiscard]] GenerationMark mark() const { return {state.id, signature}; }
  [[nodiscard]] bool has_records() const { return !signature.hashes.empty(); }

  std::string path;
  FileState state;
  /// Any later change to the file is sure to show in `state`.
  bool is_settled = false;
  Signature signature;
  /// Its one record has no line end.
  bool is_unfinished = false;
  bool is_converted = false;
  /// Of a gzip file, going by its last four bytes.
  std::optional<std::uint32_t> low_bits_of_text_size;
  Landmark last_read;
  std::string header;
  /// Why no header fits, and whether more text could change that.
  std::string problem;
  bool is_hopeless = false;
  /// Why it cannot be read at all.
  std::string failure;
};

/// Nothing if there is no regular file at `path`. A file with no header of its own is tried under `inherited_header`.
std::optional<FileSample> sample_file(const FileInput& input, const Format& format, const std::string& path,
                                      const std::string& inherited_header);

}  // namespace weir::detail::decoding

// A regular file as it was when the job started, so that the input is finite even if something appends to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "files/input/byte_stream.hpp"
#include "files/input/input_file.hpp"

namespace weir::detail::decoding {

class FiniteFile {
 public:
  explicit FiniteFile(std::string path);

  /// Between these two it holds a descriptor. Otherwise it opens the file for each read.
  void hold_open();
  void close() { kept_.reset(); }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Fills `into`, which lies within `size`. Any number of threads may call it, while no descriptor comes or goes.
  void read_at(std::uint64_t offset, std::span<char> into) const;

  /// Reads from the start. There is one stream at a time, and the file outlives it.
  std::unique_ptr<ByteStream> open_stream();
  /// How far the last stream has read. Any thread may ask.
  [[nodiscard]] std::uint64_t stream_offset() const { return stream_offset_.load(std::memory_order_relaxed); }

  [[noreturn]] void fail_as_changed() const;

 private:
  class Stream;

  [[nodiscard]] InputFile open() const;

  std::string path_;
  std::uint64_t inode_ = 0;
  std::uint64_t size_ = 0;
  std::optional<InputFile> kept_;
  std::atomic<std::uint64_t> stream_offset_ = 0;
};

}  // namespace weir::detail::decoding

// Bytes from a file or a pipe, and the layers that turn them into UTF-8 text.
// A stream is used by one thread at a time, never waits, and throws `weir::Error` with its input's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weir/poll.hpp"

namespace weir::detail::decoding {

struct Fetched {
  std::size_t bytes = 0;
  /// `Poll::records` exactly when there are bytes.
  Poll poll = Poll::records;
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// `into` is not empty.
  virtual Fetched read(std::span<char> into) = 0;
  /// Moves to an offset from the start, if the stream can.
  virtual bool seek(std::uint64_t /*offset*/) { return false; }
};

/// Lets a reader look ahead and put bytes back.
class Lookahead final : public ByteStream {
 public:
  explicit Lookahead(std::unique_ptr<ByteStream> inner) : inner_(std::move(inner)) {}

  Fetched read(std::span<char> into) override;
  bool seek(std::uint64_t offset) override;

  /// Reads until `held` has `count` bytes, or says why it has fewer.
  Poll fill(std::size_t count);
  [[nodiscard]] std::string_view held() const { return std::string_view(held_).substr(start_); }
  void drop(std::size_t count) { start_ += count; }
  /// `bytes` are the last that were read.
  void unread(std::string_view bytes);

 private:
  std::unique_ptr<ByteStream> inner_;
  std::string held_;
  std::size_t start_ = 0;
};

/// A pipe or a device, or `-` for standard input. From the first `read` on, a thread of its own reads ahead and calls
/// `wake` when there is news.
std::unique_ptr<ByteStream> make_pipe_stream(std::string path, std::function<void()> wake);

std::unique_ptr<ByteStream> make_gzip_stream(std::string name, Lookahead input);
std::unique_ptr<ByteStream> make_zstd_stream(std::string name, Lookahead input);
/// An Avro container file, as the lines that avro_lines.hpp describes.
std::unique_ptr<ByteStream> make_avro_stream(std::string name, Lookahead input);
std::unique_ptr<ByteStream> make_utf16_stream(std::string name, Lookahead input, bool big_endian);

}  // namespace weir::detail::decoding

// Threads that decompress one input's files ahead of the workers. They are few, and each holds under a megabyte,
// however many files there are: a file that finds none free is decompressed by the worker that takes from it.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>

#include "files/input/byte_stream.hpp"

namespace weir::detail::decoding {

/// Thread-safe. It outlives the streams that it has started.
class ReadAhead {
 public:
  static constexpr std::size_t most_threads = 8;

  /// The threads may use the cores that the calling thread may, even if a pinned worker starts them.
  ReadAhead();

  /// If a thread is free, gives it `text`, which is finite and never runs dry, and puts in its place a stream of what
  /// the thread has read. That stream answers `Poll::waiting` when it is ahead of the thread, which then calls `wake`.
  bool try_to_start(Lookahead& text, const std::function<void()>& wake);

 private:
  class Stream;

  std::optional<cpu_set_t> cores_;
  std::atomic<std::size_t> threads_ = 0;
};

}  // namespace weir::detail::decoding

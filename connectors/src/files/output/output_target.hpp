// Where a file sink's bytes go. Called by one thread at a time, in the order of `Sink`'s own calls.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "weir/detail/sink.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {

/// How far a regular file is committed. Both are 0 for a stream.
struct OutputMark {
  std::uint64_t size = 0;
  /// Of the last bytes before `size`.
  std::uint64_t tail_checksum = 0;
};

class OutputTarget {
 public:
  virtual ~OutputTarget() = default;
  /// `resumed` is absent on a fresh start. Changes nothing.
  virtual void check(const SinkStart& start, std::optional<OutputMark> resumed) = 0;
  /// After `check`, for a run from a savepoint.
  virtual void refuse_if_it_holds_rows(const std::string& /*header*/) const {}
  /// `header` is empty, or ends in a line end.
  virtual void open(const std::string& header) = 0;
  virtual void commit(Pending& rows) = 0;
  [[nodiscard]] virtual OutputMark mark() const { return {}; }
  virtual void close() {}
};

/// A device or a pipe, or a name that `inherited_descriptor` knows. `name` is for messages.
std::unique_ptr<OutputTarget> make_stream_target(std::string address, std::string name);

/// The descriptor that `-`, `/dev/stdout`, `/dev/fd/3` and their like stand for.
std::optional<int> inherited_descriptor(const std::string& address);

}  // namespace weir::detail

// The forms that checkpoints and topics keep. Each starts with a version, and later releases must go on reading it.
// Numbers are written seven bits a byte, and text as its length and its bytes. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kafka/message.hpp"
#include "weir/detail/bytes.hpp"
#include "weir/detail/port.hpp"
#include "weir/message.hpp"

namespace weir::detail::kafka {

/// Of one partition of an input: 2, cluster, topic, `next`, and `end` + 1 or 0.
struct Position {
  std::string cluster;
  std::string topic;
  std::int64_t next = 0;
  /// With `until=end`, the offset to stop before.
  std::optional<std::int64_t> end;
  /// It was read from version 1, which has the same fields, but whose writer did not sign its group's offsets.
  bool group_is_unsigned = false;

  [[nodiscard]] std::string write() const;
  static Position read(std::string_view bytes);
};

/// Of an output: 1, cluster, topic, and then a partition and its offset for each of `floors`.
struct WriterState {
  std::string cluster;
  std::string topic;
  /// Every message of a later commit is at or after these. A partition that is not here has 0.
  Offsets floors;

  [[nodiscard]] std::string write() const;
  static WriterState read(std::string_view bytes);
};

/// A row that waits for its commit: 1 and the value, or 2, the key and the value. One that the job's own encoder has
/// made more of is 3; a number whose two bits say that a key and a value follow; those; the timestamp in milliseconds
/// or 0; and the count of its headers, with each one's name and value.
void append_pending_message(const weir::Message& message, ByteWriter& out);
Message take_pending_message(ByteReader& in);

/// A message's header: `1:WRITER:COMMIT:INDEX`, in hexadecimal digits.
struct CommitHeader {
  /// Tells this output of this life of the job from every other writer.
  std::uint64_t writer = 0;
  std::uint64_t commit = 0;
  /// The message's place in its commit.
  std::uint64_t index = 0;

  static std::uint64_t writer_of(const std::string& run_id, const Port& port);
  /// Replaces `out`.
  void write(std::string& out) const;
  /// Nothing if `text` is not a mark.
  static std::optional<CommitHeader> read(std::string_view text);
};

/// The header of a transaction's first message: `1:ID:PROCESS`, in hexadecimal digits.
struct OwnerHeader {
  /// The hash of the transactional id.
  std::uint64_t id = 0;
  /// Random, for each start of the job.
  std::uint64_t process = 0;

  static OwnerHeader for_new_process(const std::string& transactional_id);
  [[nodiscard]] std::string write() const;
  /// Whether `text` is the header of another process with the same id.
  [[nodiscard]] bool has_rival_in(std::string_view text) const;
};

}  // namespace weir::detail::kafka

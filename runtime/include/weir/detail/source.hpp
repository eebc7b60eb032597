// How the runtime reads an input. Reading is split so that one partition can be parsed by all workers:
// `Partition::take` is short and serial, and `Chunk::decode` runs in parallel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/detail/port.hpp"
#include "weir/poll.hpp"
#include "weir/time.hpp"

namespace weir::detail {

/// A vector of the input's record type, `Schema::stride` bytes apart.
class RecordBuffer {
 public:
  virtual ~RecordBuffer() = default;
  /// Makes room for at least `count` records, keeping those there, and returns the first. Records are reused:
  /// a decoder sets every field of the schema.
  virtual std::byte* reserve(std::size_t count) = 0;
};

struct RejectedRecord {
  /// `a.csv:17`, or `topic[3]@120`.
  std::string where;
  /// The field, the text found and what was expected.
  std::string reason;
  /// The record as it was read; cut short only if it is over the size limit.
  std::string text;
  /// How many of its chunk's good records come before it.
  std::size_t good_before = 0;
};

/// Arrives with `count` 0 and the vectors empty.
struct Decoded {
  RecordBuffer& records;
  /// How many good records are at the start of `records`.
  std::size_t count = 0;
  std::vector<RejectedRecord> bad;
  /// Empty, or for each good record the time that the transport stamped on it, for `max_future`.
  std::vector<Time> sent_at;
  /// How many more were read, and are of no use to the job.
  std::size_t skipped = 0;
};

/// Whole records in a row from one partition, not yet parsed. Each worker owns one for each input and reuses it.
class Chunk {
 public:
  virtual ~Chunk() = default;
  /// Follows its `take` at once, and may do the reading that `take` left. Runs beside `take` on the same partition and
  /// beside other chunks' `decode`. Throws only for a fault of the whole input.
  virtual void decode(Decoded& out) = 0;
  /// These three describe the good record `index` of the last `decode`. They are called seldom, in no fixed order.
  [[nodiscard]] virtual std::string where(std::size_t index) = 0;
  [[nodiscard]] virtual std::string text(std::size_t index) = 0;
  /// Every field of the original row, as one JSON object on one line.
  [[nodiscard]] virtual std::string original_json(std::size_t index) = 0;
};

struct Taken {
  Poll poll = Poll::waiting;
  /// With `Poll::records`: the most that the chunk holds, for `rate`. It may turn out to hold fewer, or none.
  std::size_t records = 0;
  /// Raises the partition's watermark once this chunk, if any, has been read.
  std::optional<Time> watermark{};
};

/// Called by one thread at a time, though not always the same one. The `Source` outlives it.
class Partition {
 public:
  virtual ~Partition() = default;
  /// Its place in replay order, and what `--shard` selects by. Below 2^22.
  [[nodiscard]] virtual std::uint32_t number() const = 0;
  /// For messages and metrics: a file's name, or `topic[3]`.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Never waits. Moves from 1 to `max_records` records into `chunk`, or says why not. After `caught_up` or
  /// `waiting` it is called again on `SourceStart::wake`, and in any case within about 50 ms. Hundreds of quiet
  /// partitions of a live source are each asked less often.
  virtual Taken take(Chunk& chunk, std::size_t max_records) = 0;
  /// Where a restart goes on: just past all that was taken. Every chunk has been decoded by then.
  [[nodiscard]] virtual std::string position() = 0;

  struct Extent {
    std::uint64_t read = 0;
    /// 0 when unknown.
    std::uint64_t total = 0;
  };
  /// In the source's own unit (bytes, offsets), for the progress bar and lag. Called after each `take`: keep it cheap.
  [[nodiscard]] virtual Extent extent() const { return {}; }
};

struct PartitionPosition {
  std::uint32_t number = 0;
  std::string name;
  std::string position;
  /// It had returned `Poll::ended`, and will not be read again.
  bool ended = false;
};

struct SourceStart {
  Port port;
  /// Empty on a fresh start.
  std::vector<PartitionPosition> saved;
  /// Tells the workers that there is something to take. Cheap; any thread may call it until the source is destroyed.
  std::function<void()> wake;
};

struct SourceTraits {
  /// Regular files that end. Without a delay they are read as in a recount.
  bool finite_files = false;
  /// It never ends, so it cannot be recounted.
  bool endless = false;
  /// Kafka or a followed file: bad records are skipped by default, and `max_future` is 1m.
  bool live = false;
};

class Source {
 public:
  using Partitions = std::vector<std::unique_ptr<Partition>>;

  virtual ~Source() = default;
  [[nodiscard]] virtual SourceTraits traits() const = 0;
  /// Called once, and may wait. Returns this shard's partitions, each at its saved position and under its saved
  /// number. Changes nothing outside the process. Throws if the input is not the one that was being read.
  virtual Partitions open(const SourceStart& start) = 0;
  /// Called after `open`, once for each worker.
  virtual std::unique_ptr<Chunk> make_chunk() = 0;
  /// Partitions that have appeared since the last call. Called on endless sources up to four times a second, by one
  /// worker at a time and beside `take`. Never waits.
  virtual Partitions discover() { return {}; }
  /// These positions are durable. Called off the workers, beside `take`.
  virtual void checkpointed(const std::vector<PartitionPosition>& /*partitions*/) {}
};

}  // namespace weir::detail

// Decodes the chunks of a lookup table's source, on several threads if there are many, and applies them to a snapshot.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "lookup/snapshots.hpp"

namespace weir::detail {

/// For one thread at a time. All that it is given outlives it.
class TableReader {
 public:
  struct Setup {
    const LookupSpec& spec;
    TableMemory& memory;
    /// Null unless the records are messages.
    MessageKeys* keys;
    /// Called from any thread for a bad row, and may throw.
    std::function<void(const RejectedRecord&)> reject;
    Crew crew;
  };

  TableReader(Setup setup, Source& source) : setup_(std::move(setup)), source_(source) {}

  /// Reads the partitions to their ends, one after the other, so that the last row read is the same on every run.
  /// It parks `waker` while the source has nothing, so the source should wake that.
  Snapshot read_all(const Source::Partitions& partitions, TaskLoop& waker);

  /// Stages one chunk of a partition that never ends, if it has one.
  Poll read_some(Partition& partition);
  [[nodiscard]] std::size_t staged_rows() const { return staged_rows_; }
  /// `base` with all that is staged.
  Snapshot apply_to(const LookupSnapshot& base);

 private:
  /// What one thread decodes with.
  struct Decoder {
    std::unique_ptr<Chunk> chunk;
    std::unique_ptr<RecordBuffer> records;
  };

  /// Stages chunks until there are `most_rows` or more, or none are left.
  void stage_until(std::size_t most_rows, std::size_t threads, TaskLoop& waker);
  std::optional<std::uint64_t> take_next(Chunk& chunk, std::size_t most_rows, TaskLoop& waker);
  void stage(std::size_t thread, std::uint64_t ticket);
  void prepare(std::size_t threads);

  Setup setup_;
  Source& source_;
  /// One of each for each thread.
  std::vector<Decoder> decoders_;
  std::deque<StagedChanges> staged_;

  /// Guards the rest, and the partitions.
  std::mutex mutex_;
  std::span<const std::unique_ptr<Partition>> unread_;
  std::uint64_t next_ticket_ = 1;
  std::size_t staged_rows_ = 0;
  /// That of the earliest chunk which has failed.
  std::exception_ptr failure_;
  std::uint64_t failed_ticket_ = UINT64_MAX;
};

}  // namespace weir::detail

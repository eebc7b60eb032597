// Holds an output's encoded rows in memory, between the workers that make them and the one thread that takes them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "commits/block_pool.hpp"
#include "weir/detail/sink.hpp"
#include "weir/internal/metric.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// The parts are in order, and each holds whole encoded batches.
struct EncodedRows {
  std::span<const std::string_view> parts;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// Each lane encodes straight into blocks of its own, under a lock that it shares only with the reader. Lanes write
/// to shared memory once a block and once a turn, never for a batch.
///
/// Rows are kept by epoch, the id of the checkpoint that will cover them, so an output needs no alignment: at most two
/// epochs are open at once. Without checkpoints there is one.
class RowBuffers {
 public:
  /// Lanes are held up while an epoch has `byte_limit` in filled blocks. Those being filled add a quarter at most.
  RowBuffers(std::size_t lanes, std::size_t byte_limit, bool checkpointed);

  /// `reader` takes the rows, and `writers` are woken when it has made room. Call before any rows are written.
  void connect(TaskLoop& reader, std::span<TaskLoop* const> writers);

  /// These two are for the lane's own thread. A lane's rows always keep their order. Those that it writes in a turn
  /// also follow those of every turn that had ended when it began, in whatever lane.
  void begin_turn(std::size_t lane) { lanes_[lane].needs_turn = true; }
  void write(std::size_t lane, std::uint64_t epoch, const Sink& sink, const Rows& rows);

  /// These three are for any thread.
  [[nodiscard]] bool full(std::uint64_t epoch) const { return filled_bytes(epoch) >= byte_limit_; }
  [[nodiscard]] bool half_full(std::uint64_t epoch) const { return 2 * filled_bytes(epoch) >= byte_limit_; }
  /// Of all epochs.
  [[nodiscard]] std::uint64_t held_bytes() const;

  /// By the reader. Lends the epoch's rows to `use`, if there are any, and then reuses their memory.
  void take(std::uint64_t epoch, const std::function<void(const EncodedRows&)>& use);

 private:
  /// Batches that were written to one block in one turn.
  struct Run {
    std::uint64_t turn = 0;
    const RowBlock* block = nullptr;
    std::size_t begin = 0;
    std::size_t end = 0;
    /// Among the runs taken together.
    std::size_t position = 0;
  };

  struct Buffer {
    std::vector<std::unique_ptr<RowBlock>> blocks;
    std::vector<Run> runs;
    std::uint64_t rows = 0;
    std::uint64_t filled_bytes = 0;
    bool last_block_has_room = false;
  };

  struct alignas(64) Lane {
    std::mutex mutex;
    /// By epoch, and then by side.
    std::array<std::array<Buffer, 2>, 2> buffers;
    std::uint64_t turn = 0;
    bool needs_turn = false;
    Count written_bytes;
  };

  struct alignas(64) Epoch {
    std::atomic<std::uint64_t> filled_bytes = 0;
    /// Lanes write to this side while the reader empties the other, one lane after another. So a row is never taken
    /// before one that was written earlier in a lane that the reader had passed.
    std::atomic<std::size_t> side = 0;
  };

  [[nodiscard]] std::size_t slot(std::uint64_t epoch) const { return checkpointed_ ? epoch % 2 : 0; }
  [[nodiscard]] std::uint64_t filled_bytes(std::uint64_t epoch) const { return epochs_[slot(epoch)].filled_bytes; }
  /// Under the lane's lock. Returns whether the reader has something new to do.
  bool append(std::size_t lane, std::uint64_t epoch, const Sink& sink, const Rows& rows);
  void gather(std::uint64_t epoch);
  void put_parts_in_order();

  std::size_t byte_limit_;
  std::size_t block_bytes_;
  bool checkpointed_;
  TaskLoop* reader_ = nullptr;
  std::vector<TaskLoop*> writers_;
  std::vector<Lane> lanes_;
  std::array<Epoch, 2> epochs_;
  BlockPool pool_;
  alignas(64) std::atomic<std::uint64_t> turns_ = 0;

  /// The reader's.
  alignas(64) Buffer taken_;
  std::vector<std::string_view> parts_;
  Count taken_bytes_;
};

}  // namespace weir::detail

// Keeps the blocks whose rows have been written, so that workers fill them again rather than allocate.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace weir::detail {

/// Holds whole encoded batches, all from one lane.
struct alignas(64) RowBlock {
  std::string bytes;
  std::size_t lane = 0;
};

/// Thread-safe, and free of locks. A block goes back to the lane that filled it, but any lane may borrow it, so the
/// memory follows the rate of rows and not the number of workers.
class BlockPool {
 public:
  /// It keeps blocks of at most `most_bytes` in all.
  BlockPool(std::size_t lanes, std::size_t block_bytes, std::size_t most_bytes);
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  /// An empty one.
  std::unique_ptr<RowBlock> take(std::size_t lane);
  /// By one thread at a time.
  void give_back(std::unique_ptr<RowBlock> block);

 private:
  /// The lane's own slots come first.
  std::atomic<RowBlock*>& slot(std::size_t lane, std::size_t index);

  std::size_t block_capacity_;
  std::size_t most_bytes_;
  std::size_t slots_a_lane_;
  /// Each owns its block, or is null.
  std::vector<std::atomic<RowBlock*>> slots_;
  alignas(64) std::atomic<std::size_t> kept_bytes_ = 0;
};

}  // namespace weir::detail

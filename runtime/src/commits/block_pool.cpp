#include "commits/block_pool.hpp"

#include <algorithm>

namespace weir::detail {

BlockPool::BlockPool(std::size_t lanes, std::size_t block_bytes, std::size_t most_bytes)
    : block_capacity_(block_bytes + block_bytes / 4),  // The last batch may be larger than the one before it.
      most_bytes_(most_bytes),
      slots_a_lane_(std::clamp<std::size_t>(most_bytes / block_bytes / lanes, 8, 256)),
      slots_(lanes * slots_a_lane_) {}

BlockPool::~BlockPool() {
  for (std::atomic<RowBlock*>& kept : slots_) delete kept.load();
}

std::atomic<RowBlock*>& BlockPool::slot(std::size_t lane, std::size_t index) {
  return slots_[(lane * slots_a_lane_ + index) % slots_.size()];
}

std::unique_ptr<RowBlock> BlockPool::take(std::size_t lane) {
  std::unique_ptr<RowBlock> block;
  for (std::size_t index = 0; !block && index < slots_.size(); ++index) {
    std::atomic<RowBlock*>& kept = slot(lane, index);
    if (kept.load(std::memory_order_relaxed) != nullptr) block.reset(kept.exchange(nullptr));
  }
  if (block) {
    kept_bytes_ -= block->bytes.capacity();
  } else {
    block = std::make_unique<RowBlock>();
    block->bytes.reserve(block_capacity_);
  }
  block->lane = lane;
  return block;
}

void BlockPool::give_back(std::unique_ptr<RowBlock> block) {
  if (kept_bytes_ + block->bytes.capacity() > most_bytes_) return;
  block->bytes.clear();
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    std::atomic<RowBlock*>& kept = slot(block->lane, index);
    if (kept.load(std::memory_order_relaxed) != nullptr) continue;
    kept_bytes_ += block->bytes.capacity();
    kept = block.release();
    return;
  }
}

}  // namespace weir::detail

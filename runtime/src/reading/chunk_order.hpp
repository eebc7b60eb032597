// Lets the chunks of one partition, which are decoded side by side, enter the stream in the order they were taken.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace weir::detail {

/// Guarded by the scheduler's lock, but for `is_turn_of`.
class ChunkOrder {
 public:
  /// Returns the ticket of the chunk that `lane` has just taken.
  std::uint64_t add(std::size_t lane) {
    lanes_.push_back(lane);
    return turn_.load() + lanes_.size() - 1;
  }

  [[nodiscard]] bool is_turn_of(std::uint64_t ticket) const { return turn_.load() == ticket; }
  [[nodiscard]] bool any_in_flight() const { return !lanes_.empty(); }

  /// Returns the lane whose turn it now is.
  std::optional<std::size_t> finish_turn() {
    lanes_.erase(lanes_.begin());
    ++turn_;
    return lanes_.empty() ? std::nullopt : std::optional(lanes_.front());
  }

 private:
  std::atomic<std::uint64_t> turn_ = 0;
  /// Those that hold a chunk, in the order of their tickets.
  std::vector<std::size_t> lanes_;
};

}  // namespace weir::detail

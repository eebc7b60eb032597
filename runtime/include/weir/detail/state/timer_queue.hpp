// Timers in buckets, with no width to tune: a radix heap of six bits a level. Not thread-safe.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <vector>

#include "weir/detail/stamp.hpp"

namespace weir::detail {

class TimerQueue {
 public:
  struct Timer {
    Time due;
    std::uint32_t entry;
  };

  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;
  TimerQueue& operator=(const TimerQueue&) = delete;

  void add(Time due, std::uint32_t entry) {
    ++size_;
    file({due, entry});
  }

  /// Appends the timers due by `until`, in no particular order. `until` never falls from one call to the next.
  void collect(Time until, std::vector<Timer>& due);
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(Timer); }

 private:
  static constexpr unsigned digit_bits = 6;
  static constexpr std::size_t digits = 64;
  static constexpr std::size_t levels = 11;

  /// A bucket is a list of these, so that one which holds most of the timers never has to be moved to grow.
  struct Block {
    std::array<Timer, 127> timers;
    Block* next = nullptr;
  };
  /// Only its first block has room, from `free` to `end`.
  struct Bucket {
    Timer* free = nullptr;
    Timer* end = nullptr;
    Block* first = nullptr;
  };

  static std::uint64_t ordinal(Time time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ (std::uint64_t{1} << 63);
  }
  static unsigned level_of(std::uint64_t difference) {
    return (static_cast<unsigned>(std::bit_width(difference)) - 1) / digit_bits;
  }

  /// A timer waits at the level of the highest digit in which it differs from `now_`.
  [[gnu::always_inline]] void file(Timer timer) {
    const std::uint64_t due = ordinal(timer.due);
    if (due <= now_) {
      overdue_.push_back(timer);
      return;
    }
    const unsigned level = level_of(due ^ now_);
    const std::size_t digit = (due >> (level * digit_bits)) % digits;
    Bucket& bucket = buckets_[level * digits + digit];
    if (bucket.free == bucket.end) [[unlikely]] {
      add_block(bucket);
      occupied_[level] |= std::uint64_t{1} << digit;
    }
    *bucket.free++ = timer;
  }

  void add_block(Bucket& bucket);
  /// Hands each of the chosen buckets' blocks to `consume`, and frees it.
  template <class Consume>
  void empty_buckets(unsigned level, std::uint64_t which, Consume consume);

  std::uint64_t now_ = 0;
  std::size_t size_ = 0;
  std::array<std::uint64_t, levels> occupied_{};
  std::array<Bucket, levels * digits> buckets_{};
  std::deque<Block> blocks_;
  Block* free_blocks_ = nullptr;
  std::vector<Timer> overdue_;
};

}  // namespace weir::detail

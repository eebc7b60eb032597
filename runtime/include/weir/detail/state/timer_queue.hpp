// Timers in buckets, with no width to tune: a radix heap of six bits a level. Not thread-safe.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "weir/detail/stamp.hpp"
#include "weir/detail/state/state_array.hpp"

namespace weir::detail {

class TimerQueue {
 public:
  struct Timer {
    Time due;
    std::uint32_t entry;
  };

  explicit TimerQueue(StateMemory& memory) : due_(memory) {}
  ~TimerQueue() { clear(); }

  void add(Time due, std::uint32_t entry) {
    ++size_;
    file({due, entry});
  }

  /// Takes one of the timers due by `until`, in no particular order; null if there is none. It is valid until the
  /// next call of any function. `until` never falls from one call to the next.
  const Timer* next_due(Time until) {
    if (next_ == due_.size() && !collect(until)) return nullptr;
    --size_;
    return &due_[next_++];
  }
  /// Some of those that `next_due` will give, in that order.
  [[nodiscard]] std::span<const Timer> still_due() const { return {due_.begin() + next_, due_.end()}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  void clear();

 private:
  static constexpr unsigned digit_bits = 6;
  static constexpr std::size_t digits = 64;
  static constexpr std::size_t levels = 11;

  /// A bucket is a list of these, so that one which holds most of the timers never has to be moved to grow.
  struct Block {
    std::array<Timer, 63> timers;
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
      due_.emplace_back(timer);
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

  /// Returns whether any timer is due.
  bool collect(Time until);
  void add_block(Bucket& bucket);
  /// Hands each of the chosen buckets' blocks to `consume`, and frees it.
  template <class Consume>
  void empty_buckets(unsigned level, std::uint64_t which, Consume consume);

  std::uint64_t now_ = 0;
  std::size_t size_ = 0;
  std::array<std::uint64_t, levels> occupied_{};
  std::array<Bucket, levels * digits> buckets_{};
  /// Timers that are due by `now_`, of which those before `next_` have been taken.
  StateArray<Timer> due_;
  std::size_t next_ = 0;
};

}  // namespace weir::detail

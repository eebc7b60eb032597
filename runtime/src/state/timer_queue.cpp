#include "weir/detail/state/timer_queue.hpp"

#include <span>
#include <utility>

namespace weir::detail {

void TimerQueue::add_block(Bucket& bucket) {
  auto* const block = ::new (due_.memory().allocate(sizeof(Block))) Block;
  block->next = bucket.first;
  bucket = {block->timers.data(), block->timers.data() + block->timers.size(), block};
}

template <class Consume>
void TimerQueue::empty_buckets(unsigned level, std::uint64_t which, Consume consume) {
  for (std::uint64_t left = occupied_[level] & which; left != 0; left &= left - 1) {
    const Bucket bucket =
        std::exchange(buckets_[level * digits + static_cast<std::size_t>(std::countr_zero(left))], {});
    for (Block* block = bucket.first; block != nullptr;) {
      for (std::size_t line = 0; block->next != nullptr && line < sizeof(Block); line += 64) {
        prefetch(reinterpret_cast<const char*>(block->next) + line);
      }
      consume(block == bucket.first ? std::span<const Timer>(block->timers.data(), bucket.free)
                                    : std::span<const Timer>(block->timers));
      StateMemory::free(std::exchange(block, block->next), sizeof(Block));
    }
  }
  occupied_[level] &= ~which;
}

void TimerQueue::clear() {
  for (unsigned level = 0; level < levels; ++level) empty_buckets(level, ~std::uint64_t{0}, [](auto /*timers*/) {});
  due_.release();
  size_ = next_ = 0;
}

bool TimerQueue::collect(Time until) {
  // Room for an ordinary run of timers is kept, and that for a burst is not.
  due_.size() > 65'536 ? due_.release() : due_.clear();
  next_ = 0;
  if (const std::uint64_t target = ordinal(until); target > now_) {
    // All that is below the highest digit to change is due, and so are the buckets which that digit passes.
    const unsigned top = level_of(target ^ now_);
    const std::size_t digit = (target >> (top * digit_bits)) % digits;
    const auto take = [&](std::span<const Timer> timers) { due_.append(timers); };
    for (unsigned level = 0; level < top; ++level) empty_buckets(level, ~std::uint64_t{0}, take);
    empty_buckets(top, (std::uint64_t{1} << digit) - 1, take);

    // The bucket that it lands in is spread over the levels below.
    now_ = target;
    empty_buckets(top, std::uint64_t{1} << digit, [&](std::span<const Timer> timers) {
      for (const Timer& timer : timers) file(timer);
    });
  }
  return !due_.empty();
}

}  // namespace weir::detail

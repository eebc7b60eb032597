// The memory of one lane's share of one operator. It counts every byte where that is allocated. Not thread-safe.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace weir::detail {

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Or GCC finds that a function which only prefetches has no effect, and drops its calls.
}
inline void prefetch(std::uintptr_t address) { prefetch(std::bit_cast<const void*>(address)); }

/// Small blocks come from slabs of one size each, which go back to the system as they empty. So state that turns over
/// costs no call to malloc, and the count includes the gaps between blocks. It must outlive its blocks.
class StateMemory {
 public:
  /// Is told the total whenever that has moved by some kilobytes, before the memory is touched. It may throw to
  /// refuse a rise, but never for a fall.
  using Report = std::function<void(std::size_t bytes)>;

  explicit StateMemory(Report report = {});
  ~StateMemory();

  /// Aligned to the largest power of two that divides `bytes`, from 16 up to a cache line.
  void* allocate(std::size_t bytes);
  static void free(void* block, std::size_t bytes) noexcept;

  /// For memory that was allocated elsewhere.
  void add(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > reported_ + report_step) report();
  }
  void remove(std::size_t bytes) noexcept {
    bytes_ -= bytes;
    if (bytes_ + report_step < reported_) report();
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  class Slabs;
  static constexpr std::size_t report_step = 32 << 10;

  void report();

  Report report_;
  std::size_t bytes_ = 0;
  std::size_t reported_ = 0;
  std::unique_ptr<Slabs> slabs_;
};

/// For the standard containers.
template <class T>
struct StateAllocator {
  using value_type = T;

  explicit StateAllocator(StateMemory& source) : memory(&source) {}
  template <class Other>
  StateAllocator(const StateAllocator<Other>& other) : memory(other.memory) {}

  T* allocate(std::size_t count) { return static_cast<T*>(memory->allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { StateMemory::free(block, count * sizeof(T)); }
  friend bool operator==(const StateAllocator&, const StateAllocator&) = default;

  StateMemory* memory;
};

}  // namespace weir::detail

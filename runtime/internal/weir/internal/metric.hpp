// A number that one thread at a time writes, and any thread may read.
#pragma once

#include <atomic>
#include <cstdint>

namespace weir::detail {

/// With one writer an update needs no locked instruction.
template <class T>
class Metric {
 public:
  explicit Metric(T initial = {}) : value_(initial) {}

  [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }
  void add(T amount) { set(get() + amount); }
  void raise(T value) {
    if (get() < value) set(value);
  }

 private:
  std::atomic<T> value_;
};

using Count = Metric<std::uint64_t>;

}  // namespace weir::detail

// Memory for state tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "weir/detail/codec.hpp"

namespace weir::detail {

/// Aligned to a cache line. Large blocks are mapped on huge pages, without which a table that outgrows the cache
/// also misses the TLB on every record.
void* allocate_table(std::size_t bytes);
void free_table(void* block, std::size_t bytes) noexcept;

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Or GCC finds that a function which only prefetches has no effect, and drops its calls.
}
inline void prefetch(std::uintptr_t address) { prefetch(std::bit_cast<const void*>(address)); }

template <class T>
struct TableAllocator {
  using value_type = T;

  TableAllocator() = default;
  template <class Other>
  TableAllocator(const TableAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_table(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { free_table(block, count * sizeof(T)); }
  friend bool operator==(TableAllocator /*left*/, TableAllocator /*right*/) { return true; }
};

template <class T>
using TableVector = std::vector<T, TableAllocator<T>>;

/// An estimate of what a value owns on the heap. A container is judged by its first element.
template <class T>
std::size_t heap_bytes(const T& value) {
  constexpr std::size_t block_overhead = 16;
  std::size_t total = 0;
  if constexpr (std::is_trivially_destructible_v<T>) {
    return 0;
  } else if constexpr (requires { value.heap_bytes(); }) {
    total = value.heap_bytes();
  } else if constexpr (std::is_same_v<T, std::string>) {
    total = value.capacity() < sizeof value / 2 ? 0 : value.capacity() + block_overhead;
  } else if constexpr (RecordType<T>) {
    for_each_field(value, [&](std::string_view, const auto& field) { total += detail::heap_bytes(field); });
  } else if constexpr (is_optional<T>) {
    total = value ? detail::heap_bytes(*value) : 0;
  } else if constexpr (Container<T>) {
    using Item = typename T::value_type;
    constexpr std::size_t node_overhead = requires { typename T::key_type; } ? 32 + block_overhead : 0;
    if (value.size() > 0)
      total = block_overhead + value.size() * (sizeof(Item) + node_overhead + detail::heap_bytes<Item>(*value.begin()));
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... parts) { ((total += detail::heap_bytes(parts)), ...); }, value);
  } else if constexpr (is_variant<T>) {
    total = std::visit([](const auto& choice) { return detail::heap_bytes(choice); }, value);
  }
  return total;
}

/// What a vector's elements take, in it and on the heap, judged by at most `samples` of them.
template <class Items>
std::size_t sampled_bytes(const Items& items, std::size_t samples = 256) {
  std::size_t owned = 0;
  const std::size_t stride = items.size() / std::max<std::size_t>(samples, 1) + 1;
  if constexpr (!std::is_trivially_destructible_v<typename Items::value_type>) {
    for (std::size_t i = 0; i < items.size(); i += stride)
      owned += detail::heap_bytes(items[i]) * std::min(stride, items.size() - i);
  }
  return items.size() * sizeof(typename Items::value_type) + owned;
}

}  // namespace weir::detail

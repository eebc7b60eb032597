// The growing array that state tables are made of. Unlike a vector, it is counted, and is never held twice while it
// grows. Not thread-safe.
#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "weir/detail/state/state_memory.hpp"

namespace weir::detail {

/// A `StateArray` without its type.
class ArrayMemory {
 public:
  /// Moves `count` items and ends the old ones. Null for items that may be copied as bytes.
  using Relocate = void (*)(void* from, void* to, std::size_t count);

  explicit ArrayMemory(StateMemory& memory) : memory_(memory) {}
  ArrayMemory(const ArrayMemory&) = delete;
  ArrayMemory& operator=(const ArrayMemory&) = delete;
  ~ArrayMemory() { release(); }

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] StateMemory& memory() const { return memory_; }
  /// Makes room for `wanted` items, with some to spare if that is more than before, and keeps the first `kept`.
  void resize(std::size_t wanted, std::size_t kept, std::size_t item_bytes, Relocate relocate);
  void release() noexcept;

 private:
  StateMemory& memory_;
  char* data_ = nullptr;
  std::size_t bytes_ = 0;
  /// A large array has addresses to grow into, which cost nothing until they are touched. 0 for a small one.
  std::size_t mapped_bytes_ = 0;
};

template <class T>
class StateArray {
 public:
  explicit StateArray(StateMemory& memory) : block_(memory) {}
  ~StateArray() { clear(); }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(block_.data()); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  T& operator[](std::size_t index) const { return data()[index]; }
  [[nodiscard]] T& back() const { return data()[size_ - 1]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] StateMemory& memory() const { return block_.memory(); }

  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    reserve(size_ + 1);
    T* const added = ::new (static_cast<void*>(end())) T(std::forward<Arguments>(arguments)...);
    ++size_;
    return *added;
  }
  void append(std::span<const T> items) {
    reserve(size_ + items.size());
    std::uninitialized_copy(items.begin(), items.end(), end());
    size_ += items.size();
  }
  void pop_back() { std::destroy_at(data() + --size_); }

  void resize(std::size_t size) {
    reserve(size);
    if (size > size_) std::uninitialized_value_construct(end(), data() + size);
    if (size < size_) std::destroy(data() + size, end());
    size_ = size;
  }

  /// Keeps its room.
  void clear() { std::destroy_n(data(), std::exchange(size_, 0)); }

  /// Gives back its room if less than a quarter of that is used, unless it is small.
  void shrink() {
    if (block_.bytes() > 4096 && size_ * sizeof(T) < block_.bytes() / 4) set_room(size_);
  }

  /// Keeps its room for as many again, unless that was mostly unused.
  void recycle() {
    const bool mostly_unused = size_ * sizeof(T) < block_.bytes() / 32;
    clear();
    if (mostly_unused) shrink();
  }

  void release() {
    clear();
    block_.release();
  }

 private:
  void reserve(std::size_t count) {
    if (count * sizeof(T) > block_.bytes()) [[unlikely]] {
      set_room(count);
    }
  }

  [[gnu::noinline]] void set_room(std::size_t count) {
    ArrayMemory::Relocate relocate = nullptr;
    if constexpr (!std::is_trivially_copy_constructible_v<T> || !std::is_trivially_destructible_v<T>) {
      relocate = [](void* from, void* to, std::size_t moved) {
        std::uninitialized_move_n(static_cast<T*>(from), moved, static_cast<T*>(to));
        std::destroy_n(static_cast<T*>(from), moved);
      };
    }
    block_.resize(count, size_, sizeof(T), relocate);
  }

  ArrayMemory block_;
  std::size_t size_ = 0;
};

}  // namespace weir::detail

// Counts what users' own values hold on the heap, where the state layer does not allocate it. Not thread-safe.
#pragma once

#include <algorithm>
#include <string>

#include "weir/detail/codec.hpp"
#include "weir/detail/state/state_memory.hpp"

namespace weir::detail {

/// Weir's own types that hold users' values say so with `for_each_held(visit)` and the constant `holds_heap`.
template <class T>
concept HoldsValues = requires { typename T::WeirHoldsValues; };

template <class T>
constexpr bool owns_heap() {
  if constexpr (std::is_trivially_destructible_v<T>) {
    return false;
  } else if constexpr (HoldsValues<T>) {
    return T::holds_heap;
  } else if constexpr (RecordType<T>) {
    return []<class... Members>(const std::tuple<Members...>&) {
      return (owns_heap<typename Members::Type>() || ...);
    }(members_of<T>);
  } else {
    return true;
  }
}

/// Adds up a value's blocks as glibc's malloc holds them. Members that WEIR_RECORD does not list are out of its sight.
struct HeapWalk {
  template <class T>
  void operator()(const T& value) {
    if constexpr (!owns_heap<T>()) {
      return;
    } else if constexpr (HoldsValues<T>) {
      value.for_each_held(*this);
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (value.capacity() >= sizeof value / 2) add_blocks(1, value.capacity() + 1);
    } else if constexpr (RecordType<T>) {
      for_each_field(value, [&](std::string_view, const auto& field) { (*this)(field); });
    } else if constexpr (is_optional<T>) {
      if (value) (*this)(*value);
    } else if constexpr (Container<T>) {
      add_storage(value);
      if constexpr (owns_heap<typename T::value_type>()) {
        if (!enters(value.size())) return;
        for (const auto& item : value) (*this)(item);
      }
    } else if constexpr (TupleLike<T>) {
      std::apply([&](const auto&... parts) { ((*this)(parts), ...); }, value);
    } else if constexpr (is_variant<T>) {
      std::visit(*this, value);
    }
  }

  /// Whether to walk that many items, which own memory of their own.
  bool enters(std::size_t count) {
    items += count;
    return deep;
  }

  /// Without it the walk takes constant time, and `bytes` leaves out what the items of containers own.
  bool deep = true;
  std::size_t bytes = 0;
  std::size_t items = 0;

 private:
  void add_blocks(std::size_t count, std::size_t size) {
    if (size > 0) bytes += count * std::max<std::size_t>((size + 8 + 15) / 16 * 16, 32);
  }

  template <class T>
  void add_storage(const T& container) {
    constexpr std::size_t item = sizeof(typename T::value_type);
    constexpr std::size_t pointer = sizeof(void*);
    if constexpr (requires { container.capacity(); }) {
      add_blocks(1, std::is_same_v<T, std::vector<bool>> ? container.capacity() / 8 : container.capacity() * item);
    } else if constexpr (requires { container.bucket_count(); }) {
      add_blocks(1, container.bucket_count() * pointer);
      add_blocks(container.size(), item + (std::is_scalar_v<typename T::key_type> ? 1 : 2) * pointer);
    } else if constexpr (requires { typename T::key_type; }) {
      add_blocks(container.size(), item + 4 * pointer);
    } else if constexpr (!requires { container[0]; }) {
      add_blocks(container.size(), item + 2 * pointer);
    } else if constexpr (!requires { std::tuple_size<T>::value; }) {
      constexpr std::size_t in_block = std::max<std::size_t>(512 / item, 1);  // A deque.
      add_blocks(container.size() / in_block + 1, in_block * item);
      add_blocks(1, (container.size() / in_block + 8) * pointer);
    }
  }
};

template <class T>
std::size_t heap_bytes(const T& value) {
  HeapWalk walk;
  walk(value);
  return walk.bytes;
}

/// Kept beside a value, and told after each change. It is empty for a type that owns nothing.
template <class T>
struct HeapUse {
  void update(const T& /*value*/, StateMemory& /*memory*/) {}
  void release(StateMemory& /*memory*/) {}
};

/// The value's own blocks are counted at every change. What the items of its containers own takes a walk, which is
/// repeated whenever a sixteenth of them may have changed, so that a large value costs a constant for each change.
template <class T>
  requires(owns_heap<T>())
struct HeapUse<T> {
  void update(const T& value, StateMemory& memory) {
    HeapWalk outer{.deep = false};
    outer(value);
    const auto items = static_cast<std::uint32_t>(outer.items);
    const std::uint32_t changes = 1 + std::max(items, items_) - std::min(items, items_);
    items_ = items;
    if (items == 0) {
      inner_bytes_ = changes_left_ = 0;
    } else if (changes < changes_left_) {
      changes_left_ -= changes;
    } else {
      HeapWalk whole;
      whole(value);
      inner_bytes_ = whole.bytes - outer.bytes;
      changes_left_ = static_cast<std::uint32_t>(whole.items / 16);
    }
    const std::size_t before = std::exchange(bytes_, outer.bytes + inner_bytes_);
    bytes_ > before ? memory.add(bytes_ - before) : memory.remove(before - bytes_);
  }

  void release(StateMemory& memory) { memory.remove(std::exchange(*this, {}).bytes_); }

 private:
  std::size_t bytes_ = 0;
  std::size_t inner_bytes_ = 0;
  std::uint32_t items_ = 0;
  std::uint32_t changes_left_ = 0;
};

}  // namespace weir::detail

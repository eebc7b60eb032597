// Gathers the records that a step or an operator makes into batches. Not thread-safe.
#pragma once

#include <array>
#include <memory>

#include "weir/detail/places.hpp"
#include "weir/detail/stage.hpp"
#include "weir/detail/state/packing.hpp"

namespace weir::detail {

/// Room for one batch of values, which need not be default-constructible. Those that own memory are kept from one
/// batch to the next and assigned to, so that their strings keep their capacity.
template <class T>
class BatchBuffer {
 public:
  BatchBuffer() : values_(std::allocator<T>().allocate(batch_capacity)) {}
  BatchBuffer(const BatchBuffer&) = delete;
  BatchBuffer& operator=(const BatchBuffer&) = delete;
  ~BatchBuffer() {
    std::destroy_n(values_, made_);
    std::allocator<T>().deallocate(values_, batch_capacity);
  }

  /// Adds the value that `make` returns, or a copy of what it refers to.
  template <class Make>
  void add(Make&& make) {
    if (!has_spare()) {
      ::new (static_cast<void*>(values_ + size_)) T(make());
      if constexpr (!std::is_trivially_destructible_v<T>) ++made_;
    } else if constexpr (reuses && std::is_same_v<decltype(make()), const T&>) {
      copy_reusing(values_[size_], make());
    } else if constexpr (reuses && std::is_same_v<std::decay_t<decltype(make())>, T>) {
      values_[size_] = make();
    } else if constexpr (reuses) {
      values_[size_] = T(make());
    }
    ++size_;
  }

  /// `fill(value)` sets all of a value that may have been used before.
  template <class Fill>
  void add_in_place(Fill&& fill) {
    if (!has_spare()) {
      ::new (static_cast<void*>(values_ + size_)) T;
      if constexpr (!std::is_trivially_destructible_v<T>) ++made_;
    }
    fill(values_[size_]);
    ++size_;
  }

  void clear() {
    if constexpr (!reuses) std::destroy_n(values_, std::exchange(made_, 0));
    size_ = 0;
  }
  [[nodiscard]] const T* data() const { return values_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static constexpr bool reuses = !std::is_trivially_destructible_v<T> && std::is_copy_assignable_v<T>;

  [[nodiscard]] bool has_spare() const { return reuses && size_ < made_; }

  T* values_;
  // Not 64 bits wide, or storing a record's numbers might change it, as far as the compiler knows.
  std::uint32_t size_ = 0;
  /// How many must be destroyed.
  std::uint32_t made_ = 0;
};

template <class T>
class Emitter {
 public:
  explicit Emitter(Step& next) : next_(next) {}

  /// Where the records added from now on were read.
  void set_origin(Origin* origin) { origin_ = origin; }

  /// These two are as those of `BatchBuffer`.
  template <class Make>
  void add(const Meta& meta, Make&& make) {
    meta_[values_.size()] = meta;
    values_.add(make);
    if (values_.size() == batch_capacity) flush();
  }
  template <class Fill>
  void add_in_place(const Meta& meta, Fill&& fill) {
    meta_[values_.size()] = meta;
    values_.add_in_place(fill);
    if (values_.size() == batch_capacity) flush();
  }

  [[gnu::noinline]] void flush() {
    if (values_.size() == 0) return;
    next_.push({values_.data(), meta_.data(), values_.size(), origin_});
    values_.clear();
  }

 private:
  Step& next_;
  Origin* origin_ = nullptr;
  BatchBuffer<T> values_;
  std::array<Meta, batch_capacity> meta_;
};

/// Calls `handle(record, meta, index)` for each record, naming the record's place in any exception. A `handle` that
/// does not take `meta` spares the batch its stamps.
template <class T, bool Unrolled = false, class Handle>
void for_each_record(const Batch& batch, Handle handle) {
  constexpr bool takes_meta = std::is_invocable_v<Handle&, const T&, const Meta&, std::size_t>;
  const T* const records = static_cast<const T*>(batch.values);
  const Meta* const meta = takes_meta ? batch.meta() : nullptr;
  const auto handle_one = [&](std::size_t at) {
    if constexpr (takes_meta) {
      handle(records[at], meta[at], at);
    } else {
      handle(records[at], at);
    }
  };
  const std::size_t size = batch.size;
  std::size_t index = 0;
  try {
    if constexpr (Unrolled) {
#pragma GCC unroll 4
      for (; index < size; ++index) handle_one(index);
    } else {
      for (; index < size; ++index) handle_one(index);
    }
  } catch (...) {
    fail_at(batch, index);
  }
}

}  // namespace weir::detail

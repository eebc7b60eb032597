// Gathers the records that a step or an operator makes into batches. Not thread-safe.
#pragma once

#include <array>
#include <memory>

#include "weir/detail/stage.hpp"
#include "weir/detail/state/key_hash.hpp"

namespace weir::detail {

/// Room for one batch of values, which need not be default-constructible.
template <class T>
class BatchBuffer {
 public:
  BatchBuffer() : values_(std::allocator<T>().allocate(batch_capacity)) {}
  BatchBuffer(const BatchBuffer&) = delete;
  BatchBuffer& operator=(const BatchBuffer&) = delete;
  ~BatchBuffer() {
    clear();
    std::allocator<T>().deallocate(values_, batch_capacity);
  }

  /// Builds the value that `make` returns in place.
  template <class Make>
  void add(Make&& make) {
    ::new (static_cast<void*>(values_ + size_)) T(make());
    ++size_;
  }
  void clear() { std::destroy_n(values_, std::exchange(size_, 0)); }
  [[nodiscard]] const T* data() const { return values_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  T* values_;
  // Not 64 bits wide, or storing a record's numbers might change it, as far as the compiler knows.
  std::uint32_t size_ = 0;
};

template <class T>
class Emitter {
 public:
  explicit Emitter(Step& next) : next_(next) {}

  /// Where the records added from now on were read.
  void set_origin(Origin* origin) { origin_ = origin; }

  template <class Make>
  void add(const Meta& meta, Make&& make) {
    meta_[values_.size()] = meta;
    values_.add(make);
    if (values_.size() == batch_capacity) flush();
  }

  void flush() {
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

/// For an operator's row. `identity` orders it among rows of the same time, so it must not depend on timing.
inline Meta derived_meta(Time time, std::uint64_t identity, std::uint32_t branch = 0) {
  return {time, {minus_infinity, {derived_partition, branch, identity}}};
}

/// Different for any two records, but for one chance in 2^64.
inline std::uint64_t identity_of(const Place& place) {
  return absorb(absorb(root_three_bits, std::uint64_t{place.partition} << 32 | place.branch), place.position);
}

/// Calls `handle(record, meta, index)` for each record, naming the record's place in any exception.
template <class T, bool Unrolled = false, class Handle>
void for_each_record(const Batch& batch, Handle handle) {
  const T* const records = static_cast<const T*>(batch.values);
  const Meta* const meta = batch.meta;
  const std::size_t size = batch.size;
  std::size_t index = 0;
  try {
    if constexpr (Unrolled) {
#pragma GCC unroll 4
      for (; index < size; ++index) handle(records[index], meta[index], index);
    } else {
      for (; index < size; ++index) handle(records[index], meta[index], index);
    }
  } catch (...) {
    fail_at(batch, index);
  }
}

}  // namespace weir::detail

// The set behind `distinct`, for values that can be hashed. A tree would allocate each value, and miss the cache at
// each level. A checkpoint holds it as a list, as it does any set. Not thread-safe.
#pragma once

#include <algorithm>
#include <vector>

#include "weir/detail/state/heap_use.hpp"
#include "weir/detail/state/key_hash.hpp"

namespace weir::detail {

template <class V>
class DistinctValues {
 public:
  using value_type = V;
  using const_iterator = typename std::vector<V>::const_iterator;
  using WeirHoldsValues = void;
  static constexpr bool holds_heap = true;

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  /// In the order added.
  [[nodiscard]] const_iterator begin() const { return values_.begin(); }
  [[nodiscard]] const_iterator end() const { return values_.end(); }

  void insert(const V& value) {
    if (!slots_.empty()) return insert_by_tag(value, tag_of(value));
    if (std::find(values_.begin(), values_.end(), value) != values_.end()) return;
    values_.reserve(most_unindexed);
    values_.push_back(value);
    if (values_.size() == most_unindexed) make_index();
  }
  void insert(const_iterator /*hint*/, const V& value) { insert(value); }

  void insert(const_iterator first, const_iterator last) {
    // The slots of a large set are seldom in the cache, so a few are fetched at once.
    constexpr std::ptrdiff_t at_once = 16;
    while (first != last) {
      const auto end = first + std::min(at_once, last - first);
      for (auto ahead = first; ahead != end && !slots_.empty(); ++ahead)
        prefetch(&slots_[tag_of(*ahead) & (slots_.size() - 1)]);
      for (; first != end; ++first) insert(*first);
    }
  }

  void clear() { *this = {}; }

  void for_each_held(HeapWalk& walk) const {
    walk(values_);
    walk(slots_);
  }

 private:
  static constexpr std::size_t most_unindexed = 8;

  struct Slot {
    std::uint32_t tag = 0;
    /// One more than the value's index; 0 if the slot is free.
    std::uint32_t number = 0;
  };

  static std::uint32_t tag_of(const V& value) { return static_cast<std::uint32_t>(hash_key(value) >> 32); }

  void insert_by_tag(const V& value, std::uint32_t tag) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = tag & mask;
    for (; slots_[at].number != 0; at = (at + 1) & mask) {
      if (slots_[at].tag == tag && values_[slots_[at].number - 1] == value) return;
    }
    values_.push_back(value);
    slots_[at] = {tag, static_cast<std::uint32_t>(values_.size())};
    if (4 * values_.size() > 3 * slots_.size()) grow_index();
  }

  [[gnu::noinline]] void make_index() {
    slots_.resize(4 * most_unindexed);
    for (std::uint32_t number = 0; const V& value : values_) file({tag_of(value), ++number});
  }

  [[gnu::noinline]] void grow_index() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.number != 0) file(slot);
    }
  }

  void file(Slot slot) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = slot.tag & mask;
    while (slots_[at].number != 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }

  std::vector<V> values_;
  /// Probed linearly. Empty while the values are few enough to search.
  std::vector<Slot> slots_;
};

}  // namespace weir::detail

// A min-heap in which any item can be found, moved or removed in O(log n). Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace weir::detail {

/// It borrows its items. Each has a member `index`, a small number that no other has. Once the heap has grown it
/// allocates nothing, which a tree or a mutable Boost heap would for every insertion.
template <class Key, class Item>
class IndexedHeap {
 public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool contains(const Item& item) const {
    return item.index < slots_.size() && slots_[item.index] != absent;
  }
  /// Null if it is empty.
  [[nodiscard]] Item* top() const { return empty() ? nullptr : entries_.front().item; }
  [[nodiscard]] const Key& top_key() const { return entries_.front().key; }

  /// Adds the item, or gives it a new key.
  void set(Item& item, Key key) {
    if (!contains(item)) {
      if (slots_.size() <= item.index) slots_.resize(item.index + 1, absent);
      slots_[item.index] = entries_.size();
      entries_.emplace_back();
    }
    sift(slots_[item.index], {std::move(key), &item});
  }

  /// Does nothing if the item is not there.
  void erase(const Item& item) {
    if (!contains(item)) return;
    const std::size_t hole = std::exchange(slots_[item.index], absent);
    Entry last = std::move(entries_.back());
    entries_.pop_back();
    if (hole < entries_.size()) sift(hole, std::move(last));
  }

 private:
  static constexpr std::size_t absent = SIZE_MAX;

  struct Entry {
    Key key{};
    Item* item = nullptr;
  };

  /// Moves the hole up or down to where `entry` belongs, and fills it.
  void sift(std::size_t hole, Entry entry) {
    while (hole > 0 && entry.key < entries_[(hole - 1) / 2].key) {
      put(hole, std::move(entries_[(hole - 1) / 2]));
      hole = (hole - 1) / 2;
    }
    for (std::size_t child = 2 * hole + 1; child < entries_.size(); child = 2 * hole + 1) {
      if (child + 1 < entries_.size() && entries_[child + 1].key < entries_[child].key) ++child;
      if (!(entries_[child].key < entry.key)) break;
      put(hole, std::move(entries_[child]));
      hole = child;
    }
    put(hole, std::move(entry));
  }

  void put(std::size_t slot, Entry entry) {
    slots_[entry.item->index] = slot;
    entries_[slot] = std::move(entry);
  }

  std::vector<Entry> entries_;
  /// For each item's index, where it is in `entries_`.
  std::vector<std::size_t> slots_;
};

}  // namespace weir::detail

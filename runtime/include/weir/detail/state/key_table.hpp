// Hash tables of keyed values, which count what they hold. None is thread-safe. An entry is known by its number;
// adding one may move the others, but keeps their numbers.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/detail/state/key_index.hpp"
#include "weir/detail/state/keys.hpp"

namespace weir::detail {

/// An entry that nearly fills a cache line is padded to one, since it would otherwise nearly always lie in two.
template <class... Members>
constexpr std::size_t entry_alignment() {
  constexpr std::size_t bytes = ((std::is_empty_v<Members> ? 0 : sizeof(Members)) + ...);
  return std::max({bytes > 48 && bytes <= 64 ? std::size_t{64} : 1, alignof(Members)...});
}

template <class K, class V>
struct alignas(entry_alignment<StoredKey<K>, V, HeapUse<V>>()) KeyEntry {
  [[no_unique_address]] StoredKey<K> key;
  [[no_unique_address]] V value{};
  [[no_unique_address]] HeapUse<V> heap;
};

/// What every kind of table shares.
template <class K, class V>
class KeyTable {
 public:
  using Entry = KeyEntry<K, V>;

  explicit KeyTable(StateMemory& memory) : index_(memory), entries_(memory) {}
  ~KeyTable() { release_entries(); }

  [[nodiscard]] std::uint32_t find(const KeyRef<K>& key) const {
    return index_.find(key.hash, [&](std::uint32_t entry) { return entries_[entry].key.equals(key.view); });
  }
  Entry& operator[](std::size_t entry) const { return entries_[entry]; }
  [[nodiscard]] std::size_t size() const { return index_.size(); }
  /// Call it after each change to the entry's value.
  void measure(Entry& entry) { entry.heap.update(entry.value, entries_.memory()); }

  /// A lookup in a large table misses the cache twice. Doing each of these for many keys in turn overlaps the misses.
  void prefetch_slot(std::uint64_t hash) const { index_.prefetch(hash); }
  std::uint32_t prefetch_match(std::uint64_t hash) const {
    const std::uint32_t entry = index_.guesser()(hash);
    prefetch_entry(entry);
    return entry;
  }
  void prefetch_entry(std::uint32_t entry) const { prefetch_at(entries_.data(), entry < entries_.size() ? entry : 0); }

 protected:
  /// Any number will do: a prefetch never faults.
  static void prefetch_at(const Entry* entries, std::uint32_t entry) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(entries) + entry * sizeof(Entry);
    prefetch(address);
    if constexpr (sizeof(Entry) > 32 && sizeof(Entry) != 64)
      prefetch(address + std::min<std::size_t>(sizeof(Entry) - 1, 64));
    if constexpr (sizeof(Entry) > 72) prefetch(address + std::min<std::size_t>(sizeof(Entry) - 1, 128));
    if constexpr (sizeof(Entry) > 136) prefetch(address + std::min<std::size_t>(sizeof(Entry) - 1, 192));
  }

  std::uint32_t append_entry() {
    entries_.emplace_back();
    return static_cast<std::uint32_t>(entries_.size() - 1);
  }

  void file_under(const KeyRef<K>& key, std::uint32_t entry) {
    entries_[entry].key.assign(key, entries_.memory());
    index_.insert(key.hash, entry, [&](std::uint32_t held) { return entries_[held].key.hash(); });
  }

  /// Stops counting the entry, which must then be destroyed or overwritten.
  void release(Entry& entry) {
    entry.key.release(entries_.memory());
    entry.heap.release(entries_.memory());
  }
  void release_entries() {
    for (Entry& entry : entries_) release(entry);
  }

  KeyIndex index_;
  StateArray<Entry> entries_;
};

/// Its entries are numbered from 0 with no gaps.
template <class K, class V>
class DenseTable : public KeyTable<K, V> {
 public:
  using KeyTable<K, V>::KeyTable;

  /// As that of `KeyIndex`. Its guesses stay usable until an entry is erased.
  [[nodiscard]] auto guesser() const { return this->index_.guesser(); }

  std::uint32_t find_or_add(const KeyRef<K>& key) {
    const std::uint32_t found = this->find(key);
    return found != no_entry ? found : add(key);
  }

  /// The key must be absent.
  std::uint32_t add(const KeyRef<K>& key) {
    const std::uint32_t entry = this->append_entry();
    this->file_under(key, entry);
    return entry;
  }

  /// The last entry takes the number.
  void erase(std::uint32_t entry) {
    auto& entries = this->entries_;
    this->index_.erase(entries[entry].key.hash(), entry);
    this->release(entries[entry]);
    if (const auto last = static_cast<std::uint32_t>(entries.size() - 1); entry != last) {
      std::destroy_at(&entries[entry]);
      std::construct_at(&entries[entry], std::move(entries[last]));
      this->index_.renumber(entries[entry].key.hash(), last, entry);
    }
    entries.pop_back();
  }

  /// Gives back room that erasing has left mostly unused.
  void shrink() {
    this->entries_.shrink();
    if (!this->index_.is_sparse()) return;
    this->index_.rebuild(this->size(), [&](std::uint32_t held) { return this->entries_[held].key.hash(); });
  }

  /// Keeps its room, unless that was mostly unused.
  void clear() {
    this->release_entries();
    this->entries_.recycle();
    this->index_.clear();
  }

  auto begin() { return this->entries_.begin(); }
  auto end() { return this->entries_.end(); }
};

}  // namespace weir::detail

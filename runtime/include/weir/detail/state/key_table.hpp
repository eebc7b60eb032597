// Hash tables of keyed state. None is thread-safe. Adding an entry may move the others, but keeps their numbers.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/detail/stage.hpp"
#include "weir/detail/state/key_hash.hpp"
#include "weir/detail/state/key_index.hpp"

namespace weir::detail {

template <class K, class V>
struct KeyEntry {
  [[nodiscard]] std::size_t heap_bytes() const { return detail::heap_bytes(key) + detail::heap_bytes(value); }

  [[no_unique_address]] K key{};
  V value{};
};

/// What both kinds of table share.
template <class K, class V>
class KeyLookup {
 public:
  using Entry = KeyEntry<K, V>;

  [[nodiscard]] std::uint32_t find(const K& key, std::uint64_t hash) const {
    return index_.find(hash, [&](std::uint32_t entry) { return same_key(entries_[entry].key, key); });
  }
  Entry& operator[](std::size_t entry) { return entries_[entry]; }
  [[nodiscard]] std::size_t size() const { return index_.size(); }

  /// A lookup in a large table misses the cache twice. Doing each of these for many keys in turn overlaps the misses.
  void prefetch_slot(std::uint64_t hash) const { index_.prefetch(hash); }
  std::uint32_t prefetch_match(std::uint64_t hash) const {
    const std::uint32_t entry = index_.guesser()(hash);
    prefetch_entry(entry);
    return entry;
  }
  void prefetch_entry(std::uint32_t entry) const { prefetch_at(entries_.data(), entry < entries_.size() ? entry : 0); }

  [[nodiscard]] std::size_t bytes(std::size_t samples = 256) const {
    return index_.bytes() + sampled_bytes(entries_, samples);
  }

 protected:
  /// Any number will do: a prefetch never faults.
  static void prefetch_at(const Entry* entries, std::uint32_t entry) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(entries) + entry * sizeof(Entry);
    prefetch(address);
    if constexpr (sizeof(Entry) > 32 && sizeof(Entry) != 64)
      prefetch(address + std::min<std::size_t>(sizeof(Entry) - 1, 64));
    if constexpr (sizeof(Entry) > 72) prefetch(address + std::min<std::size_t>(sizeof(Entry) - 1, 128));
  }

  std::uint32_t append_entry() {
    // Address space costs nothing until it is touched, while each move holds the table twice.
    if (const std::size_t size = entries_.size(); size == entries_.capacity()) [[unlikely]] {
      const std::size_t bytes = size * sizeof(Entry);
      entries_.reserve(std::max<std::size_t>(2, size * (bytes >= (1 << 21) && bytes <= (1 << 28) ? 8 : 2)));
    }
    entries_.emplace_back();
    return static_cast<std::uint32_t>(entries_.size() - 1);
  }

  void file_under(const K& key, std::uint64_t hash, std::uint32_t entry) {
    entries_[entry].key = key;
    index_.insert(hash, entry, [&](std::uint32_t held) { return hash_key(entries_[held].key); });
  }

  KeyIndex index_;
  TableVector<Entry> entries_;
};

/// Its entries are numbered from 0 with no gaps.
template <class K, class V>
class DenseTable : public KeyLookup<K, V> {
 public:
  /// For a table in which most lookups succeed: a function from a hash to a guess for `confirm`, which also
  /// prefetches the entry. Valid until the table changes, though its guesses stay usable until one is erased.
  [[nodiscard]] auto guesser() const {
    return [guess = this->index_.guesser(), entries = this->entries_.data()](std::uint64_t hash) {
      const std::uint32_t entry = guess(hash);
      DenseTable::prefetch_at(entries, entry);
      return entry;
    };
  }

  /// The key's value, added if need be.
  V& confirm(std::uint32_t guess, const K& key) {
    if (guess != no_entry && same_key(this->entries_[guess].key, key)) [[likely]] {
      return this->entries_[guess].value;
    }
    return value_of(key);
  }
  [[gnu::noinline]] V& value_of(const K& key) { return (*this)[find_or_add(key, hash_key(key))].value; }

  std::uint32_t find_or_add(const K& key, std::uint64_t hash) {
    const std::uint32_t found = this->find(key, hash);
    return found != no_entry ? found : add(key, hash);
  }

  /// The last entry takes the number.
  void erase(std::uint32_t entry, std::uint64_t hash) {
    this->index_.erase(hash, entry);
    if (const auto last = static_cast<std::uint32_t>(this->entries_.size() - 1); entry != last) {
      this->entries_[entry] = std::move(this->entries_[last]);
      this->index_.renumber(hash_key(this->entries_[entry].key), last, entry);
    }
    this->entries_.pop_back();
  }

  void clear() {
    if (this->entries_.size() < this->entries_.capacity() / 64) this->entries_ = decltype(this->entries_)();
    this->entries_.clear();
    this->index_.clear();
  }

  auto begin() { return this->entries_.begin(); }
  auto end() { return this->entries_.end(); }

  /// The key must be absent.
  std::uint32_t add(const K& key, std::uint64_t hash) {
    const std::uint32_t entry = this->append_entry();
    this->file_under(key, hash, entry);
    return entry;
  }
};

/// A byte for each entry, apart from the entries so that finding the changed ones reads little.
class EntryFlags {
 public:
  static constexpr std::uint8_t live = 1;
  static constexpr std::uint8_t changed = 2;
  /// The last checkpoint holds it.
  static constexpr std::uint8_t saved = 4;

  void add() { flags_.push_back(0); }
  void assign(std::size_t count, std::uint8_t flags) { flags_.assign(count, static_cast<Flag>(flags)); }
  void clear() { flags_.clear(); }
  [[nodiscard]] std::size_t size() const { return flags_.size(); }
  [[nodiscard]] bool has(std::size_t entry, std::uint8_t flag) const { return (raw(entry) & flag) != 0; }
  void set(std::size_t entry, std::uint8_t flags) { flags_[entry] = static_cast<Flag>(raw(entry) | flags); }
  void reset(std::size_t entry, std::uint8_t flags = 0) { flags_[entry] = static_cast<Flag>(flags); }
  [[nodiscard]] std::size_t count_changed() const;
  void prefetch(std::uint32_t entry) const { detail::prefetch(flags_.data() + (entry < size() ? entry : 0)); }

  /// Calls `write(entry)` for every live entry, or every changed one, and marks it saved.
  template <class Write>
  void save(bool everything, Write write) {
    const std::uint8_t wanted = everything ? live : changed;
    for (std::size_t entry = next_with(wanted, 0); entry < size(); ++entry) {
      if (!has(entry, wanted) && (entry = next_with(wanted, entry)) == size()) break;
      write(entry);
      reset(entry, live | saved);
    }
  }

 private:
  // Not a character type, whose stores would make the compiler reload every pointer in the loop around them.
  using Flag = char8_t;

  [[nodiscard]] std::uint8_t raw(std::size_t entry) const { return flags_[entry]; }
  /// `size()` if there is none.
  [[nodiscard]] std::size_t next_with(std::uint8_t flag, std::size_t from) const;

  std::vector<Flag> flags_;
};

/// An entry keeps its number until it is erased, so timers can point at it. Knows what has changed since a save.
template <class K, class V>
class StateTable : public KeyLookup<K, V> {
 public:
  /// Marks the entry changed.
  std::uint32_t find_or_add(const K& key, std::uint64_t hash) {
    std::uint32_t entry = this->find(key, hash);
    if (entry == no_entry) entry = add(key, hash);
    mark_changed(entry);
    return entry;
  }

  void prefetch_match(std::uint64_t hash) const { prefetch_flags(KeyLookup<K, V>::prefetch_match(hash)); }
  void prefetch_entry(std::uint32_t entry) const {
    KeyLookup<K, V>::prefetch_entry(entry);
    prefetch_flags(entry);
  }

  /// The entry that a new key will get, once `others` have been added before it.
  void prefetch_vacancy(std::size_t others) const {
    if (others < vacant_.size()) prefetch_entry(vacant_[vacant_.size() - 1 - others]);
  }

  void mark_changed(std::uint32_t entry) {
    if (tracking_) flags_.set(entry, EntryFlags::live | EntryFlags::changed);
  }
  /// Whether the number can be looked at. A vacant entry holds default values.
  [[nodiscard]] bool in_range(std::uint32_t entry) const { return entry < this->entries_.size(); }

  void erase(std::uint32_t entry, std::uint64_t hash) {
    if (tracking_) {
      if (flags_.has(entry, EntryFlags::saved)) erased_.push_back(std::move(this->entries_[entry].key));
      flags_.reset(entry);
    }
    this->index_.erase(hash, entry);
    std::destroy_at(&this->entries_[entry]);  // Assigning would keep the memory that the old value owned.
    std::construct_at(&this->entries_[entry]);
    vacant_.push_back(entry);
    if (this->size() == 0 && vacant_.size() > 1024) release();
  }

  [[nodiscard]] std::size_t changed_entries() const { return erased_.size() + flags_.count_changed(); }

  /// Calls `write(out, key, value)` for each entry to save. An erased key is written with a default value.
  template <class Write>
  void save(StateWriter& out, bool everything, Write write) {
    if (!std::exchange(tracking_, true)) {
      flags_.assign(this->entries_.size(), EntryFlags::live | EntryFlags::changed);
      for (const std::uint32_t entry : vacant_) flags_.reset(entry);
    }
    if (!everything) {
      const V nothing{};
      for (const K& key : erased_) write(out.entry(hash_key(key)), key, nothing);
    }
    erased_.clear();
    flags_.save(everything, [&](std::size_t entry) {
      const auto& [key, value] = this->entries_[entry];
      write(out.entry(hash_key(key)), key, value);
    });
  }

 private:
  std::uint32_t add(const K& key, std::uint64_t hash) {
    std::uint32_t entry = 0;
    if (vacant_.empty()) {
      entry = this->append_entry();
      if (tracking_) flags_.add();
    } else {
      entry = vacant_.back();
      vacant_.pop_back();
    }
    this->file_under(key, hash, entry);
    return entry;
  }

  void prefetch_flags(std::uint32_t entry) const {
    if (tracking_) flags_.prefetch(entry);
  }

  void release() {
    this->entries_ = decltype(this->entries_)();
    this->index_ = {};
    flags_ = {};
    vacant_ = decltype(vacant_)();
  }

  /// Changes are noted only from the first save on, since the flags cost a cache miss of their own.
  bool tracking_ = false;
  EntryFlags flags_;
  std::vector<std::uint32_t> vacant_;
  std::vector<K> erased_;
};

}  // namespace weir::detail

// A value for each key, with one timer that is set for the next time that something of the key's is due.
// Not thread-safe.
#pragma once

#include <set>
#include <tuple>

#include "weir/detail/state/change_flags.hpp"
#include "weir/detail/state/key_table.hpp"
#include "weir/detail/state/operator_state.hpp"
#include "weir/detail/state/stored.hpp"
#include "weir/detail/state/timer_queue.hpp"

namespace weir::detail {

/// As the time that a key is next due: it stays, though nothing ever will be.
inline constexpr Time never_due = plus_infinity - Duration{1};

template <class V>
struct Timed {
  using WeirHoldsValues = void;
  static constexpr bool holds_heap = owns_heap<V>();
  void for_each_held(HeapWalk& walk) const { walk(state); }

  V state{};
  /// Plus infinity in a vacant entry.
  Time timer = plus_infinity;
};

/// `NextDue` is a function from a value, and its key's hash, to when it is next due. Plus infinity erases the key,
/// and must be the answer for a default value, which stands for an erased key in a checkpoint.
template <class K, class V, class NextDue>
class KeyedState final : public StatePart, KeyTable<K, Timed<V>> {
  using Table = KeyTable<K, Timed<V>>;
  using EntrySet = std::set<std::uint32_t, std::less<>, StateAllocator<std::uint32_t>>;

 public:
  using Saved = std::tuple<K, V>;

  KeyedState(OperatorState& state, NextDue next_due)
      : StatePart(state, Lifetime::lasting),
        Table(state.memory()),
        next_due_(std::move(next_due)),
        tracks_changes_(state.is_saved()),
        flags_(state.memory()),
        vacant_(state.memory()),
        erased_(state.memory()),
        large_(StateAllocator<std::uint32_t>(state.memory())),
        timers_(state.memory()) {}
  ~KeyedState() override { forget_erased(); }

  [[nodiscard]] StateMemory& memory() const { return vacant_.memory(); }

  /// Null if the key has none. Valid until the table changes.
  [[nodiscard]] const V* find(const KeyRef<K>& key) const {
    const std::uint32_t entry = Table::find(key);
    return entry == no_entry ? nullptr : &(*this)[entry].value.state;
  }

  /// Calls `change(value)`, with a default one if the key has none.
  template <class Change>
  void update(const KeyRef<K>& key, const Change& change) {
    std::uint32_t entry = Table::find(key);
    if (entry == no_entry) entry = add(key);
    change(before_change(entry));
    after_change(entry, key.hash);
  }

  /// Calls `fire(key, value)` for each key that is due by `until`, which never falls. Each call takes one from
  /// `budget`, and may take more. A key that is still due then is called again. Returns false if the budget ran out.
  template <class Fire>
  [[gnu::flatten]] bool expire(Time until, std::size_t& budget, Fire fire) {
    for (; budget > 0; --budget) {
      const TimerQueue::Timer* const timer = timers_.next_due(std::min(until, never_due - Duration{1}));
      if (timer == nullptr) {
        tidy();
        return true;
      }
      prefetch_due();
      const std::uint32_t entry = timer->entry;
      if ((*this)[entry].value.timer != timer->due) continue;  // An earlier timer replaced it.
      const KeyRef<K> key = (*this)[entry].key.ref();
      fire(key, before_change(entry));
      (*this)[entry].value.timer = never_due;
      after_change(entry, key.hash);
      if (budget == 0) break;
    }
    return false;
  }

  using Table::prefetch_slot;
  /// Returns a guess for `prefetch_held`.
  std::uint32_t prefetch_match(std::uint64_t hash) const {
    const std::uint32_t guess = Table::prefetch_match(hash);
    prefetch_flags(guess);
    return guess;
  }
  /// Prefetches what the value points to, or with `Depth` 2 what that points to. Any number will do.
  template <int Depth>
  void prefetch_held(std::uint32_t guess) const {
    if (guess < this->entries_.size()) detail::prefetch_held<Depth>((*this)[guess].value.state);
  }
  /// The entry that a new key will get, once `others` have been added before it.
  void prefetch_vacancy(std::size_t others) const {
    if (others < vacant_.size()) prefetch_entry(vacant_[vacant_.size() - 1 - others]);
  }

  [[nodiscard]] std::size_t entries() const override { return this->size(); }
  [[nodiscard]] std::size_t changed_entries() const override { return erased_.size() + flags_.count_changed(); }

  void begin_save(bool everything) override {
    saves_whole_ = everything;
    if (everything) forget_erased();
    flags_.begin_save(everything);
    std::erase_if(large_, [&](std::uint32_t entry) { return !saves_in_parts((*this)[entry].value.state); });
    next_large_ = large_.begin();
  }

  /// An erased key must precede its return, and a large entry would be too much to write when it is about to change.
  bool save_first() override {
    for (V nothing{}; !erased_.empty(); erased_.pop_back()) {
      if (!may_write_more()) return false;
      write_part(erased_.back(), nothing, true);
      erased_.back().release(memory());
    }
    erased_.release();
    for (; next_large_ != large_.end(); ++next_large_) {
      auto& held = (*this)[*next_large_];
      while (flags_.is_owed(*next_large_)) {
        if (!may_write_more()) return false;
        is_midway_ = !write_part(held.key, held.value.state, saves_whole_ && !is_midway_);
        if (!is_midway_) flags_.mark_written(*next_large_);
      }
    }
    return true;
  }

  bool save_some() override {
    return flags_.save_some([&](std::size_t entry) {
      write(entry);
      return may_write_more();
    });
  }

  [[gnu::cold]] void load_entry(ByteReader& in) override {
    detail::load(in, loaded_key_);
    update(ref_of(loaded_key_, packer_), [&](V& value) { load_state(in, value, memory()); });
  }

 private:
  std::uint32_t add(const KeyRef<K>& key) {
    std::uint32_t entry = 0;
    if (vacant_.empty()) {
      entry = this->append_entry();
      if (tracks_changes_) flags_.add();
    } else {
      entry = vacant_.back();
      vacant_.pop_back();
    }
    this->file_under(key, entry);
    return entry;
  }

  V& before_change(std::uint32_t entry) {
    if (tracks_changes_ && (flags_.mark_changed(entry) & ChangeFlags::owed) != 0) [[unlikely]] {
      write(entry);
    }
    return (*this)[entry].value.state;
  }

  /// A timer that is already earlier stays, and fires for nothing. One that is later stays in the queue, ignored.
  void after_change(std::uint32_t entry, std::uint64_t hash) {
    auto& held = (*this)[entry];
    const Time due = next_due_(std::as_const(held.value.state), hash);
    if (due == plus_infinity) return erase(entry, hash);
    this->measure(held);
    note_if_large(entry);
    if (held.value.timer <= due) return;
    held.value.timer = due;
    if (due != never_due) timers_.add(due, entry);
  }

  void note_if_large(std::uint32_t entry) {
    if (tracks_changes_ && saves_in_parts((*this)[entry].value.state)) note_large(entry);
  }
  [[gnu::noinline]] void note_large(std::uint32_t entry) { large_.insert(entry); }

  void erase(std::uint32_t entry, std::uint64_t hash) {
    auto& held = (*this)[entry];
    if (tracks_changes_ && (flags_.mark_erased(entry) & ChangeFlags::saved) != 0) {
      erased_.emplace_back().assign({held.key.view(), hash}, memory());
    }
    this->index_.erase(hash, entry);
    this->release(held);
    std::destroy_at(&held);  // Assigning would keep the memory that the old value owned.
    ::new (static_cast<void*>(&held)) typename Table::Entry;
    vacant_.emplace_back(entry);
  }

  void forget_erased() {
    for (StoredKey<K>& key : erased_) key.release(memory());
    erased_.release();
  }

  [[gnu::noinline]] void write(std::size_t entry) {
    const bool complete = write_part((*this)[entry].key, (*this)[entry].value.state, saves_whole_);
    assert_that(complete, "an entry that is saved in parts is saved first");
  }
  bool write_part(const StoredKey<K>& key, V& value, bool whole) {
    ByteWriter& out = begin_entry(key.hash());
    save_key<K>(out, key.view());
    return save_state(out, value, whole);
  }

  /// Gives back the room of keys that have gone, and of timers that were replaced.
  void tidy() {
    const std::size_t live = this->size();
    const bool wasteful = vacant_.size() > 7 * live + 1024 || timers_.size() > 2 * this->entries_.size() + 1024;
    if (wasteful && !flags_.saving()) compact();
  }

  [[gnu::cold, gnu::noinline]] void compact() {
    auto& entries = this->entries_;
    timers_.clear();
    large_.clear();
    std::uint32_t live = 0;
    for (std::size_t entry = 0; live < this->size(); ++entry) {
      const Time timer = entries[entry].value.timer;
      if (timer == plus_infinity) continue;
      if (entry != live) {
        std::destroy_at(&entries[live]);
        std::construct_at(&entries[live], std::move(entries[entry]));
        if (tracks_changes_) flags_.move(entry, live);
      }
      if (timer != never_due) timers_.add(timer, live);
      note_if_large(live++);
    }
    entries.resize(live);
    entries.shrink();
    if (tracks_changes_) flags_.truncate(live);
    vacant_.release();
    this->index_.rebuild(live, [&](std::uint32_t entry) { return entries[entry].key.hash(); });
  }

  void prefetch_entry(std::uint32_t entry) const {
    Table::prefetch_entry(entry);
    prefetch_flags(entry);
  }
  void prefetch_flags(std::uint32_t entry) const {
    if (tracks_changes_) flags_.prefetch(entry);
  }
  void prefetch_due() const {
    constexpr std::size_t distance = 12;
    const auto later = timers_.still_due();
    if (later.size() <= 2 * distance) return;
    prefetch_entry(later[2 * distance].entry);
    prefetch_slot((*this)[later[distance].entry].key.hash());
    if constexpr (Packed<K>) {
      prefetch_held<1>(later[distance].entry);
      prefetch_held<2>(later[distance / 2].entry);
    }
  }

  const NextDue next_due_;
  const bool tracks_changes_;
  /// Whether the checkpoint being written starts the chain again.
  bool saves_whole_ = true;
  ChangeFlags flags_;
  StateArray<std::uint32_t> vacant_;
  /// Keys that the last checkpoint holds, and that have gone since.
  StateArray<StoredKey<K>> erased_;
  /// Every entry that is saved in parts, and some that no longer are.
  EntrySet large_;
  typename EntrySet::iterator next_large_;
  /// Some parts of that one are written.
  bool is_midway_ = false;
  TimerQueue timers_;
  K loaded_key_{};
  KeyPacker<K> packer_;
};

}  // namespace weir::detail

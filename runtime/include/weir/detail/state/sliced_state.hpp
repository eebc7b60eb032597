// State that is cut into spans of time, each with a table that is dropped whole. Not thread-safe.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "weir/detail/lateness.hpp"
#include "weir/detail/state/change_flags.hpp"
#include "weir/detail/state/key_table.hpp"
#include "weir/detail/state/operator_state.hpp"

namespace weir::detail {

struct Slice {
  Time start = plus_infinity;
  Time end = minus_infinity;
  /// The ends of the first and last windows that hold it.
  Time first_close;
  Time last_close;
};

/// How time is cut.
struct Slicing {
  std::function<Slice(Time)> slice_at;
  /// Most slices start at `offset` plus a multiple of `period`. They only steer a cache.
  Duration period;
  Duration offset;
};

/// A `Content` for each slice that has any, in time order. One is made from the memory, and `clear` readies it for
/// reuse.
template <class Content>
class SliceMap {
 public:
  struct Item {
    explicit Item(StateMemory& memory) : content(memory) {}

    Slice slice;
    Content content;
  };
  using Items = std::map<Time, Item, std::less<>, StateAllocator<std::pair<const Time, Item>>>;

  SliceMap(Slicing slicing, StateMemory& memory)
      : slicing_(std::move(slicing)),
        periods_a_tick_(1.0 / static_cast<double>(slicing_.period.count())),
        items_(typename Items::allocator_type(memory)),
        nothing_(memory) {
    recent_.fill(&nothing_);
  }

  /// Adds the slice if need be. Out-of-order records hop between slices at random, so this takes no branch on
  /// which one it is; the arithmetic may be off at an edge, and only picks where to look first.
  Item& at(Time time) {
    const double periods =
        (static_cast<double>((time - slicing_.offset).time_since_epoch().count()) + 0.5) * periods_a_tick_;
    Item*& recent = recent_[static_cast<std::size_t>(static_cast<std::int64_t>(periods)) % recent_.size()];
    if (time < recent->slice.start || time >= recent->slice.end) [[unlikely]]
      recent = &find_or_add(time);
    return *recent;
  }

  /// By each slice's start.
  Items& items() { return items_; }
  [[nodiscard]] Time first_start() const { return items_.empty() ? plus_infinity : items_.begin()->first; }
  [[nodiscard]] Item* oldest() { return items_.empty() ? nullptr : &items_.begin()->second; }
  [[nodiscard]] const Slicing& slicing() const { return slicing_; }

  void drop_oldest() {
    spare_ = items_.extract(items_.begin());
    for (Item*& recent : recent_) recent = recent == &spare_.mapped() ? &nothing_ : recent;
    spare_.mapped().content.clear();
  }
  void release_spare() { spare_ = {}; }

 private:
  [[gnu::noinline]] Item& find_or_add(Time time) {
    // Times mostly rise, so the place is usually the end, which takes no search.
    const bool is_newest = items_.empty() || items_.rbegin()->first <= time;
    const auto after = is_newest ? items_.end() : items_.upper_bound(time);
    if (after != items_.begin() && time < std::prev(after)->second.slice.end) return std::prev(after)->second;
    const Slice slice = slicing_.slice_at(time);
    if (spare_) spare_.key() = slice.start;
    StateMemory& memory = *items_.get_allocator().memory;
    Item& item =
        (spare_ ? items_.insert(after, std::move(spare_)) : items_.try_emplace(after, slice.start, memory))->second;
    item.slice = slice;
    return item;
  }

  Slicing slicing_;
  double periods_a_tick_;
  std::array<Item*, 64> recent_;
  Items items_;
  /// The last slice dropped, whose tables are the right size for the next.
  typename Items::node_type spare_;
  Item nothing_;
};

/// A key's value in the slice that holds `time`.
template <class K, class V>
struct SliceEntry {
  [[no_unique_address]] K key{};
  Time time;
  V state{};

  friend constexpr auto weir_fields(Tag<SliceEntry> /*record*/) {
    return std::tuple{member("key", &SliceEntry::key), member("time", &SliceEntry::time),
                      member("state", &SliceEntry::state)};
  }
};

/// A value for each key and slice. `Derived` is what the operator works out from a slice, and is never saved.
/// A checkpoint does not erase slices: the watermark and the lateness say which are gone.
template <class K, class V, class Derived>
class SlicedState final : public StatePart {
 public:
  using Saved = SliceEntry<K, V>;

  class Content {
   public:
    explicit Content(StateMemory& memory) : derived(memory), table_(memory), flags_(memory) {}

    /// Its entries are numbered from 0, and keep their numbers.
    [[nodiscard]] std::size_t size() const { return table_.size(); }
    [[nodiscard]] std::uint32_t find(const KeyRef<K>& key) const { return table_.find(key); }
    const KeyEntry<K, V>& operator[](std::size_t entry) const { return table_[entry]; }
    void prefetch_slot(std::uint64_t hash) const { table_.prefetch_slot(hash); }
    void prefetch_match(std::uint64_t hash) const { flags_.prefetch(table_.prefetch_match(hash)); }

    void clear() {
      derived.clear();
      table_.clear();
      flags_.truncate(0);
    }

    Derived derived;

   private:
    friend class SlicedState;

    DenseTable<K, V> table_;
    ChangeFlags flags_;
    std::size_t changed_ = 0;
  };
  using Item = typename SliceMap<Content>::Item;
  using Items = typename SliceMap<Content>::Items;

  /// A slice is kept until the horizon reaches the end of its last window.
  SlicedState(OperatorState& state, Slicing slicing, Lateness lateness)
      : StatePart(state, Lifetime::lasting),
        resumed_(state.resumed()),
        lateness_(std::move(lateness)),
        tracks_changes_(state.is_saved()),
        slices_(std::move(slicing), state.memory()),
        changed_slices_(state.memory()),
        owed_slices_(state.memory()) {}

  /// Adds the slice if need be, and then it must be updated.
  Item& at(Time time) { return slices_.at(time); }
  Items& items() { return slices_.items(); }

  /// Calls `change(value, is_new)`, and returns the entry's number.
  template <class Change>
  std::uint32_t update(Item& item, const KeyRef<K>& key, Change change) {
    Content& content = item.content;
    std::uint32_t entry = content.find(key);
    const bool is_new = entry == no_entry;
    if (is_new) {
      entry = content.table_.add(key);
      ++entries_;
    }
    if (tracks_changes_) before_change(item, entry, is_new);
    change(content.table_[entry].value, is_new);
    content.table_.measure(content.table_[entry]);
    return entry;
  }

  /// A slice that a checkpoint is still writing stays until a later call.
  void forget(Time watermark) {
    for (Item* oldest = nullptr; (oldest = slices_.oldest()) != nullptr && is_forgotten(oldest->slice, watermark) &&
                                 !oldest->content.flags_.saving();) {
      entries_ -= oldest->content.size();
      changed_ -= std::exchange(oldest->content.changed_, 0);
      slices_.drop_oldest();
    }
  }

  [[nodiscard]] std::size_t entries() const override { return entries_; }
  [[nodiscard]] std::size_t changed_entries() const override { return changed_; }
  [[nodiscard]] Time kept_from() const override { return slices_.first_start(); }

  void begin_save(bool everything) override {
    const auto owe = [&](Item& item) {
      item.content.flags_.begin_save(everything);
      item.content.changed_ = 0;
      owed_slices_.emplace_back(item.slice.start);
    };
    if (everything) {
      for (auto& [start, item] : items()) owe(item);
    } else {
      for (const Time start : changed_slices_) {
        if (const auto found = items().find(start); found != items().end() && found->second.content.changed_ > 0)
          owe(found->second);
      }
    }
    changed_slices_.release();
    changed_ = 0;
  }

  bool save_some() override {
    for (; !owed_slices_.empty(); owed_slices_.pop_back()) {
      const auto found = items().find(owed_slices_.back());
      const auto write_one = [&](std::size_t entry) {
        write(found->second, entry);
        return may_write_more();
      };
      if (!may_write_more() || (found != items().end() && !found->second.content.flags_.save_some(write_one)))
        return false;
    }
    owed_slices_.release();
    return true;
  }

  [[gnu::cold]] void load_entry(ByteReader& in) override {
    auto saved = detail::load<Saved>(in);
    const KeyRef<K> key = ref_of(saved.key, packer_);
    if (is_forgotten(slices_.slicing().slice_at(saved.time), resumed_.of_key(key.hash))) return;
    update(at(saved.time), key, [&](V& value, bool /*is_new*/) { value = std::move(saved.state); });
  }

 private:
  [[nodiscard]] bool is_forgotten(const Slice& slice, Time watermark) const {
    return slice.last_close <= lateness_.horizon(watermark);
  }

  void before_change(Item& item, std::uint32_t entry, bool is_new) {
    if (is_new) item.content.flags_.add();
    const std::uint8_t before = item.content.flags_.mark_changed(entry);
    if ((before & ChangeFlags::changed) != 0) return;
    if ((before & ChangeFlags::owed) != 0) write(item, entry);
    ++changed_;
    if (item.content.changed_++ == 0) changed_slices_.emplace_back(item.slice.start);
  }

  [[gnu::noinline]] void write(const Item& item, std::size_t entry) {
    const auto& held = item.content[entry];
    ByteWriter& out = begin_entry(held.key.hash());
    save_key<K>(out, held.key.view());
    save_all(out, item.slice.start, held.value);
  }

  const ResumePoint& resumed_;
  const Lateness lateness_;
  const bool tracks_changes_;
  SliceMap<Content> slices_;
  std::size_t entries_ = 0;
  std::size_t changed_ = 0;
  /// By their starts, so that a checkpoint costs nothing for the slices that have not changed.
  StateArray<Time> changed_slices_;
  StateArray<Time> owed_slices_;
  KeyPacker<K> packer_;
};

}  // namespace weir::detail

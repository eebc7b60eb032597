// One key's items in the order of their `time`. Most keys have very few, which are held in place or in a small array.
// A hot key's move to a tree, so that each costs a logarithm, and are saved as they change. Not thread-safe.
#pragma once

#include <algorithm>
#include <set>
#include <variant>

#include "weir/detail/stamp.hpp"
#include "weir/detail/state/stored.hpp"

namespace weir::detail {

/// Items of one time go by their `tie_breaker()` if they have one, and otherwise in the order inserted.
struct TimelineOrder {
  using is_transparent = void;

  template <class Item>
  bool operator()(const Item& left, const Item& right) const {
    if constexpr (requires { left.tie_breaker(); }) {
      if (left.time == right.time) return left.tie_breaker() < right.tie_breaker();
    }
    return left.time < right.time;
  }
  bool operator()(const auto& item, Time time) const { return item.time < time; }
  bool operator()(Time time, const auto& item) const { return time < item.time; }
};

/// A hot key's items. It knows how they differ from the list that was last saved: some have gone from its front, some
/// from its back, and those from `unsaved` on follow what is left.
template <class Item>
struct TimelineTree {
  using Items = std::multiset<Item, TimelineOrder, StateAllocator<Item>>;

  explicit TimelineTree(StateMemory& memory) : items(StateAllocator<Item>(memory)), unsaved(items.end()) {}

  [[gnu::noinline]] void insert(Item&& item) {
    unsave_while([&](const Item& saved) { return TimelineOrder{}(item, saved); });
    const auto added = items.insert(items.end(), std::move(item));
    if (unsaved == items.end() || TimelineOrder{}(*added, *unsaved)) unsaved = added;
  }

  /// The first item of that time.
  Item take(Time time) {
    const auto at = items.begin()->time == time ? items.begin() : items.lower_bound(time);
    if (at != items.begin()) unsave_from(time);
    if (at == unsaved) {
      ++unsaved;
    } else if (at == items.begin()) {
      ++gone_from_front;
    }
    return std::move(items.extract(at).value());
  }

  [[gnu::noinline]] void unsave_from(Time time) {
    unsave_while([&](const Item& saved) { return saved.time >= time; });
  }
  void unsave_while(auto test) {
    for (; unsaved != items.begin() && test(*std::prev(unsaved)); --unsaved) ++gone_from_back;
  }

  Items items;
  typename Items::iterator unsaved;
  std::uint64_t gone_from_front = 0;
  std::uint64_t gone_from_back = 0;
  bool was_saved = false;
};

template <class Item, std::size_t InPlace>
class Timeline {
 public:
  /// All the items; or how many have gone from the front and from the back, and those that follow.
  using WeirSavedAs = std::variant<std::vector<Item>, std::tuple<std::uint64_t, std::uint64_t, std::vector<Item>>>;
  using WeirHoldsValues = void;
  static constexpr bool holds_heap = owns_heap<Item>();

  Timeline() {}  // NOLINT(modernize-use-equals-default): `= default` would have each new entry zero the room.
  Timeline(Timeline&& other) noexcept : count_(other.count_), room_(other.room_) {
    if (room_ == InPlace) {
      std::uninitialized_move_n(other.few(), count_, few());
      other.clear();
    } else {
      elsewhere_ = other.elsewhere_;
      other.count_ = 0;
      other.room_ = InPlace;
    }
  }
  ~Timeline() { clear(); }

  [[nodiscard]] bool empty() const { return count_ == 0 && room_ != in_tree; }
  [[nodiscard]] std::size_t size() const { return room_ == in_tree ? tree().items.size() : count_; }

  /// Null if there is none. An item stays valid until the timeline changes.
  [[nodiscard]] const Item* first() const {
    return count_ > 0 ? few() : room_ == in_tree ? &*tree().items.begin() : nullptr;
  }
  [[nodiscard]] const Item* first_from(Time from) const {
    if (room_ == in_tree) [[unlikely]] {
      const auto found = tree().items.lower_bound(from);
      return found == tree().items.end() ? nullptr : &*found;
    }
    for (const Item *item = few(), *end = item + count_; item != end; ++item) {
      if (item->time >= from) return item;
    }
    return nullptr;
  }

  /// Calls `visit(item)` for those from `from` to `to`, both included.
  template <class Visit>
  void visit(Time from, Time to, Visit visit_item) const {
    if (room_ == in_tree) [[unlikely]] {
      const auto& items = tree().items;
      for (auto at = items.lower_bound(from); at != items.end() && at->time <= to; ++at) visit_item(*at);
    }
    for (const Item *item = few(), *end = item + count_; item != end; ++item) {
      if (from <= item->time && item->time <= to) visit_item(*item);
    }
  }

  /// For a change to one of its items that keeps their order.
  Item& change(const Item& item) {
    if (room_ == in_tree) tree().unsave_from(item.time);
    return const_cast<Item&>(item);
  }

  /// Calls `change_item(item)` for each, from the last to the first. The changes must keep their order.
  template <class Change>
  void change_from_last(Change change_item) {
    if (room_ == in_tree) {
      auto& items = tree().items;
      tree().unsave_from(minus_infinity);
      for (auto at = items.rbegin(); at != items.rend(); ++at) change_item(const_cast<Item&>(*at));
    }
    for (std::size_t index = count_; index > 0; --index) change_item(few()[index - 1]);
  }

  /// Removes and returns an item that `first` or `first_from` gave.
  Item take(const Item* item) {
    if (room_ == in_tree) [[unlikely]] {
      return take_from_tree(item->time);
    }
    Item* at = const_cast<Item*>(item);
    Item taken = std::move(*at);
    for (Item* const last = few() + --count_; at != last; ++at) *at = std::move(at[1]);
    std::destroy_at(at);
    if (count_ == 0 && room_ != InPlace) clear();
    return taken;
  }

  void insert(Item&& item, StateMemory& memory) {
    if (count_ == room_ || room_ == in_tree) [[unlikely]] {
      if (!make_room(memory)) return tree().insert(std::move(item));
    }
    Item* const items = few();
    Item* at = std::construct_at(items + count_++, std::move(item));
    for (; at != items && TimelineOrder{}(*at, at[-1]); --at) std::swap(*at, at[-1]);
  }

  void clear() {
    std::destroy_n(few(), std::exchange(count_, 0));
    if (room_ != InPlace) free_elsewhere();
  }

  template <int Depth>
  void prefetch() const {
    if constexpr (Depth == 1) {
      detail::prefetch(few());
      detail::prefetch(reinterpret_cast<std::uintptr_t>(few()) + std::min<std::size_t>(count_ * sizeof(Item), 64) - 1);
      for (std::size_t offset = 128; offset < count_ * sizeof(Item) + 64; offset += 64)
        detail::prefetch(reinterpret_cast<std::uintptr_t>(few()) + offset - 1);
    }
    if (count_ == 0 || (room_ == InPlace) != (Depth == 1)) return;
    prefetch_held<1>(few()[0]);
    if constexpr (Depth == 2) prefetch_held<1>(few()[count_ - 1]);
  }

  void for_each_held(HeapWalk& walk) const {
    if (walk.enters(size())) visit(minus_infinity, plus_infinity, std::ref(walk));
  }

  [[nodiscard]] bool saves_in_parts() const { return room_ == in_tree && tree().items.size() > most_in_entry; }
  bool save(ByteWriter& out, bool whole) {
    if (room_ == in_tree) return save_tree(out, whole);
    detail::save(out, std::uint8_t{0});
    out.append_length(count_);
    for (std::size_t index = 0; index < count_; ++index) save_state(out, few()[index], true);
    return true;
  }

  [[gnu::cold]] void load(ByteReader& in, StateMemory& memory) {
    if (detail::load<bool>(in)) {
      const auto [from_front, from_back] = detail::load<std::pair<std::uint64_t, std::uint64_t>>(in);
      if (from_front > size() || from_back > size() - from_front) ByteReader::malformed();
      for (std::uint64_t left = from_front; left > 0; --left) take(first());
      for (std::uint64_t left = from_back; left > 0; --left) drop_last();
    } else {
      clear();
    }
    for (std::uint64_t left = in.take_length(); left > 0; --left) {
      Item item{};
      load_state(in, item, memory);
      insert(std::move(item), memory);
    }
  }

 private:
  using Tree = TimelineTree<Item>;
  static constexpr std::uint32_t in_tree = UINT32_MAX;
  static constexpr std::uint32_t most_in_array = 16;
  /// A long list is saved as several entries, so that no piece of a checkpoint is much larger than the others.
  static constexpr std::size_t most_in_entry = 1024;

  /// The items, unless they are in a tree.
  [[nodiscard]] Item* few() const {
    return static_cast<Item*>(room_ == InPlace ? const_cast<std::byte*>(in_place_) : elsewhere_);
  }
  [[nodiscard]] Tree& tree() const { return *static_cast<Tree*>(elsewhere_); }

  /// Returns false if the items are now in a tree.
  [[gnu::noinline]] bool make_room(StateMemory& memory) {
    if (room_ == in_tree) return false;
    const std::uint32_t count = count_;
    const std::uint32_t room = count == most_in_array ? in_tree : std::bit_ceil(count + 1);
    void* const block = memory.allocate(room == in_tree ? sizeof(Tree) : room * sizeof(Item));
    if (room == in_tree) {
      Tree& grown = *::new (block) Tree(memory);
      for (std::size_t index = 0; index < count; ++index) grown.insert(std::move(few()[index]));
    } else {
      std::uninitialized_move_n(few(), count, static_cast<Item*>(block));
    }
    clear();
    elsewhere_ = block;
    room_ = room;
    count_ = room == in_tree ? 0 : count;
    return room != in_tree;
  }

  [[gnu::noinline]] void free_elsewhere() {
    if (room_ == in_tree) std::destroy_at(&tree());
    StateMemory::free(elsewhere_, room_ == in_tree ? sizeof(Tree) : room_ * sizeof(Item));
    room_ = InPlace;
  }

  [[gnu::noinline]] Item take_from_tree(Time time) {
    Item taken = tree().take(time);
    if (tree().items.empty()) clear();
    return taken;
  }

  /// Only while loading, before the tree is first saved.
  void drop_last() {
    if (room_ != in_tree) return std::destroy_at(few() + --count_);
    auto& items = tree().items;
    items.erase(std::prev(items.end()));
    tree().unsaved = items.begin();
    if (items.empty()) clear();
  }

  [[gnu::cold]] bool save_tree(ByteWriter& out, bool whole) {
    Tree& hot = tree();
    const bool amends = std::exchange(hot.was_saved, true) && !whole;
    detail::save(out, amends);
    if (amends) save_all(out, hot.gone_from_front, hot.gone_from_back);
    hot.gone_from_front = hot.gone_from_back = 0;
    if (!amends) hot.unsaved = hot.items.begin();

    auto item = hot.unsaved;
    std::size_t count = 0;
    for (; hot.unsaved != hot.items.end() && count < most_in_entry; ++hot.unsaved) ++count;
    out.append_length(count);
    for (; item != hot.unsaved; ++item) save_state(out, const_cast<Item&>(*item), true);
    return hot.unsaved == hot.items.end();
  }

  /// 0 while the items are in a tree, which is never empty.
  std::uint32_t count_ = 0;
  /// How many items `few()` has room for, or `in_tree`.
  std::uint32_t room_ = InPlace;
  // NOLINTBEGIN(readability-identifier-naming): these are private members too.
  union {
    void* elsewhere_;
    alignas(Item) std::byte in_place_[InPlace == 0 ? 1 : InPlace * sizeof(Item)];
  };
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace weir::detail

// One key's items in the order of their `time`. Most keys have very few, which are held in place; a hot key's
// move to a tree, so that it costs a logarithm an item and never the square. Not thread-safe.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "weir/detail/stamp.hpp"
#include "weir/detail/state/table_memory.hpp"

namespace weir::detail {

template <class Item, std::size_t InPlace>
class Timeline {
 public:
  [[nodiscard]] std::size_t size() const { return many_ ? many_->size() : count_; }

  /// The first item at or after `from`, or null. Its time must be left as it is.
  Item* first_from(Time from) {
    if (many_) {
      const auto found = many_->lower_bound(from);
      return found == many_->end() ? nullptr : &found->second;
    }
    for (std::size_t i = 0; i < count_; ++i) {
      if (few_[i].time >= from) return &few_[i];
    }
    return nullptr;
  }
  Item* first() { return first_from(minus_infinity); }

  /// Removes and returns an item that `first_from` gave.
  Item take(Item* item) {
    Item taken = std::move(*item);
    if (many_) {
      many_->erase(many_->lower_bound(taken.time));
      if (many_->empty()) many_.reset();
    } else {
      --count_;
      if constexpr (InPlace > 1) {
        for (; item < few_.data() + count_; ++item) *item = std::move(item[1]);
      }
    }
    return taken;
  }

  /// After any others of the same time.
  void insert(Item item) {
    if (many_ || count_ == InPlace) {
      insert_in_tree(std::move(item));
      return;
    }
    std::size_t at = 0;
    if constexpr (InPlace > 1) {
      for (at = count_; at > 0 && few_[at - 1].time > item.time; --at) few_[at] = std::move(few_[at - 1]);
    }
    few_[at] = std::move(item);
    ++count_;
  }

  /// Calls `visit(item)` for those from `from` to `to`, both included.
  template <class Visit>
  void visit(Time from, Time to, Visit visit_item) {
    if (many_) {
      for (auto at = many_->lower_bound(from); at != many_->end() && at->first <= to; ++at) visit_item(at->second);
    }
    for (std::size_t i = 0; i < count_; ++i) {
      if (from <= few_[i].time && few_[i].time <= to) visit_item(few_[i]);
    }
  }

  /// As a `std::vector<Item>` is saved.
  void save(ByteWriter& out) const {
    out.append_length(size());
    if (many_) {
      for (const auto& [time, item] : *many_) detail::save(out, item);
    }
    for (std::size_t i = 0; i < count_; ++i) detail::save(out, few_[i]);
  }

  static Timeline load(ByteReader& in) {
    Timeline loaded;
    for (std::uint64_t left = in.take_length(); left > 0; --left) loaded.insert(detail::load<Item>(in));
    return loaded;
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return many_ ? detail::heap_bytes(*many_) : count_ * detail::heap_bytes(few_[0]);
  }

 private:
  [[gnu::noinline]] void insert_in_tree(Item item) {
    if (!many_) many_ = std::make_unique<std::multimap<Time, Item>>();
    const auto add = [&](Item& one) { many_->emplace_hint(many_->end(), Time(one.time), std::move(one)); };
    for (std::size_t i = 0; i < count_; ++i) add(few_[i]);
    count_ = 0;
    add(item);
  }

  std::size_t count_ = 0;
  std::unique_ptr<std::multimap<Time, Item>> many_;
  std::array<Item, InPlace> few_{};
};

}  // namespace weir::detail

// What senders put in parcels, and how an operator holds stragglers until their turn. Not thread-safe.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "weir/detail/emitter.hpp"
#include "weir/detail/state/key_table.hpp"

namespace weir::detail {

/// A key's share of a window: one record, or many folded together.
template <class K, class State>
struct Partial {
  [[no_unique_address]] K key{};
  Time time;
  State state{};

  friend constexpr auto weir_fields(Tag<Partial> /*record*/) {
    return std::tuple{member("key", &Partial::key), member("time", &Partial::time), member("state", &Partial::state)};
  }
};

/// A record whose effect depends on just when it is applied.
template <class Item>
struct Straggler {
  Stamp stamp;
  Item item;
  /// Filled in if it may turn out late.
  OriginalRecord original;
};
template <class Item>
WEIR_RECORD(Straggler<Item>, stamp, item, original)

template <class Item>
struct ParcelOf final : Parcel {
  [[nodiscard]] bool empty() const override { return items.empty() && stragglers.empty(); }
  void clear() override {
    // One flush of a large table should not leave every pooled parcel that large.
    if (items.capacity() > 16'384 && items.size() < items.capacity() / 4) items = std::vector<Item>();
    items.clear();
    stragglers.clear();
  }

  std::vector<Item> items;
  std::vector<Straggler<Item>> stragglers;
};

/// Picks the parcel for the lane that owns a key.
template <class Item>
class Router {
 public:
  explicit Router(std::span<Parcel* const> parcels) : parcels_(parcels) {}

  ParcelOf<Item>& operator()(std::uint64_t key_hash) const {
    return static_cast<ParcelOf<Item>&>(*parcels_[lane_of_group(group_of(key_hash), parcels_.size())]);
  }

 private:
  std::span<Parcel* const> parcels_;
};

/// How many items each stage of `run_pipeline` is ahead of the next: enough work to cover a miss to memory.
inline constexpr std::size_t pipeline_lead = 12;

/// For each index from `first` to `end`: `lookup = begin(index)` prefetches buckets, `narrow(lookup)` prefetches
/// entries, and `finish(index, lookup)` uses them. The stages overlap, so that memory and processor both stay busy.
/// Stops early if `finish` returns false, and returns the first index not finished.
template <class Begin, class Narrow, class Finish>
std::size_t run_pipeline(std::size_t first, std::size_t end, Begin begin, Narrow narrow, Finish finish) {
  std::array<decltype(begin(first)), std::bit_ceil(2 * pipeline_lead + 1)> ring;
  for (std::size_t step = 0, count = end - first; step < count + 2 * pipeline_lead; ++step) {
    if (step < count) ring[step % ring.size()] = begin(first + step);
    // Both differences wrap round until the stage has something to do.
    if (const std::size_t at = step - pipeline_lead; at < count) narrow(ring[at % ring.size()]);
    if (const std::size_t at = step - 2 * pipeline_lead; at < count && !finish(first + at, ring[at % ring.size()]))
      return first + at + 1;
  }
  return end;
}

/// Calls `apply(item, hash, table)` for each item, having prefetched its entry in the table that `table_of(item)`
/// gives.
template <class Item, class TableOf, class Apply>
void apply_prefetched(std::span<Item> items, TableOf table_of, Apply apply) {
  struct Lookup {
    std::remove_reference_t<decltype(table_of(items[0]))>* table;
    std::uint64_t hash;
  };
  run_pipeline(
      0, items.size(),
      [&](std::size_t index) {
        const Lookup lookup{&table_of(items[index]), hash_key(items[index].key)};
        lookup.table->prefetch_slot(lookup.hash);
        return lookup;
      },
      [](const Lookup& lookup) { lookup.table->prefetch_match(lookup.hash); },
      [&](std::size_t index, const Lookup& lookup) {
        apply(items[index], lookup.hash, *lookup.table);
        return true;
      });
}

/// Stragglers in replay order.
template <class Item>
class WaitingRoom {
 public:
  void add(Straggler<Item> straggler) {
    heap_.push_back(std::move(straggler));
    std::push_heap(heap_.begin(), heap_.end(), Later{});
  }

  /// Moves the watermark to the frontier's, stopping at each straggler's own on the way to apply it.
  /// `close_until(watermark)` is resumable, and so is this.
  template <class CloseUntil, class Apply>
  bool advance(const Stamp& frontier, CloseUntil close_until, Apply apply) {
    for (std::size_t applied = 0; applied < 1024; ++applied) {
      const bool straggler_next = !heap_.empty() && heap_.front().stamp < frontier;
      if (!close_until(straggler_next ? heap_.front().stamp.watermark : frontier.watermark)) return false;
      if (!straggler_next) return true;
      std::pop_heap(heap_.begin(), heap_.end(), Later{});
      apply(heap_.back());
      heap_.pop_back();
    }
    return false;
  }

  [[nodiscard]] const std::vector<Straggler<Item>>& all() const { return heap_; }

 private:
  struct Later {
    bool operator()(const Straggler<Item>& left, const Straggler<Item>& right) const {
      return left.stamp > right.stamp;
    }
  };

  std::vector<Straggler<Item>> heap_;
};

}  // namespace weir::detail

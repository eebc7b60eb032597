// What a sender has folded for each key and slice. All the slices share one dictionary of keys, so a key is added once
// rather than to each, and records that hop between slices still look in one table. Not thread-safe.
#pragma once

#include "weir/detail/state/key_table.hpp"
#include "weir/detail/state/sliced_state.hpp"

namespace weir::detail {

/// One slice's states, by the keys' numbers in the dictionary.
template <class State>
class FoldedSlice {
  struct Cell {
    State state{};
    [[no_unique_address]] HeapUse<State> heap;
  };

 public:
  explicit FoldedSlice(StateMemory& memory) : cells_(memory), used_(memory) {}
  ~FoldedSlice() { clear(); }

  /// It has room for the keys below this number.
  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  void resize(std::size_t keys) {
    cells_.resize(keys);
    used_.resize(keys);
  }
  /// Any number will do: a prefetch never faults.
  void prefetch(std::uint32_t key) const {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(cells_.data()) + key * sizeof(Cell);
    detail::prefetch(address);
    if constexpr (64 % sizeof(Cell) != 0) detail::prefetch(address + std::min<std::size_t>(sizeof(Cell) - 1, 64));
    if constexpr (sizeof(Cell) > 72) detail::prefetch(address + std::min<std::size_t>(sizeof(Cell) - 1, 128));
  }

  /// Holds the slice's pointers, so that a loop can keep them in registers. Valid until the slice is resized.
  struct Writer {
    /// Calls `change(state)`, and returns 1 if the key is new to the slice, or else 0.
    template <class Change>
    std::size_t update(std::uint32_t key, Change change) const {
      change(cells[key].state);
      cells[key].heap.update(cells[key].state, *memory);
      return 1U - std::exchange(used[key], 1);
    }

    Cell* cells;
    char8_t* used;
    std::size_t size;
    StateMemory* memory;
  };
  Writer writer() { return {cells_.data(), used_.data(), size(), &cells_.memory()}; }

  /// Calls `take(key, state)` for each key that it has, and returns how many those are.
  template <class Take>
  std::size_t take_all(Take take) {
    std::size_t count = 0;
    for (std::size_t key = 0; key < size(); ++key) {
      if (used_[key] == 0) continue;
      take(key, std::move(cells_[key].state));
      ++count;
    }
    return count;
  }

  void clear() {
    for (Cell& cell : cells_) cell.heap.release(cells_.memory());
    cells_.recycle();
    used_.recycle();
  }

 private:
  StateArray<Cell> cells_;
  StateArray<char8_t> used_;
};

template <class Key, class State>
class FoldedSlices {
 public:
  using Dictionary = DenseTable<Key, NoKey>;

  /// `most_bytes` bounds the slices' arrays.
  FoldedSlices(Slicing slicing, StateMemory& memory, std::size_t most_bytes)
      : most_cells_(std::min<std::size_t>(most_bytes / (sizeof(State) + 1), 1 << 19)),
        keys_(memory),
        slices_(std::move(slicing), memory) {}

  Dictionary& keys() { return keys_; }
  auto& at(Time time) { return slices_.at(time); }

  /// Gives the slice room for every key of the dictionary, unless that would be too much.
  bool make_room(FoldedSlice<State>& slice) {
    const std::size_t more = keys_.size() - slice.size();
    if (cells_ + more > most_cells_) return false;
    slice.resize(keys_.size());
    cells_ += more;
    return true;
  }
  /// The room in all the slices, used or not.
  [[nodiscard]] std::size_t cells() const { return cells_; }

  /// Calls `take(key, slice_start, state)` for all that the slices which close by `watermark` hold, and drops them.
  /// Returns how many calls it made.
  template <class Take>
  std::size_t take_until(Time watermark, Take take) {
    std::size_t taken = 0;
    for (auto* oldest = slices_.oldest(); oldest && oldest->slice.first_close <= watermark; oldest = slices_.oldest()) {
      const std::size_t count = oldest->content.take_all(
          [&](std::size_t key, State&& state) { take(keys_[key].key.ref(), oldest->slice.start, std::move(state)); });
      // Most of the dictionary has gone out of use, and only starting again is rid of that.
      if (oldest->content.size() > 8 * count + 64) watermark = plus_infinity;
      taken += count;
      cells_ -= oldest->content.size();
      slices_.drop_oldest();
    }
    if (slices_.oldest() == nullptr && keys_.size() > 0) keys_.clear();
    return taken;
  }

  /// Once all is taken: gives back the room that was kept for the next slices.
  void release_spare() {
    slices_.release_spare();
    keys_.shrink();
  }

 private:
  std::size_t most_cells_;
  std::size_t cells_ = 0;
  Dictionary keys_;
  SliceMap<FoldedSlice<State>> slices_;
};

}  // namespace weir::detail

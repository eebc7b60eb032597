// What a checkpoint needs to know of each entry of a table. Not thread-safe.
#pragma once

#include <cstdint>

#include "weir/detail/state/state_array.hpp"

namespace weir::detail {

/// A byte for each entry, apart from the entries so that finding the changed ones reads little.
class ChangeFlags {
 public:
  static constexpr std::uint8_t live = 1;
  /// Since the last barrier.
  static constexpr std::uint8_t changed = 2;
  /// The checkpoint of the last barrier holds it, or will.
  static constexpr std::uint8_t saved = 4;
  /// That checkpoint has yet to write it, and must do so before it changes.
  static constexpr std::uint8_t owed = 8;

  explicit ChangeFlags(StateMemory& memory) : flags_(memory) {}

  void add() { flags_.emplace_back(); }
  /// These two return the flags that the entry had.
  std::uint8_t mark_changed(std::size_t entry) { return set(entry, (get(entry) & saved) | live | changed); }
  std::uint8_t mark_erased(std::size_t entry) { return set(entry, 0); }
  void prefetch(std::uint32_t entry) const { detail::prefetch(flags_.data() + (entry < flags_.size() ? entry : 0)); }

  /// For a table that is renumbered: moves one entry's flags, and then keeps only so many.
  void move(std::size_t from, std::size_t to) { flags_[to] = flags_[from]; }
  void truncate(std::size_t count);

  [[nodiscard]] std::size_t count_changed() const;
  /// At a barrier: every live entry, or every changed one, becomes owed.
  void begin_save(bool everything);
  [[nodiscard]] bool is_owed(std::size_t entry) const { return (get(entry) & owed) != 0; }
  void mark_written(std::size_t entry) { set(entry, live | saved); }
  [[nodiscard]] bool saving() const { return next_owed_ < owed_end_; }

  /// Calls `write(entry)` for owed entries while it returns true. Returns whether none is left.
  template <class Write>
  bool save_some(Write write) {
    for (bool more = true; more && saving(); ++next_owed_) {
      if (!is_owed(next_owed_) && !skip_to_owed()) break;
      mark_written(next_owed_);
      more = write(next_owed_);
    }
    return !saving();
  }

 private:
  // Not a character type, whose stores would make the compiler reload every pointer in the loop around them.
  using Flag = char8_t;

  [[nodiscard]] std::uint8_t get(std::size_t entry) const { return flags_[entry]; }
  std::uint8_t set(std::size_t entry, unsigned flags) { return std::exchange(flags_[entry], static_cast<Flag>(flags)); }
  /// Returns whether there is one.
  bool skip_to_owed();

  StateArray<Flag> flags_;
  std::uint32_t next_owed_ = 0;
  std::uint32_t owed_end_ = 0;
};

}  // namespace weir::detail

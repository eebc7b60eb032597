// All that one lane of an operator keeps. The operator declares its parts as members; the runtime counts, saves and
// loads them through this, so the operator has no code for any of that. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <variant>
#include <vector>

#include "weir/detail/bytes.hpp"
#include "weir/detail/stamp.hpp"
#include "weir/detail/state/state_memory.hpp"

namespace weir::detail {

/// State is stored by key group, so that a restart can deal the groups to another number of workers.
inline constexpr std::size_t key_groups = 1024;

constexpr std::size_t group_of(std::uint64_t key_hash) { return key_hash % key_groups; }
constexpr std::size_t lane_of_group(std::size_t group, std::size_t lanes) { return group * lanes / key_groups; }

/// Takes one lane's saved entries, and hands them on a piece at a time so that they are never all in memory.
class StateWriter {
 public:
  explicit StateWriter(std::size_t piece_bytes) : piece_bytes_(piece_bytes) {}
  virtual ~StateWriter() = default;

  /// Where to write one entry.
  ByteWriter& entry(std::uint64_t key_hash) {
    if (is_full()) hand_on();
    if (group_of(key_hash) != group_) end_run();
    group_ = group_of(key_hash);
    ++entries_;
    return piece_.entries;
  }
  /// A piece is also the amount that a lane saves before it does other work.
  [[nodiscard]] bool is_full() const { return piece_.entries.size() >= piece_bytes_; }
  /// Does nothing if the piece is empty.
  void hand_on();
  /// Since it was made.
  [[nodiscard]] std::uint64_t entries() const { return entries_; }

  /// Entries in the order written, in runs of one key group each.
  struct Piece {
    std::uint64_t runs = 0;
    /// The group and the size of each run.
    ByteWriter contents;
    ByteWriter entries;
  };

 private:
  virtual void take(Piece piece) = 0;

  void end_run() {
    if (piece_.entries.size() == run_start_) return;
    ++piece_.runs;
    piece_.contents.append_length(group_);
    piece_.contents.append_length(piece_.entries.size() - std::exchange(run_start_, piece_.entries.size()));
  }

  std::size_t piece_bytes_;
  Piece piece_;
  std::size_t group_ = 0;
  std::size_t run_start_ = 0;
  std::uint64_t entries_ = 0;
};

class OperatorState;

/// One table of an operator. It has a type `Saved`, which is that of its entries in a checkpoint.
class StatePart {
 public:
  /// A checkpoint holds a transient part afresh, and adds to what it has of any other.
  enum class Lifetime : std::uint8_t { lasting, transient };

  /// An operator's parts are numbered in the order made, which is part of the stored format.
  StatePart(OperatorState& state, Lifetime lifetime);
  StatePart(const StatePart&) = delete;
  StatePart& operator=(const StatePart&) = delete;
  virtual ~StatePart() = default;

  [[nodiscard]] virtual std::size_t entries() const { return 0; }
  /// Added, changed or erased since the last barrier.
  [[nodiscard]] virtual std::size_t changed_entries() const { return 0; }
  /// For a part that forgets by time, and does not erase in the checkpoint: saved entries from before this are gone.
  [[nodiscard]] virtual Time kept_from() const { return minus_infinity; }
  /// At a barrier. The checkpoint gets every entry, or those that changed, as they are now.
  virtual void begin_save(bool everything) = 0;
  /// Each of these two writes until the writer is full, and returns whether its share is all written. The operator
  /// changes nothing until `save_first` is done, and then goes on between the calls of `save_some`.
  virtual bool save_first() { return true; }
  virtual bool save_some() { return true; }
  /// A restore reads entries oldest first, and a later one for a key replaces or amends an earlier one.
  virtual void load_entry(ByteReader& in) = 0;

 protected:
  ByteWriter& begin_entry(std::uint64_t key_hash) const {
    ByteWriter& out = group_.writer->entry(key_hash);
    if (group_.parts.size() > 1) out.append(&number_, 1);
    return out;
  }
  [[nodiscard]] bool may_write_more() const { return !group_.writer->is_full(); }

 private:
  friend class OperatorState;

  /// The parts of one lifetime.
  struct Group {
    std::vector<StatePart*> parts;
    StateWriter* writer = nullptr;
  };

  Group& group_;
  std::uint8_t number_;
};

/// The type of the entries that these parts save, given in the order made.
template <class... Parts>
using SavedEntryOf =
    std::conditional_t<sizeof...(Parts) == 1, std::tuple_element_t<0, std::tuple<typename Parts::Saved...>>,
                       std::variant<typename Parts::Saved...>>;

/// How far an operator had emitted when it was saved. A checkpoint does not wait for a long run of rows, so the lanes
/// may have differed, and a lane may now own key groups of several.
struct ResumePoint {
  [[nodiscard]] Time of_key(std::uint64_t key_hash) const {
    return by_group.empty() ? lowest : by_group[group_of(key_hash)];
  }

  /// Among the key groups of this lane.
  Time lowest = minus_infinity;
  Time highest = minus_infinity;
  /// Empty if they all agree.
  std::vector<Time> by_group;
};

class OperatorState {
 public:
  explicit OperatorState(StateMemory::Report report = {}) : memory_(std::move(report)) {}

  StateMemory& memory() { return memory_; }
  /// Without checkpoints, changes are not tracked.
  [[nodiscard]] bool is_saved() const { return lasting_.writer != nullptr; }
  [[nodiscard]] const ResumePoint& resumed() const { return resumed_; }

  // The rest is for the runtime. These two come before any part is made, and the writers outlive the parts.
  void save_to(StateWriter& lasting, StateWriter& transient);
  void resume_at(ResumePoint point) { resumed_ = std::move(point); }

  [[nodiscard]] std::size_t entries() const;
  [[nodiscard]] std::size_t changed_entries() const;
  /// One for each lasting part.
  [[nodiscard]] std::vector<Time> kept_from() const;
  /// As those of `StatePart`. Transient parts are written at once.
  void begin_save(bool everything);
  bool save_some();
  [[nodiscard]] bool may_change() const { return may_change_; }
  void load(std::string_view entries, StatePart::Lifetime lifetime);

 private:
  friend class StatePart;

  StatePart::Group& group(StatePart::Lifetime lifetime) {
    return lifetime == StatePart::Lifetime::lasting ? lasting_ : transient_;
  }

  StateMemory memory_;
  StatePart::Group lasting_;
  StatePart::Group transient_;
  ResumePoint resumed_;
  bool may_change_ = true;
};

}  // namespace weir::detail

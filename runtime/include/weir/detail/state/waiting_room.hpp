// Holds stragglers until their turn in replay order. Not thread-safe.
#pragma once

#include <algorithm>

#include "weir/detail/state/heap_use.hpp"
#include "weir/detail/state/key_hash.hpp"
#include "weir/detail/state/operator_state.hpp"
#include "weir/detail/state/state_array.hpp"

namespace weir::detail {

/// `Straggler` has a `stamp`, and an `item` with a `key`.
template <class Straggler>
class WaitingRoom final : public StatePart {
 public:
  using Saved = Straggler;

  explicit WaitingRoom(OperatorState& state) : StatePart(state, Lifetime::transient), heap_(state.memory()) {}

  [[gnu::cold]] void add(Straggler&& straggler) {
    const std::size_t bytes = heap_bytes(straggler);
    heap_.emplace_back(Waiting{std::move(straggler), bytes});
    std::push_heap(heap_.begin(), heap_.end());
    heap_.memory().add(bytes);
  }

  /// Moves the watermark to the frontier's, stopping at each straggler's own on the way to apply it, which takes one
  /// from `budget`. `close_until(watermark)` returns false to be called again after a break, and so does this.
  template <class CloseUntil, class Apply>
  bool advance(const Stamp& frontier, std::size_t& budget, CloseUntil close_until, Apply apply) {
    for (;;) {
      const bool straggler_next = !heap_.empty() && heap_[0].straggler.stamp < frontier;
      if (!close_until(straggler_next ? heap_[0].straggler.stamp.watermark : frontier.watermark)) return false;
      if (!straggler_next) return true;
      if (budget == 0) return false;
      --budget;
      apply(take_first());
    }
  }

  [[gnu::cold]] void begin_save(bool /*everything*/) override {
    for (const Waiting& waiting : heap_)
      detail::save(begin_entry(hash_key(waiting.straggler.item.key)), waiting.straggler);
  }
  [[gnu::cold]] void load_entry(ByteReader& in) override { add(detail::load<Straggler>(in)); }

 private:
  struct Waiting {
    /// The heap has its greatest first.
    friend bool operator<(const Waiting& left, const Waiting& right) {
      return right.straggler.stamp < left.straggler.stamp;
    }

    Straggler straggler;
    std::size_t heap_bytes;
  };

  [[gnu::cold]] Straggler take_first() {
    std::pop_heap(heap_.begin(), heap_.end());
    Straggler first = std::move(heap_.back().straggler);
    heap_.memory().remove(heap_.back().heap_bytes);
    heap_.pop_back();
    heap_.shrink();
    return first;
  }

  StateArray<Waiting> heap_;
};

}  // namespace weir::detail

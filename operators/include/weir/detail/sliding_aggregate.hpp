// One key's aggregates over a window of slices that moves forward. Not thread-safe.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "weir/detail/stamp.hpp"
#include "weir/detail/state/heap_use.hpp"

namespace weir::detail {

/// Slides any one aggregate without subtracting. The newer slices have one total. For the older ones it keeps totals
/// from some slice on, and works out the next from those as the window moves.
template <class Part>
class TwoStacks {
 public:
  using State = typename Part::State;
  using WeirHoldsValues = void;
  static constexpr bool holds_heap = true;

  void add(const Part& part, Time slice, const State& state) {
    slice >= newer_from_ ? part.merge(newer_, state) : drop_totals_with(slice);
  }

  /// `newest` is the last slice in the window.
  void remove(Time slice, const State& /*state*/, Time newest) {
    if (slice >= newer_from_) {
      newer_from_ = newest + Duration{1};
      newer_ = State{};
    }
    drop_totals_with(slice);
  }

  /// `state_of(slot)` is the aggregate's state in one of the window's slices.
  template <class Slot, class StateOf>
  auto result(const Part& part, std::span<const Slot> slots, StateOf state_of) {
    const Time covered = older_.empty() ? newer_from_ : older_.back().first;
    auto left = static_cast<std::size_t>(std::ranges::lower_bound(slots, covered, {}, &Slot::start) - slots.begin());
    while (left > 0) {
      // A total for every slice would hold a set, say, once for each. Halving keeps a logarithm of them.
      const std::size_t from = owns_heap<State>() ? left / 2 : left - 1;
      State total = older_.empty() ? State{} : older_.back().second;
      while (left > from) part.merge(total, state_of(slots[--left]));
      older_.emplace_back(slots[from].start, std::move(total));
    }
    if (older_.empty()) return part.result(newer_);
    State total = older_.back().second;
    part.merge(total, newer_);
    return part.result(total);
  }

  void for_each_held(HeapWalk& walk) const {
    walk(newer_);
    walk(older_);
  }

 private:
  void drop_totals_with(Time slice) {
    while (!older_.empty() && older_.back().first <= slice) older_.pop_back();
  }

  Time newer_from_ = minus_infinity;
  State newer_{};
  /// (slice, the total from it up to `newer_from_`), oldest last.
  std::vector<std::pair<Time, State>> older_;
};

/// An aggregate may have a better way of its own, with the same functions.
template <class Part>
struct SlidingWay {
  using Type = TwoStacks<Part>;
};
template <class Part>
  requires requires { typename Part::Fold::Sliding; }
struct SlidingWay<Part> {
  using Type = typename Part::Fold::Sliding;
};

/// `Content` is a slice's table, in which the key's state stays. It must outlast its place in the window.
template <class Aggregation, class Content>
class SlidingAggregate {
 public:
  using WeirHoldsValues = void;
  static constexpr bool holds_heap = true;

  [[nodiscard]] bool empty() const { return first_ == slots_.size(); }

  /// `added` has been merged into the entry, or is all of it.
  void add(const Aggregation& aggregation, Time start, const Content& content, std::uint32_t entry,
           const typename Aggregation::State& added) {
    const auto at = std::ranges::lower_bound(slots_.begin() + first_, slots_.end(), start, {}, &Slot::start);
    if (at == slots_.end() || at->start != start) slots_.insert(at, {start, &content, entry});
    for_each_part([&]<std::size_t Index>() {
      std::get<Index>(ways_).add(std::get<Index>(aggregation.parts()), start, std::get<Index>(added));
    });
  }

  void remove_before(Time start) {
    for (; !empty() && slots_[first_].start < start; ++first_) {
      const Slot& slot = slots_[first_];
      for_each_part([&]<std::size_t Index>() {
        std::get<Index>(ways_).remove(slot.start, std::get<Index>(slot.state()), slots_.back().start);
      });
    }
    if (2 * first_ > slots_.size()) slots_.erase(slots_.begin(), slots_.begin() + std::exchange(first_, 0));
  }

  typename Aggregation::Result result(const Aggregation& aggregation) {
    const auto slots = std::span<const Slot>(slots_).subspan(first_);
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return typename Aggregation::Result(
          std::get<Index>(ways_).result(std::get<Index>(aggregation.parts()), slots, PartOf<Index>{})...);
    }(Each{});
  }

  void for_each_held(HeapWalk& walk) const {
    walk(slots_);
    walk(ways_);
  }

 private:
  struct Slot {
    [[nodiscard]] const typename Aggregation::State& state() const { return (*content)[entry].value; }

    Time start;
    const Content* content;
    std::uint32_t entry;
  };
  template <std::size_t Index>
  struct PartOf {
    const auto& operator()(const Slot& slot) const { return std::get<Index>(slot.state()); }
  };

  template <class... Parts>
  static std::tuple<typename SlidingWay<Parts>::Type...> ways_of(const std::tuple<Parts...>&);
  using Ways = decltype(ways_of(std::declval<const Aggregation&>().parts()));
  using Each = std::make_index_sequence<std::tuple_size_v<Ways>>;

  static void for_each_part(auto visit) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) { (visit.template operator()<Index>(), ...); }(Each{});
  }

  /// The window's slices that have the key, oldest first, from `first_` on.
  std::vector<Slot> slots_;
  std::size_t first_ = 0;
  Ways ways_;
};

}  // namespace weir::detail

// Keyed state in which each key has one timer, set for the next time that something of its own is due.
// Not thread-safe.
#pragma once

#include "weir/detail/state/key_table.hpp"
#include "weir/detail/state/timer_queue.hpp"

namespace weir::detail {

/// How many rows, or keys, an operator handles before it lets its worker do something else.
inline constexpr std::size_t work_quantum = 4096;

template <class V>
struct Timed {
  [[nodiscard]] std::size_t heap_bytes() const { return detail::heap_bytes(state); }

  V state{};
  Time timer = plus_infinity;
};

template <class K, class V>
class TimedTable : public StateTable<K, Timed<V>> {
 public:
  /// As the time that a key is next due: it stays, though nothing ever will be.
  static constexpr Time kept_without_timer = plus_infinity - Duration{1};

  /// Makes the entry's timer no later than `due`. A timer that it replaces stays in the queue, and is ignored.
  void arm(std::uint32_t entry, Time due) {
    Time& timer = (*this)[entry].value.timer;
    if (timer <= due) return;
    timer = due;
    if (due != kept_without_timer) timers_.add(due, entry);
  }

  /// Calls `fire(key, state)` for each key whose timer is due by `until`. It returns when the key is next due:
  /// plus infinity to erase it, or minus infinity to be called again after a break. Resumable, as
  /// `Operator::advance` is.
  template <class Fire>
  bool expire(Time until, Fire fire) {
    if (due_.empty()) timers_.collect(until, due_);
    for (const std::size_t end = std::min(due_.size(), next_due_ + work_quantum); next_due_ < end; ++next_due_) {
      prefetch_ahead();
      const auto [due, entry] = due_[next_due_];
      if (!this->in_range(entry) || (*this)[entry].value.timer != due) continue;
      auto& [key, timed] = (*this)[entry];
      const Time next = fire(std::as_const(key), timed.state);
      if (next == minus_infinity) return false;
      if (next == plus_infinity) {
        this->erase(entry, hash_key(key));
      } else {
        this->mark_changed(entry);
        timed.timer = plus_infinity;
        arm(entry, next);
      }
    }
    if (next_due_ < due_.size()) return false;
    due_.clear();
    next_due_ = 0;
    return true;
  }

  /// Replaces a key's state with a restored one, next due at `due`; plus infinity erases it.
  void restore(const K& key, V state, Time due) {
    const std::uint64_t hash = hash_key(key);
    const std::uint32_t entry = this->find_or_add(key, hash);
    if (due == plus_infinity) {
      this->erase(entry, hash);
      return;
    }
    (*this)[entry].value.state = std::move(state);
    arm(entry, due);
  }

  [[nodiscard]] StateSize measure() const { return {this->size(), this->bytes() + timers_.bytes()}; }

 private:
  void prefetch_ahead() {
    constexpr std::size_t distance = 12;
    if (next_due_ + 2 * distance >= due_.size()) return;
    this->prefetch_entry(due_[next_due_ + 2 * distance].entry);
    if (const std::uint32_t entry = due_[next_due_ + distance].entry; this->in_range(entry)) {
      this->prefetch_slot(hash_key((*this)[entry].key));
    }
  }

  TimerQueue timers_;
  std::vector<TimerQueue::Timer> due_;
  std::size_t next_due_ = 0;
};

}  // namespace weir::detail

// The rules of weir's results as a slow program: one thread, replay order, whole streams in memory.
// It shares no code with the engine.
#pragma once

#include <array>
#include <map>
#include <set>

#include "operators/job_spec.hpp"

namespace weir::test::reference {

inline constexpr Time before_all = Time::min();
inline constexpr Time after_all = Time::max();

inline Time less(Time watermark, Duration lag) { return watermark == before_all ? watermark : watermark - lag; }

struct Item {
  Event event;
  /// Its partition's, when it was read. An operator's row is never a straggler, so it has none.
  Time watermark = before_all;
  /// The input's node, the partition and the position, and then its number among the records made of each before it.
  std::vector<std::size_t> place{};
  bool from_operator = false;
};

inline bool read_earlier(const Item& one, const Item& other) {
  return std::tie(one.watermark, one.place) < std::tie(other.watermark, other.place);
}
inline bool happened_earlier(const Item& one, const Item& other) {
  return std::tie(one.event.time, one.place) < std::tie(other.event.time, other.place);
}

struct Result {
  void emit(const Event& event, std::size_t output = 0, std::vector<std::size_t> place = {}) {
    outputs.at(output).push_back({event, before_all, std::move(place), true});
    last_time = std::max(last_time, event.time);
  }

  /// In replay order.
  std::array<std::vector<Item>, 2> outputs;
  std::vector<Item> late;
  std::uint64_t partly_late = 0;
  /// The last watermark before the end of the input, and the highest event time so far along the way.
  Time last_watermark = before_all;
  Time last_time = before_all;
};

inline void replay(const NodeSpec& input, std::size_t node, bool recount, Result& result) {
  std::set<std::tuple<Time, std::size_t, std::size_t>> heads;
  for (std::size_t partition = 0; partition < input.partitions.size(); ++partition)
    heads.emplace(before_all, partition, 0);
  while (!heads.empty()) {
    const auto [watermark, partition, position] = heads.extract(heads.begin()).value();
    result.last_watermark = std::max(result.last_watermark, watermark);
    if (position == input.partitions[partition].size()) continue;
    const Event& event = input.partitions[partition][position];
    result.outputs[0].push_back({event, watermark, {node, partition, position}});
    result.last_time = std::max(result.last_time, event.time);
    heads.emplace(recount ? watermark : std::max(watermark, event.time - input.span), partition, position + 1);
  }
}

class Windowing {
 public:
  Windowing(const NodeSpec& spec, Result& result) : spec_(spec), result_(result) {}

  void advance(Time watermark) {
    while (!open_.empty() && std::get<0>(*open_.begin()) <= watermark) {
      const auto [end, key, start] = open_.extract(open_.begin()).value();
      emit_empty_until(end - Duration{1});
      emit(key, {start, end}, Change::result);
      watermark_ = end;
    }
    if (watermark != after_all) emit_empty_until(watermark);
    watermark_ = watermark;
  }

  void add(const Item& item) {
    const std::int64_t key = spec_.keyed ? item.event.key : 0;
    std::vector<Bounds> windows =
        spec_.kind == Kind::session ? std::vector{merge_sessions(key, item.event.time)} : holding(item.event.time);
    const bool missed_some = std::erase_if(windows, [&](const Bounds& bounds) { return forgotten(bounds); }) > 0;
    if (windows.empty()) result_.late.push_back(item);
    if (missed_some && !windows.empty()) ++result_.partly_late;
    for (const Bounds& bounds : windows) {
      held_[key][bounds].push_back(item);
      if (bounds.second <= watermark_) {
        emit(key, bounds, Change::correction);
      } else {
        open_.emplace(bounds.second, key, bounds.first);
      }
    }
  }

 private:
  using Bounds = std::pair<Time, Time>;

  [[nodiscard]] bool forgotten(const Bounds& bounds) const { return bounds.second + spec_.lateness <= watermark_; }

  [[nodiscard]] std::vector<Bounds> holding(Time time) const {
    const auto [size, hop, offset] = spec_.windows;
    std::vector<Bounds> windows;
    Time start = Time{offset} + ((time - size - Time{offset}) / hop - 1) * hop;
    for (; start <= time; start += hop) {
      if (time < start + size) windows.emplace_back(start, start + size);
    }
    return windows;
  }

  Bounds merge_sessions(std::int64_t key, Time time) {
    auto& sessions = held_[key];
    std::erase_if(sessions, [&](const auto& session) { return forgotten(session.first); });
    Bounds merged{time, time + spec_.span};
    std::vector<Bounds> overlapping;
    for (const auto& [bounds, items] : sessions) {
      if (bounds.first >= time + spec_.span || bounds.second <= time) continue;
      overlapping.push_back(bounds);
      merged = {std::min(merged.first, bounds.first), std::max(merged.second, bounds.second)};
    }
    for (const Bounds& bounds : overlapping) {
      if (bounds == merged) continue;
      if (open_.erase({bounds.second, key, bounds.first}) == 0) emit(key, bounds, Change::retraction);
      for (const Item& item : sessions[bounds]) sessions[merged].push_back(item);
      sessions.erase(bounds);
    }
    return merged;
  }

  void emit_empty_until(Time until) {
    if (!spec_.emit_empty || result_.outputs[0].empty()) return;
    for (Time end = holding(watermark_).front().second; end <= until; end += spec_.windows.hop)
      emit(0, {end - spec_.windows.size, end}, Change::result);
  }

  void emit(std::int64_t key, const Bounds& bounds, Change change) {
    Figures figures;
    auto& [count, total, first_id, last_id] = figures;
    const Item* earliest = nullptr;
    const Item* latest = nullptr;
    for (const Item& item : held_[key][bounds]) {
      ++count;
      total += item.event.id;
      if (earliest == nullptr || happened_earlier(item, *earliest)) earliest = &item;
      if (latest == nullptr || !happened_earlier(item, *latest)) latest = &item;
      first_id = earliest->event.id;
      last_id = latest->event.id;
    }
    result_.emit(window_event(key, bounds.first, bounds.second, figures, change));
  }

  const NodeSpec& spec_;
  Result& result_;
  Time watermark_ = before_all;
  std::map<std::int64_t, std::map<Bounds, std::vector<Item>>> held_;
  /// (end, key, start)
  std::set<std::tuple<Time, std::int64_t, Time>> open_;
};

inline void window(const NodeSpec& spec, const std::vector<Item>& items, Result& result) {
  Windowing windowing(spec, result);
  for (const Item& item : items) {
    windowing.advance(item.watermark);
    windowing.add(item);
  }
  windowing.advance(result.last_watermark);
  windowing.advance(after_all);
}

/// The records that are not late for a join or a `process`, by key and in event-time order.
inline std::map<std::int64_t, std::vector<Item>> in_time(std::vector<Item> items, Duration lateness, Result& result) {
  std::stable_sort(items.begin(), items.end(), happened_earlier);
  std::map<std::int64_t, std::vector<Item>> by_key;
  for (const Item& item : items) {
    if (item.event.time + lateness < item.watermark) {
      result.late.push_back(item);
    } else {
      by_key[item.event.key].push_back(item);
    }
  }
  return by_key;
}

/// One key of a join, given its records in replay order.
class KeyJoin {
 public:
  KeyJoin(const JoinOptions& options, Result& result) : options_(options), result_(result) {}

  void add(const Event& event, bool is_right) {
    Held held{event.time + (is_right ? -options_.lower : options_.upper), is_right, event};
    for (Held& other : held_) {
      if (other.is_right == is_right) continue;
      const Event& left = is_right ? other.event : event;
      const Event& right = is_right ? event : other.event;
      if (right.time < left.time + options_.lower || right.time > left.time + options_.upper) continue;
      result_.emit(join_event(left, right, options_));
      held.matched = other.matched = true;
    }
    const auto order = [](const Held& one) { return std::pair(one.last_chance, one.is_right); };
    held_.insert(std::ranges::upper_bound(held_, order(held), {}, order), held);
  }

  /// Of the records that nothing at `horizon` or later can match.
  void forget(Time horizon) {
    for (; !held_.empty() && held_.front().last_chance < horizon; held_.erase(held_.begin())) {
      const auto& [last_chance, is_right, event, matched] = held_.front();
      if (matched ||
          (options_.kind != JoinKind::full && options_.kind != (is_right ? JoinKind::right : JoinKind::left)))
        continue;
      result_.emit(is_right ? join_event(std::nullopt, event, options_) : join_event(event, std::nullopt, options_));
    }
  }

 private:
  struct Held {
    Time last_chance;
    bool is_right;
    Event event;
    bool matched = false;
  };

  const JoinOptions& options_;
  Result& result_;
  std::vector<Held> held_;
};

inline void join(const NodeSpec& spec, const std::vector<Item>& left_items, const std::vector<Item>& right_items,
                 Result& result) {
  // An operator's row is read when the watermark is at its time.
  const auto read_at = [](const Item& item) { return item.from_operator ? item.event.time : item.watermark; };
  std::map<std::int64_t, std::vector<std::pair<Item, bool>>> by_key;
  for (const bool is_right : {false, true}) {
    for (const auto& [key, items] : in_time(is_right ? right_items : left_items, spec.lateness, result)) {
      for (const Item& item : items) by_key[key].emplace_back(item, is_right);
    }
  }
  for (auto& [key, records] : by_key) {
    std::ranges::stable_sort(records, {}, [&](const auto& one) {
      return std::tuple(read_at(one.first), one.first.from_operator, one.first.place);
    });
    KeyJoin joining(spec.join, result);
    for (const auto& [item, is_right] : records) {
      joining.forget(less(read_at(item), spec.lateness));
      joining.add(item.event, is_right);
    }
    joining.forget(after_all);
  }
}

/// One key of a `process`, and the context that its functions get.
class KeyLife {
 public:
  KeyLife(std::int64_t key, const std::vector<Item>& events, const Chronicle& logic, Result& result)
      : key_(key), events_(events), logic_(logic), result_(result) {}

  /// Timers that timers set beyond `last_timer` are dropped.
  void run_until(Time horizon, Time last_timer) {
    for (;;) {
      const Time record = next_ < events_.size() ? events_[next_].event.time : after_all;
      if (!timers_.empty() && *timers_.begin() <= std::min(record, horizon)) {
        now_ = std::max(now_, timers_.extract(timers_.begin()).value());
        last_timer_ = last_timer;
        place_ = {SIZE_MAX, 0};
        logic_(*this);
      } else if (record < horizon) {
        now_ = record;
        last_timer_ = after_all;
        place_ = events_[next_].place;
        place_.push_back(0);
        logic_(events_[next_++].event, *this);
      } else {
        return;
      }
    }
  }

  [[nodiscard]] std::int64_t key() const { return key_; }
  [[nodiscard]] Time time() const { return now_; }
  History& state() { return state_ ? *state_ : state_.emplace(); }
  [[nodiscard]] bool has_state() const { return state_.has_value(); }
  void clear_state() { state_.reset(); }
  void set_timer(Time due) {
    if (due <= last_timer_) timers_.insert(due);
  }
  void cancel_timer(Time due) { timers_.erase(due); }
  template <std::size_t Output>
  void emit(const Event& event) {
    result_.emit(event, Output, place_);
    ++place_.back();
  }

 private:
  std::int64_t key_;
  const std::vector<Item>& events_;
  Chronicle logic_;
  Result& result_;
  std::size_t next_ = 0;
  /// Of the next row.
  std::vector<std::size_t> place_;
  Time now_ = before_all;
  Time last_timer_ = after_all;
  std::optional<History> state_;
  std::set<Time> timers_;
};

inline void process(const NodeSpec& spec, const std::vector<Item>& items, Result& result) {
  const Time last_time = result.last_time;
  for (const auto& [key, events] : in_time(items, spec.lateness, result)) {
    KeyLife life(key, events, {spec.span, spec.periodic}, result);
    life.run_until(less(result.last_watermark, spec.lateness), after_all);
    life.run_until(after_all, last_time);
  }
}

inline void deduplicate(const NodeSpec& spec, const std::vector<Item>& items, Result& result) {
  for (const auto& [key, events] : in_time(items, spec.lateness, result)) {
    Time free_from = before_all;
    for (const Item& item : events) {
      if (item.event.time < free_from) continue;
      result.emit(item.event, 0, item.place);
      free_from = item.event.time + spec.span;
    }
  }
}

inline std::vector<Event> step(const NodeSpec& spec, const Event& event) {
  if (spec.kind == Kind::map) return {rekeyed(event, spec.salt)};
  if (spec.kind == Kind::level) return {levelled(event)};
  if (spec.kind == Kind::flat_map) return copies_of(event, spec.salt);
  return passes(event, spec.salt) ? std::vector{event} : std::vector<Event>{};
}

/// The result of the node that follows those in `earlier`.
inline Result evaluate(const JobSpec& job, const std::vector<Result>& earlier) {
  const NodeSpec& spec = job.nodes[earlier.size()];
  const auto from = [&](std::size_t parent) -> const std::vector<Item>& {
    return earlier[spec.parents[parent].node].outputs.at(spec.parents[parent].output);
  };
  Result result;
  for (const Parent& parent : spec.parents) {
    result.last_watermark = std::max(result.last_watermark, earlier[parent.node].last_watermark);
    result.last_time = std::max(result.last_time, earlier[parent.node].last_time);
  }
  if (spec.kind == Kind::input) {
    replay(spec, earlier.size(), job.recount, result);
  } else if (spec.kind == Kind::merge) {
    std::merge(from(0).begin(), from(0).end(), from(1).begin(), from(1).end(), std::back_inserter(result.outputs[0]),
               read_earlier);
  } else if (spec.kind == Kind::fixed || spec.kind == Kind::session) {
    window(spec, from(0), result);
  } else if (spec.kind >= Kind::join) {
    if (spec.kind == Kind::join) join(spec, from(0), from(1), result);
    if (spec.kind == Kind::process) process(spec, from(0), result);
    if (spec.kind == Kind::deduplicate) deduplicate(spec, from(0), result);
    result.last_watermark = less(result.last_watermark, spec.lateness);
  } else {
    for (const Item& item : from(0)) {
      std::size_t made = 0;
      for (const Event& event : step(spec, item.event)) {
        result.outputs[0].push_back({event, item.watermark, item.place, item.from_operator});
        result.outputs[0].back().place.push_back(made++);
      }
    }
  }
  return result;
}

}  // namespace weir::test::reference

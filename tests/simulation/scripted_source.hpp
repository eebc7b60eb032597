// A source whose records are in memory, and whose position is a count of them.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "simulation/dice.hpp"
#include "weir/detail/source.hpp"
#include "weir/record.hpp"

namespace weir::simulation {

/// One with a negative value is a bad record.
struct Event {
  Time time;
  std::string key;
  std::int64_t value = 0;
};
WEIR_RECORD(Event, time, key, value)

/// The events of each partition.
using Script = std::vector<std::vector<Event>>;

/// For one thread. Its partitions give chunks of any size, and now and then have nothing yet.
class ScriptedSource final : public detail::Source {
 public:
  /// Borrows the script. The first `live_partitions` go quiet after their last event, rather than end.
  ScriptedSource(const Script& script, std::uint64_t seed, std::size_t live_partitions = 0)
      : script_(script), dice_(seed), live_partitions_(live_partitions) {}

  [[nodiscard]] detail::SourceTraits traits() const override { return {.endless = is_endless}; }
  std::unique_ptr<detail::Chunk> make_chunk() override { return std::make_unique<Slice>(); }

  Partitions open(const detail::SourceStart& start) override {
    wake_ = start.wake;
    Partitions partitions;
    for (std::uint32_t number = 0; number < script_.size(); ++number) {
      if (!start.port.shard.owns(number)) continue;
      const auto saved = std::ranges::find(start.saved, number, &detail::PartitionPosition::number);
      const std::size_t next = saved == start.saved.end() ? 0 : std::stoul(saved->position);
      partitions.push_back(std::make_unique<Reader>(*this, number, next));
    }
    return partitions;
  }

  /// As a topic is, whose partitions may grow in number.
  bool is_endless = false;

 private:
  struct Slice final : detail::Chunk {
    void decode(detail::Decoded& out) override {
      auto* records = reinterpret_cast<Event*>(out.records.reserve(end - first));
      good.clear();
      for (std::size_t line = first; line < end; ++line) {
        if ((*events)[line].value < 0) {
          out.bad.push_back({place(line), "a negative value", (*events)[line].key, out.count});
        } else {
          records[out.count++] = (*events)[line];
          good.push_back(line);
        }
      }
    }
    std::string where(std::size_t index) override { return place(good.at(index)); }
    std::string text(std::size_t index) override { return std::to_string((*events)[good.at(index)].value); }
    std::string original_json(std::size_t index) override { return "{\"value\":" + text(index) + "}"; }
    [[nodiscard]] std::string place(std::size_t line) const { return partition + ":" + std::to_string(line); }

    const std::vector<Event>* events = nullptr;
    std::string partition;
    std::size_t first = 0;
    std::size_t end = 0;
    std::vector<std::size_t> good;
  };

  class Reader final : public detail::Partition {
   public:
    Reader(ScriptedSource& source, std::uint32_t number, std::size_t next)
        : source_(source), number_(number), next_(next) {}

    [[nodiscard]] std::uint32_t number() const override { return number_; }
    [[nodiscard]] std::string name() const override { return "p" + std::to_string(number_); }
    [[nodiscard]] std::string position() override { return std::to_string(next_); }

    detail::Taken take(detail::Chunk& chunk, std::size_t max_records) override {
      Dice& dice = source_.dice_;
      const std::vector<Event>& events = source_.script_[number_];
      // Idleness needs a silence that nothing interrupts.
      if (source_.is_endless && next_ == events.size()) return {Poll::caught_up};
      if (dice.one_in(12)) {
        if (!dice.one_in(4)) source_.wake_();
        return {dice.pick({Poll::waiting, Poll::caught_up})};
      }
      if (next_ == events.size()) return {number_ < source_.live_partitions_ ? Poll::caught_up : Poll::ended};
      auto& slice = static_cast<Slice&>(chunk);
      slice.events = &events;
      slice.partition = name();
      slice.first = next_;
      slice.end = next_ = std::min(events.size(), next_ + 1 + dice.below(max_records));
      return {Poll::records, slice.end - slice.first};
    }

   private:
    ScriptedSource& source_;
    std::uint32_t number_;
    std::size_t next_;
  };

  const Script& script_;
  Dice dice_;
  std::size_t live_partitions_;
  std::function<void()> wake_;
};

}  // namespace weir::simulation

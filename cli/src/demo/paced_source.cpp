#include "demo/paced_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <variant>

#include "weir/internal/field_access.hpp"

namespace weir::cli {
namespace {

using PacedValue = std::variant<Time, std::int64_t, std::string>;

PacedValue value_named(std::string_view field, const DemoEvent& event, Time opening) {
  if (field == "time") return opening + event.time;
  if (field == "fan") return fmt::format("fan-{}", event.fan);
  if (field == "hold") return fmt::format("hold-{}", event.hold);
  if (field == "show") return std::string(event.show);
  if (field == "city") return std::string(event.city);
  if (field == "status") return std::string(event.failed ? "failed" : "ok");
  if (field == "tickets") return event.tickets;
  if (field == "paise") return event.paise;
  throw Error(fmt::format("the demo has no values for the field '{}'", field));
}

void store_value(const detail::Field& field, const PacedValue& value, void* record) {
  detail::with_field_type(field.type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, Time> || std::is_same_v<T, std::string>) {
      detail::field_slot<T>(field, record) = std::get<T>(value);
    } else {
      detail::field_slot<T>(field, record) = static_cast<T>(std::get<std::int64_t>(value));
    }
  });
}

/// What a source shares with its partition and its chunks; only read once the source is open.
struct PacedScript {
  std::vector<DemoEvent> events;
  DemoClock clock;
  detail::Port port{};
};

class PacedChunk : public detail::Chunk {
 public:
  explicit PacedChunk(const PacedScript& script) : script_(script) {}

  void hold(std::size_t first, std::size_t count) {
    first_ = first;
    count_ = count;
  }

  void decode(detail::Decoded& out) override {
    const auto& schema = script_.port.schema;
    records_ = out.records.reserve(count_);
    for (std::size_t index = 0; index < count_; ++index) {
      for (const auto& field : schema.fields) {
        store_value(field, value_named(field.name, script_.events[first_ + index], script_.clock.opening),
                    records_ + index * schema.stride);
      }
    }
    out.count = count_;
  }

  std::string where(std::size_t index) override { return fmt::format("{}:{}", script_.port.name, first_ + index + 1); }
  std::string text(std::size_t index) override { return original_json(index); }

  std::string original_json(std::size_t index) override {
    std::string json;
    detail::append_json_record(script_.port.schema, records_ + index * script_.port.schema.stride, json);
    return json;
  }

 private:
  const PacedScript& script_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::byte* records_ = nullptr;
};

class PacedPartition : public detail::Partition {
 public:
  explicit PacedPartition(const PacedScript& script) : script_(script) {}

  [[nodiscard]] std::uint32_t number() const override { return 0; }
  [[nodiscard]] std::string name() const override { return "generator"; }
  std::string position() override { return std::to_string(next_); }
  [[nodiscard]] Extent extent() const override { return {.read = next_, .total = due_}; }

  detail::Taken take(detail::Chunk& chunk, std::size_t max_records) override {
    const auto& events = script_.events;
    if (next_ == events.size()) return {.poll = Poll::ended};
    const auto now = (std::chrono::steady_clock::now() - script_.clock.started) * script_.clock.speed;
    due_ =
        std::ranges::partition_point(events, [&](const auto& event) { return event.arrival <= now; }) - events.begin();
    const auto count = std::min(due_ - next_, max_records);
    // Taking each event as it falls due would keep a worker spinning.
    if (count == 0 || (count < least_batch && now - last_taken_ < least_pause * script_.clock.speed)) {
      return {.poll = count == 0 ? Poll::caught_up : Poll::waiting};
    }
    static_cast<PacedChunk&>(chunk).hold(next_, count);
    next_ += count;
    last_taken_ = now;
    return {.poll = Poll::records, .records = count};
  }

 private:
  static constexpr std::size_t least_batch = 64;
  static constexpr std::chrono::milliseconds least_pause{10};

  const PacedScript& script_;
  std::size_t next_ = 0;
  std::size_t due_ = 0;
  std::chrono::duration<double> last_taken_{};
};

class PacedSource : public detail::Source {
 public:
  explicit PacedSource(PacedScript script) : script_(std::move(script)) {}

  [[nodiscard]] detail::SourceTraits traits() const override { return {}; }
  std::unique_ptr<detail::Chunk> make_chunk() override { return std::make_unique<PacedChunk>(script_); }

  Partitions open(const detail::SourceStart& start) override {
    script_.port = start.port;
    Partitions partitions;
    partitions.push_back(std::make_unique<PacedPartition>(script_));
    return partitions;
  }

 private:
  PacedScript script_;
};

}  // namespace

std::shared_ptr<detail::Source> make_paced_source(std::vector<DemoEvent> events, const DemoClock& clock) {
  return std::make_shared<PacedSource>(PacedScript{.events = std::move(events), .clock = clock});
}

}  // namespace weir::cli

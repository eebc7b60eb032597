// Drives a Kafka source or sink through its interface, as the runtime would, for tests and benchmarks.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "weir/detail/sink.hpp"
#include "weir/detail/source.hpp"

namespace weir::test {

struct KafkaRow {
  Time time;
  std::string key;
  std::int64_t id = 0;

  static detail::Schema schema() {
    using detail::FieldType;
    return {.fields = {{.name = "time", .type = FieldType::time, .offset = offsetof(KafkaRow, time)},
                       {.name = "key", .type = FieldType::text, .offset = offsetof(KafkaRow, key)},
                       {.name = "id", .type = FieldType::int64, .offset = offsetof(KafkaRow, id)}},
            .stride = sizeof(KafkaRow),
            .time_field = 0,
            .key_fields = {1}};
  }

  static KafkaRow numbered(std::int64_t id) {
    return {.time = Time{std::chrono::seconds{1'700'000'000}}, .key = fmt::format("k{}", id % 7), .id = id};
  }

  /// What `numbered(id)` is as a message.
  static std::string json(std::int64_t id) {
    return fmt::format(R"({{"time":"2023-11-14T22:13:20.000Z","key":"k{}","id":{}}})", id % 7, id);
  }

  /// A line for each id in `[from, to)`.
  static std::string lines(std::int64_t from, std::int64_t to) {
    std::string text;
    for (std::int64_t id = from; id < to; ++id) text += json(id) + '\n';
    return text;
  }
};

struct KafkaRows final : detail::RecordBuffer {
  std::byte* reserve(std::size_t count) override {
    if (rows.size() < count) rows.resize(count);
    return reinterpret_cast<std::byte*>(rows.data());
  }

  std::vector<KafkaRow> rows;
};

/// The rows with ids in `[from, to)`, encoded by a sink that is open, in blocks of 1,000.
class KafkaPending final : public Pending {
 public:
  KafkaPending(const detail::Sink& sink, std::uint64_t commit, std::int64_t from, std::int64_t to) : commit_(commit) {
    while (from < to) {
      std::vector<KafkaRow> rows;
      while (from < to && rows.size() < 1000) rows.push_back(KafkaRow::numbered(from++));
      const std::vector<detail::Meta> meta(rows.size());
      sink.encode({reinterpret_cast<const std::byte*>(rows.data()), meta.data(), rows.size()}, blocks_.emplace_back());
    }
  }

  [[nodiscard]] std::uint64_t id() const override { return commit_; }
  void read(const std::function<void(std::string_view)>& consume) override {
    for (const std::string& block : blocks_) consume(block);
  }

 private:
  std::uint64_t commit_;
  std::vector<std::string> blocks_;
};

/// Keeps what a connector tells its port. Any thread may use it; it outlives the connector.
class KafkaPortLog {
 public:
  detail::Port port(const std::string& name) {
    detail::Port made;
    made.job = "job";
    made.name = name;
    made.schema = KafkaRow::schema();
    made.checkpointed = true;
    made.warn = [this](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      warnings_ += text + '\n';
    };
    made.count_failure = [this] { ++failures; };
    made.stopping = stop.get_token();
    return made;
  }

  [[nodiscard]] std::string warnings() const {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

  std::atomic<int> failures{0};
  std::stop_source stop;

 private:
  mutable std::mutex mutex_;
  std::string warnings_;
};

}  // namespace weir::test

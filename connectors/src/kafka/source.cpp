#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kafka/access.hpp"
#include "kafka/topic_monitor.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail::kafka {
namespace {

class KafkaPartition final : public Partition {
 public:
  KafkaPartition(const Fetcher& fetcher, PartitionQueue& partition_queue)
      : fetcher_(fetcher), partition_queue_(partition_queue) {}

  [[nodiscard]] std::uint32_t number() const override {
    return static_cast<std::uint32_t>(partition_queue_.partition());
  }
  [[nodiscard]] std::string name() const override { return partition_queue_.name(); }
  Taken take(Chunk& chunk, std::size_t max_records) override {
    fetcher_.throw_if_failed();
    return partition_queue_.take(static_cast<MessageChunk&>(chunk), max_records);
  }
  [[nodiscard]] std::string position() override { return partition_queue_.position().write(); }
  [[nodiscard]] Extent extent() const override { return partition_queue_.extent(); }

 private:
  const Fetcher& fetcher_;
  PartitionQueue& partition_queue_;
};

/// As `Topic::offsets` takes it.
std::int64_t start_option(PortOptions& options) {
  const std::string text = options.text("start").value_or("earliest");
  if (text == "earliest") return Topic::earliest;
  if (text == "latest") return Topic::latest;
  const std::optional<Time> time = parse_time(text);
  if (!time) options.refuse("start", "earliest, latest, or a time such as 2026-03-14T12:00:00Z");
  return std::max<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(time->time_since_epoch()).count(), 0);
}

/// The topic, as far as it is this shard's, when the input is opened.
struct OffsetRanges {
  TopicMetadata metadata;
  Offsets firsts;
  /// Past any open transactions, since committed messages may lie behind them.
  Offsets ends;
};

using Positions = std::map<std::int32_t, Position>;

class KafkaSource final : public Source {
 public:
  KafkaSource(const std::string& address, PortOptions& options)
      : settings_(read_topic_settings(address, options)),
        messages_(options),
        start_(start_option(options)),
        until_end_(options.choice("until", {"end"}).has_value()) {}

  [[nodiscard]] SourceTraits traits() const override { return {.endless = !until_end_, .live = true}; }

  Partitions open(const SourceStart& start) override {
    port_ = start.port;
    messages_.open(start);
    const std::string group = settings_.find("group.id").value_or(port_.job);
    auto topic = std::make_unique<Topic>(settings_, port_, commits_offsets() ? std::optional(group) : std::nullopt);
    Retry retry = make_retry(port_, settings_);
    const OffsetRanges offset_ranges = retry.retry([&] { return make_offset_ranges(*topic); });
    // Where a cluster's partitions begin has been settled for all its shards, some of which may have none.
    Positions positions = start.saved.empty() && !port_.owner
                              ? retry.retry([&] { return fresh_positions(*topic, offset_ranges); })
                              : resumed_positions(start.saved, offset_ranges);
    if (port_.check_only) retry.retry([&] { try_reading(settings_, port_, offset_ranges.ends); });
    retry.succeeded();
    const bool group_is_ours = settings_.given.contains("group.id") ||
                               (!start.saved.empty() && Position::read(start.saved.front().position).group_is_unsigned);

    fetcher_ = std::make_unique<Fetcher>(settings_, start, messages_, positions.size());
    for (auto& [partition, position] : positions) fetcher_->add(partition, std::move(position));
    Partitions partitions = partitions_of(fetcher_->partition_queues());
    monitor_ = std::make_unique<TopicMonitor>(std::move(topic), *fetcher_, settings_, port_, offset_ranges.metadata,
                                              !until_end_, LagGroup{.name = group, .is_surely_ours = group_is_ours});
    return partitions;
  }

  std::unique_ptr<Chunk> make_chunk() override { return messages_.make_chunk(); }

  Partitions discover() override { return partitions_of(monitor_->take_new_partition_queues()); }

  void checkpointed(const std::vector<PartitionPosition>& partitions) override {
    if (!commits_offsets()) return;
    Offsets offsets;
    for (const PartitionPosition& saved : partitions) {
      offsets[static_cast<std::int32_t>(saved.number)] = Position::read(saved.position).next;
    }
    monitor_->commit_soon(std::move(offsets));
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const { throw Error(about(settings_, why)); }

  [[nodiscard]] bool commits_offsets() const { return port_.checkpointed && !port_.recount && !port_.check_only; }

  [[nodiscard]] Partitions partitions_of(const std::vector<PartitionQueue*>& partition_queues) const {
    Partitions partitions;
    for (PartitionQueue* partition_queue : partition_queues)
      partitions.push_back(std::make_unique<KafkaPartition>(*fetcher_, *partition_queue));
    return partitions;
  }

  OffsetRanges make_offset_ranges(Topic& topic) const {
    const TopicMetadata metadata = topic.describe_or_create();
    const std::vector<std::int32_t> owned = owned_partitions(port_.shard, 0, metadata.partitions);
    if (owned.empty() && !port_.owner) {
      refuse(fmt::format("--shard {}/{} has nothing to read: the topic has only {} partitions", port_.shard.index,
                         port_.shard.count, metadata.partitions));
    }
    return {.metadata = metadata,
            .firsts = topic.offsets(owned, Topic::earliest),
            .ends = topic.offsets(owned, Topic::latest)};
  }

  [[nodiscard]] Position position_at(const OffsetRanges& offset_ranges, std::int32_t partition,
                                     std::int64_t offset) const {
    Position position{.cluster = offset_ranges.metadata.cluster, .topic = settings_.topic, .next = offset, .end = {}};
    if (until_end_) position.end = offset_ranges.ends.at(partition);
    return position;
  }

  Positions fresh_positions(Topic& topic, const OffsetRanges& offset_ranges) const {
    const std::vector<std::int32_t> owned = owned_partitions(port_.shard, 0, offset_ranges.metadata.partitions);
    Offsets starts = offset_ranges.firsts;
    if (start_ >= 0) starts = topic.offsets(owned, start_);
    if (start_ == Topic::latest) {
      // A transaction that is open now is committed after the start, so all of it is read.
      Topic settled(settings_, port_, {}, Topic::End::before_open_transactions);
      settled.describe();
      starts = settled.offsets(owned, Topic::latest);
    }
    Positions positions;
    for (const auto& [partition, offset] : starts) {
      positions[partition] =
          position_at(offset_ranges, partition, offset < 0 ? offset_ranges.ends.at(partition) : offset);
    }
    return positions;
  }

  [[nodiscard]] Positions resumed_positions(const std::vector<PartitionPosition>& saved,
                                            const OffsetRanges& offset_ranges) const {
    Positions positions;
    bool ends_were_saved = saved.empty();
    for (const PartitionPosition& each : saved) {
      const auto partition = static_cast<std::int32_t>(each.number);
      const Position was = read_position(each, offset_ranges);
      Position& position = positions[partition] = position_at(offset_ranges, partition, was.next);
      if (until_end_ && was.end) position.end = was.end;
      if (each.ended) position.end = was.next;
      ends_were_saved |= was.end.has_value();
      check_still_there(each.name, position, offset_ranges.firsts.at(partition), offset_ranges.ends.at(partition));
    }
    // Partitions added while the job was down hold nothing from before the saved ends.
    if (until_end_ && ends_were_saved) return positions;
    for (const auto& [partition, first] : offset_ranges.firsts) {
      positions.try_emplace(partition, position_at(offset_ranges, partition, first));
    }
    return positions;
  }

  [[nodiscard]] Position read_position(const PartitionPosition& saved, const OffsetRanges& offset_ranges) const {
    Position position;
    try {
      position = Position::read(saved.position);
    } catch (const Error&) {
      refuse(fmt::format("the checkpoint was reading {}, which is not a topic's partition", saved.name));
    }
    if (position.topic != settings_.topic)
      refuse(fmt::format("the checkpoint was reading the topic {}", position.topic));
    if (!offset_ranges.metadata.may_be_in(position.cluster)) {
      refuse(fmt::format("this is the cluster {}, and the checkpoint was reading from {}",
                         offset_ranges.metadata.cluster, position.cluster));
    }
    if (!offset_ranges.ends.contains(static_cast<std::int32_t>(saved.number))) {
      refuse(fmt::format("the checkpoint was reading {}, which is no longer there", saved.name));
    }
    return position;
  }

  void check_still_there(const std::string& name, const Position& position, std::int64_t first,
                         std::int64_t end) const {
    if (position.end == position.next) return;
    if (position.next < first) {
      refuse(
          fmt::format("retention has removed offsets {} to {} of {}, which the job had not read; to go on without "
                      "them, start with an empty checkpoint directory",
                      position.next, first - 1, name));
    }
    if (const std::int64_t reached = std::max(position.next, position.end.value_or(0)); reached > end) {
      refuse(
          fmt::format("{} ends at offset {}, and had reached {} at the checkpoint: the topic was cut short or made "
                      "again",
                      name, end, reached));
    }
  }

  TopicSettings settings_;
  schemas::MessageInput messages_;
  std::int64_t start_;
  bool until_end_;

  Port port_;
  std::unique_ptr<Fetcher> fetcher_;
  std::unique_ptr<TopicMonitor> monitor_;
};

}  // namespace
}  // namespace weir::detail::kafka

std::unique_ptr<weir::detail::Source> weir::detail::make_kafka_source(const std::string& address,
                                                                      PortOptions& options) {
  return std::make_unique<kafka::KafkaSource>(address, options);
}

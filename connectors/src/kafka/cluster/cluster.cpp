#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "kafka/cluster/notices.hpp"
#include "kafka/cluster/shard_log.hpp"
#include "weir/internal/whole_text.hpp"

namespace weir::detail::kafka {
namespace {

/// Brokers free space a segment at a time.
constexpr const char* segment_ms = "600000";

std::int32_t read_replication(PortOptions& options) {
  const auto text = options.text("replication");
  const std::int16_t copies = text ? whole_text_as<std::int16_t>(*text).value_or(0) : std::int16_t{-1};
  if (text && copies < 1) options.refuse("replication", "a whole number above 0");
  return copies;
}

class KafkaCluster final : public ClusterBrokers {
 public:
  KafkaCluster(const std::string& address, PortOptions& options, Port port)
      : port_(std::move(port)),
        names_(read_cluster_settings(address, port_.job, options)),
        replication_(read_replication(options)) {}

  [[nodiscard]] std::string name() const override { return names_.job().address(); }

  bool open_notices(bool make) override {
    if (!find_topic(names_.job(), 1, {{"cleanup.policy", "compact"}}, make)) return false;
    notices_.emplace(names_.job(), port_);
    return true;
  }
  void post(const std::string& key, const std::string& value, bool wait) override { notices_->post(key, value, wait); }
  void read_notices(const VisitNotice& visit, bool wait) override { notices_->read(visit, wait); }

  void make_shard_topics(std::uint32_t shards) override {
    // The job deletes what it no longer needs, and nothing else may.
    const Properties kept{{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}};
    for (const TopicSettings& settings : {names_.state(), names_.shuffle()})
      find_topic(settings, static_cast<std::int32_t>(shards), kept, true);
  }

  void join(Assignee assignee) override { group_.emplace(names_, port_, std::move(assignee)); }
  void poll(std::chrono::milliseconds time) override { group_->poll(time); }
  void leave() override {
    if (group_) group_->leave();
  }
  std::size_t members() override {
    Topic topic(names_.job(), port_);
    return make_retry(port_, names_.job()).retry([&] { return topic.members_of(names_.group()); });
  }

  std::unique_ptr<ShardLog> open_log(std::uint32_t shard, std::stop_token stop) override {
    Port port = port_;
    port.name = fmt::format("shard {}", shard);
    port.stopping = std::move(stop);
    return make_shard_log(names_, port, shard, group_ ? group_->lease(shard) : nullptr);
  }

 private:
  /// Returns whether it is there. Throws unless it has that many partitions and the `required` settings.
  bool find_topic(TopicSettings settings, std::int32_t partitions, const Properties& required, bool make) {
    // The brokers' own defaults would not do for it.
    settings.given.erase("allow.auto.create.topics");
    Topic topic(settings, port_);
    Retry retry = make_retry(port_, settings);
    std::optional<TopicMetadata> found = retry.retry([&] { return describe_if_there(topic); });
    if (!found && !make) return false;
    if (!found) {
      Properties config = required;
      config.insert({{"segment.ms", segment_ms}, {"segment.bytes", "67108864"}, {"max.message.bytes", "2097152"}});
      retry.retry([&] { topic.create(partitions, replication_, config); });
    }
    // A new topic takes a moment to reach every broker, and to get its leaders.
    for (unsigned attempts = 1; !found || !has_leaders(topic, found->partitions); ++attempts) {
      constexpr unsigned usual_attempts = 8;
      attempts > usual_attempts ? retry.pause_after(RetryLater("the topic is not ready"))
                                : std::this_thread::sleep_for(retry_pause(attempts, {}));
      found = retry.retry([&] { return describe_if_there(topic); });
    }
    retry.succeeded();
    if (found->partitions != partitions)
      throw Error(about(settings, fmt::format("it has {} partitions, and needs {}", found->partitions, partitions)));
    require_config(topic, settings, required);
    return true;
  }

  static std::optional<TopicMetadata> describe_if_there(Topic& topic) try {
    return topic.describe();
  } catch (const NoSuchTopic&) {
    return std::nullopt;
  }

  static bool has_leaders(Topic& topic, std::int32_t count) try {
    std::vector<std::int32_t> partitions(static_cast<std::size_t>(count));
    std::iota(partitions.begin(), partitions.end(), 0);
    topic.offsets(partitions, Topic::latest);
    return true;
  } catch (const RetryLater&) {
    return false;
  }

  void require_config(Topic& topic, const TopicSettings& settings, const Properties& required) const {
    const Properties found = topic.config().value_or(Properties());
    for (const auto& [name, value] : required) {
      if (!found.contains(name))
        return warn_about(port_, settings, "its retention cannot be checked; that needs the right DescribeConfigs");
      if (found.at(name) == value) continue;
      throw Error(
          about(settings, fmt::format("its {} is {}, and must be {}, or the brokers may delete what the job needs",
                                      name, found.at(name), value)));
    }
  }

  Port port_;
  ClusterNames names_;
  std::int32_t replication_;
  std::optional<Notices> notices_;
  std::optional<Group> group_;
};

}  // namespace
}  // namespace weir::detail::kafka

std::unique_ptr<weir::detail::ClusterBrokers> weir::detail::make_kafka_cluster(const std::string& address,
                                                                               PortOptions& options, Port port) {
  return std::make_unique<kafka::KafkaCluster>(address, options, std::move(port));
}

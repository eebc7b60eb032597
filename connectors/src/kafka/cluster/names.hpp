// The names that a cluster has among the brokers. All start with one prefix, so that one rule can grant the rights.
#pragma once

#include <string>

#include "kafka/settings.hpp"

namespace weir::detail::kafka {

class ClusterNames {
 public:
  /// As `read_cluster_settings` gives them.
  explicit ClusterNames(TopicSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] TopicSettings job() const { return topic("-job"); }
  [[nodiscard]] TopicSettings state() const { return topic("-state"); }
  [[nodiscard]] TopicSettings shuffle() const { return topic("-shuffle"); }
  [[nodiscard]] std::string group() const { return settings_.topic + "-shards"; }
  [[nodiscard]] std::string transactional_id(std::uint32_t shard) const {
    return settings_.topic + "-shard-" + std::to_string(shard);
  }

 private:
  [[nodiscard]] TopicSettings topic(const char* suffix) const {
    TopicSettings named = settings_;
    named.topic += suffix;
    return named;
  }

  TopicSettings settings_;
};

}  // namespace weir::detail::kafka

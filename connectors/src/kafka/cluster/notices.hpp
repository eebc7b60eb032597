// The job's topic, of one partition, in which processes say what the job is and how their shards are doing.
#pragma once

#include "kafka/cluster/follower.hpp"
#include "kafka/topic.hpp"
#include "weir/internal/cluster_brokers.hpp"

namespace weir::detail::kafka {

/// For one thread. Its calls are as those of `ClusterBrokers`.
class Notices {
 public:
  /// The topic is there.
  Notices(const TopicSettings& settings, const Port& port);
  ~Notices();

  void post(const std::string& key, const std::string& value, bool wait);
  void read(const ClusterBrokers::VisitNotice& visit, bool wait);

 private:
  void send(const std::string& key, const std::string& value);

  TopicSettings settings_;
  Port port_;
  Retry retry_;
  Follower follower_;
  rd_kafka_resp_err_t last_outcome_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  /// Made by the first notice.
  std::optional<Client> producer_;
};

}  // namespace weir::detail::kafka

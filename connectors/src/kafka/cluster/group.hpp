// A process's membership of the consumer group that says who runs which shard. Shard I is partition I of the state
// topic, which the group never reads.
#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <memory>

#include "kafka/client.hpp"
#include "kafka/cluster/names.hpp"
#include "weir/internal/cluster_brokers.hpp"

namespace weir::detail::kafka {

using OwnedGeneration =
    std::unique_ptr<rd_kafka_consumer_group_metadata_t, Destroyer<rd_kafka_consumer_group_metadata_destroy>>;

/// One assignment of one shard. Any thread may use it, while its group lives.
class Lease {
 public:
  explicit Lease(const Client& member) : member_(member) {}

  void end() { is_held_ = false; }
  /// The group's present generation, in which the shard is this process's. Throws ShardLost if it no longer is.
  [[nodiscard]] OwnedGeneration generation() const;

 private:
  const Client& member_;
  std::atomic<bool> is_held_ = true;
};

/// For one thread.
class Group {
 public:
  Group(const ClusterNames& names, const Port& port, ClusterBrokers::Assignee assignee);

  /// As those of `ClusterBrokers`.
  void poll(std::chrono::milliseconds time);
  void leave();
  /// Null if the shard is not assigned.
  [[nodiscard]] std::shared_ptr<const Lease> lease(std::uint32_t shard) const;

 private:
  void rebalance(rd_kafka_resp_err_t kind, rd_kafka_topic_partition_list_t& partitions) noexcept;
  void take(rd_kafka_topic_partition_list_t& partitions);
  void give_up(const rd_kafka_topic_partition_list_t& partitions);

  ClusterBrokers::Assignee assignee_;
  std::string name_;
  std::map<std::uint32_t, std::shared_ptr<Lease>> leases_;
  /// It cannot pass through librdkafka.
  std::exception_ptr failure_;
  Client client_;
};

}  // namespace weir::detail::kafka

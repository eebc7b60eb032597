#include "kafka/cluster/group.hpp"

#include <fmt/format.h>

namespace weir::detail::kafka {

OwnedGeneration Lease::generation() const {
  // A member rejoins only after it has ended its lost leases. So a generation that is read first is this lease's.
  OwnedGeneration generation(rd_kafka_consumer_group_metadata(member_.handle()));
  if (!generation || rd_kafka_assignment_lost(member_.handle()) != 0 || !is_held_)
    throw ShardLost("the group has taken the shard from this process");
  return generation;
}

Group::Group(const ClusterNames& names, const Port& port, ClusterBrokers::Assignee assignee)
    : assignee_(std::move(assignee)),
      name_(names.group()),
      client_(names.state(), port,
              {.defaults = {{"session.timeout.ms", "10000"}, {"heartbeat.interval.ms", "300"}},
               // Only the shards that move are stopped.
               .overrides = {{"group.id", name_}, {"partition.assignment.strategy", "cooperative-sticky"}},
               .on_rebalance = [this](auto kind, auto& partitions) { rebalance(kind, partitions); }}) {
  const OwnedPartitionList topic = client_.partition_list({{RD_KAFKA_PARTITION_UA, RD_KAFKA_OFFSET_INVALID}});
  if (const rd_kafka_resp_err_t error = rd_kafka_subscribe(client_.handle(), topic.get()))
    client_.fail(rd_kafka_err2str(error));
}

void Group::poll(std::chrono::milliseconds time) {
  client_.poll();
  const OwnedMessage event(rd_kafka_consumer_poll(client_.handle(), static_cast<int>(time.count())));
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  const rd_kafka_resp_err_t error = event ? event->err : RD_KAFKA_RESP_ERR_NO_ERROR;
  if (error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED || error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
      error == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT || error == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL ||
      error == RD_KAFKA_RESP_ERR__FATAL) {
    client_.fail(fmt::format("cannot join the group {}: {}", name_, rd_kafka_message_errstr(event.get())));
  }
}

void Group::leave() {
  const OwnedQueue events(rd_kafka_queue_new(client_.handle()));
  if (const OwnedError error{rd_kafka_consumer_close_queue(client_.handle(), events.get())}) return;
  // Brokers that do not answer will find that the process has gone.
  for (const SteadyTime deadline = steady_now() + attempt_time;
       rd_kafka_consumer_closed(client_.handle()) == 0 && steady_now() < deadline;) {
    rd_kafka_queue_poll_callback(events.get(), 20);
  }
}

std::shared_ptr<const Lease> Group::lease(std::uint32_t shard) const {
  const auto found = leases_.find(shard);
  return found == leases_.end() ? nullptr : found->second;
}

void Group::rebalance(rd_kafka_resp_err_t kind, rd_kafka_topic_partition_list_t& partitions) noexcept {
  try {
    kind == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? take(partitions) : give_up(partitions);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Group::take(rd_kafka_topic_partition_list_t& partitions) {
  for (rd_kafka_topic_partition_t& entry : entries_of(partitions)) entry.offset = RD_KAFKA_OFFSET_END;
  if (const OwnedError error{rd_kafka_incremental_assign(client_.handle(), &partitions)})
    client_.fail(rd_kafka_error_string(error.get()));
  rd_kafka_pause_partitions(client_.handle(), &partitions);
  for (const rd_kafka_topic_partition_t& entry : entries_of(partitions)) {
    const auto shard = static_cast<std::uint32_t>(entry.partition);
    leases_[shard] = std::make_shared<Lease>(client_);
    assignee_.take(shard);
  }
}

void Group::give_up(const rd_kafka_topic_partition_list_t& partitions) {
  std::vector<std::uint32_t> shards;
  for (const rd_kafka_topic_partition_t& entry : entries_of(partitions))
    shards.push_back(static_cast<std::uint32_t>(entry.partition));
  const auto end_leases = [&] {
    for (const std::uint32_t shard : shards) {
      if (const auto lease = leases_.extract(shard)) lease.mapped()->end();
    }
  };
  // A shard that is only asked for takes a last checkpoint first, and needs its lease for that.
  const bool lost = rd_kafka_assignment_lost(client_.handle()) != 0;
  if (lost) end_leases();
  assignee_.give_up(shards, lost);
  end_leases();
  const OwnedError ignored(rd_kafka_incremental_unassign(client_.handle(), &partitions));
}

}  // namespace weir::detail::kafka

#include "kafka/topic.hpp"

#include <fmt/format.h>

#include <span>

#include "kafka/client.hpp"

namespace weir::detail::kafka {
namespace {

ClientSetup control_setup(const TopicSettings& settings, const Port& port, Role role) {
  // The group is never joined. Its session timeout only bounds how long a commit waits for a coordinator.
  ClientSetup setup{.defaults = {{"session.timeout.ms", "1000"}, {"heartbeat.interval.ms", "300"}}};
  if (role == Role::writer) setup.overrides["isolation.level"] = "read_uncommitted";
  if (port.check_only) setup.overrides["allow.auto.create.topics"] = "false";
  if (role == Role::reader && port.checkpointed && !port.recount && !port.check_only) {
    setup.overrides["group.id"] = settings.find("group.id").value_or(port.job);
  }
  return setup;
}

std::span<const rd_kafka_topic_partition_t> entries_of(const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

/// Its client fetches nothing, so no question waits behind a long poll.
class BrokerTopic final : public Topic {
 public:
  BrokerTopic(const TopicSettings& settings, const Port& port, Role role)
      : port_(port), client_(settings, port, control_setup(settings, port, role)) {}

  TopicMetadata describe() override {
    discard_events();
    return client_.describe();
  }

  Offsets offsets(const std::vector<std::int32_t>& partitions, std::int64_t time_ms) override {
    discard_events();
    Offsets found;
    for (const std::int32_t partition : partitions) found[partition] = time_ms;
    if (found.empty()) return found;
    // One request for each broker. rd_kafka_query_watermark_offsets makes two for each partition.
    const OwnedPartitionList list = client_.partition_list(found);
    check(rd_kafka_offsets_for_times(client_.handle(), list.get(), attempt_ms));
    for (const rd_kafka_topic_partition_t& entry : entries_of(*list)) {
      check(entry.err);
      if (entry.offset < 0 && time_ms < 0)
        client_.unavailable(fmt::format("no offset for partition {}", entry.partition));
      found[entry.partition] = entry.offset < 0 ? latest : entry.offset;
    }
    return found;
  }

  void commit_to_group(const Offsets& offsets) override {
    // A queue for each commit, so that an answer that comes too late is not taken for the next one's.
    const OwnedQueue answers(rd_kafka_queue_new(client_.handle()));
    check(rd_kafka_commit_queue(client_.handle(), client_.partition_list(offsets).get(), answers.get(), nullptr,
                                nullptr));
    const std::unique_ptr<rd_kafka_event_t, Destroyer<rd_kafka_event_destroy>> answer(
        rd_kafka_queue_poll(answers.get(), attempt_ms));
    check(answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
    if (const auto* list = rd_kafka_event_topic_partition_list(answer.get())) {
      for (const rd_kafka_topic_partition_t& entry : entries_of(*list)) check(entry.err);
    }
  }

  std::unique_ptr<Producer> make_producer(const std::string& transactional_id) override {
    return make_transactional_producer(client_.settings(), port_, transactional_id);
  }

  std::unique_ptr<Scan> scan(const Offsets& from, const Offsets& to, AtOpenTransaction at_open) override {
    return make_scan(client_.settings(), port_, from, to, at_open);
  }

 private:
  void check(rd_kafka_resp_err_t error) {
    if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) client_.fail(rd_kafka_err2str(error));
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) client_.unavailable(rd_kafka_err2str(error));
  }

  /// They would pile up for as long as the job runs. What matters of them shows in the answers to requests.
  void discard_events() {
    client_.poll();
    const OwnedQueue group_errors(rd_kafka_queue_get_consumer(client_.handle()));
    while (group_errors && OwnedMessage(rd_kafka_consume_queue(group_errors.get(), 0))) {
    }
  }

  Port port_;
  Client client_;
};

}  // namespace

std::unique_ptr<Topic> connect_to_topic(const TopicSettings& settings, const Port& port, Role role) {
  return std::make_unique<BrokerTopic>(settings, port, role);
}

}  // namespace weir::detail::kafka

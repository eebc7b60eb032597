#include "kafka/cluster/notices.hpp"

namespace weir::detail::kafka {

Notices::Notices(const TopicSettings& settings, const Port& port)
    : settings_(settings),
      port_(port),
      retry_(make_retry(port, settings)),
      follower_(settings, port, 0, std::nullopt) {}

Notices::~Notices() {
  constexpr int last_notices_ms = 1000;
  if (!producer_) return;
  rd_kafka_flush(producer_->handle(), last_notices_ms);
  rd_kafka_purge(producer_->handle(),
                 RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

void Notices::post(const std::string& key, const std::string& value, bool wait) {
  if (!wait) return send(key, value);
  retry_.retry([&] {
    send(key, value);
    if (rd_kafka_flush(producer_->handle(), attempt_ms) != RD_KAFKA_RESP_ERR_NO_ERROR)
      producer_->unavailable("the brokers have not acknowledged the message");
    if (last_outcome_ != RD_KAFKA_RESP_ERR_NO_ERROR) producer_->unavailable(rd_kafka_err2str(last_outcome_));
  });
  retry_.succeeded();
}

void Notices::send(const std::string& key, const std::string& value) {
  if (!producer_ || rd_kafka_fatal_error(producer_->handle(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    // A notice that is older than this would mislead, and another has followed it.
    producer_.emplace(
        settings_, port_,
        ClientSetup{.type = RD_KAFKA_PRODUCER,
                    .overrides = {{"message.timeout.ms", "5000"}},
                    .on_delivery = [this](const rd_kafka_message_t& message) { last_outcome_ = message.err; }});
  }
  producer_->poll();
  if (last_outcome_ == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    producer_->fail("the job must be allowed to write to the topic");
  last_outcome_ =
      rd_kafka_producev(producer_->handle(), RD_KAFKA_VTYPE_RKT, producer_->topic(), RD_KAFKA_VTYPE_PARTITION, 0,
                        RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
                        RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_END);
}

void Notices::read(const ClusterBrokers::VisitNotice& visit, bool wait) {
  const auto read_those_at_hand = [&](int wait_ms) {
    while (const OwnedMessage message = follower_.next(std::exchange(wait_ms, 0))) {
      visit({static_cast<const char*>(message->key), message->key_len},
            {static_cast<const char*>(message->payload), message->len});
    }
  };
  if (!wait) return read_those_at_hand(0);
  Topic topic(settings_, port_);
  const std::int64_t end = retry_.retry([&] {
    topic.describe();
    return topic.offsets({0}, Topic::latest).at(0);
  });
  for (SteadyTime heard_at = steady_now(); follower_.offset() < end;) {
    const std::int64_t before = follower_.offset();
    read_those_at_hand(100);
    if (follower_.offset() > before) heard_at = steady_now();
    if (steady_now() - heard_at > attempt_time) retry_.pause_after(RetryLater("the topic cannot be read yet"));
  }
  retry_.succeeded();
}

}  // namespace weir::detail::kafka

#include "kafka/cluster/follower.hpp"

#include <fmt/format.h>

namespace weir::detail::kafka {

Follower::Follower(const TopicSettings& settings, const Port& port, std::int32_t partition,
                   std::optional<std::int64_t> from, std::function<void()> wake)
    : client_(settings, port, {.defaults = {{"fetch.wait.max.ms", "100"}}}),
      queue_(rd_kafka_queue_new(client_.handle())),
      partition_(partition),
      wake_(std::move(wake)) {
  const auto on_news = [](rd_kafka_t* /*handle*/, void* self) { static_cast<Follower*>(self)->wake_(); };
  if (wake_) rd_kafka_queue_cb_event_enable(queue_.get(), on_news, this);
  if (rd_kafka_consume_start_queue(client_.topic(), partition, from.value_or(RD_KAFKA_OFFSET_BEGINNING),
                                   queue_.get()) != 0)
    client_.fail(rd_kafka_err2str(rd_kafka_last_error()));
}

Follower::~Follower() {
  rd_kafka_queue_cb_event_enable(queue_.get(), nullptr, nullptr);
  rd_kafka_consume_stop(client_.topic(), partition_);
}

OwnedMessage Follower::next(int wait_ms) {
  client_.poll();
  // The queue wakes its reader only when it has been empty, so it is read until it is.
  while (OwnedMessage message{rd_kafka_consume_queue(queue_.get(), std::exchange(wait_ms, 0))}) {
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      offset_ = message->offset + 1;
      return message;
    }
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) offset_ = message->offset;
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      client_.fail(fmt::format("partition {} has lost messages that the job had not read; see the topic's retention",
                               partition_));
    }
    if (is_unreadable(message->err))
      client_.fail(fmt::format("cannot read partition {}: {}", partition_, rd_kafka_message_errstr(message.get())));
  }
  return nullptr;
}

}  // namespace weir::detail::kafka

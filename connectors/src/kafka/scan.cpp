#include "kafka/scan.hpp"

#include <fmt/format.h>

namespace weir::detail::kafka {
namespace {

std::string_view header_of(const rd_kafka_message_t& fetched, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  if (rd_kafka_message_headers(&fetched, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR ||
      rd_kafka_header_get_last(headers, name, &value, &size) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return {};
  }
  return {static_cast<const char*>(value), size};
}

Message view_of(const rd_kafka_message_t& fetched) {
  Message message{
      .key = {}, .value = {}, .mark = header_of(fetched, mark_header), .owner = header_of(fetched, owner_header)};
  if (fetched.key != nullptr) message.key.emplace(static_cast<const char*>(fetched.key), fetched.key_len);
  if (fetched.payload != nullptr) message.value.emplace(static_cast<const char*>(fetched.payload), fetched.len);
  return message;
}

ClientSetup scan_setup(Scan::Sees sees) {
  ClientSetup setup{.overrides = {{"fetch.wait.max.ms", "10"}, {"fetch.min.bytes", "1"}}};
  if (sees == Scan::Sees::uncommitted_too) setup.overrides["isolation.level"] = "read_uncommitted";
  return setup;
}

}  // namespace

Scan::Scan(const TopicSettings& settings, const Port& port, const Offsets& from, const Offsets& to, Sees sees)
    : client_(settings, port, scan_setup(sees)),
      queue_(rd_kafka_queue_new(client_.handle())),
      from_(from),
      sees_(sees) {
  for (const auto& [partition, offset] : from) unread_[partition] = to.at(partition);
}

Scan::~Scan() {
  if (!started_) return;
  for (const auto& [partition, end] : unread_) rd_kafka_consume_stop(client_.topic(), partition);
}

void Scan::read(const Visit& visit) {
  if (!started_) start();
  while (!unread_.empty()) {
    const OwnedMessage message(rd_kafka_consume_queue(queue_.get(), attempt_ms));
    if (!message) {
      const bool may_be_held_back = sees_ == Sees::committed_once_settled;
      client_.unavailable(fmt::format("partition {} cannot be read yet{}", unread_.begin()->first,
                                      may_be_held_back ? "; another writer's transaction may be open" : ""));
    }
    const auto unread = unread_.find(message->partition);
    if (unread == unread_.end() || !accept(*message, unread->second, visit)) continue;
    rd_kafka_consume_stop(client_.topic(), unread->first);
    unread_.erase(unread);
  }
}

void Scan::start() {
  client_.describe();
  started_ = true;
  for (const auto& [partition, offset] : from_) {
    if (rd_kafka_consume_start_queue(client_.topic(), partition, offset, queue_.get()) != 0) {
      client_.fail(rd_kafka_err2str(rd_kafka_last_error()));
    }
  }
}

/// Returns whether its partition has now been read up to `end`.
bool Scan::accept(const rd_kafka_message_t& message, std::int64_t end, const Visit& visit) {
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (message.offset < end) visit(view_of(message), message.partition, message.offset);
    return message.offset + 1 >= end;
  }
  if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    return message.offset >= end || sees_ != Sees::committed_once_settled;
  }
  if (message.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    throw ReadDenied(about(client_.settings(), "the job must be allowed to read the topic"));
  }
  const std::string why =
      fmt::format("cannot read partition {}: {}", message.partition, rd_kafka_message_errstr(&message));
  if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || is_unreadable(message.err)) client_.fail(why);
  client_.unavailable(why);
}

}  // namespace weir::detail::kafka

#include "kafka/producer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace weir::detail::kafka {
namespace {

constexpr int abort_ms = 1000;

bool is_fencing(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR__FENCED || error == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
         error == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH;
}

/// `consistent_random` alone takes the empty key for none, and scatters it. Its CRC is 0.
std::int32_t partition_of_empty_key(const TopicSettings& settings) {
  return settings.find("partitioner") == "consistent_random" ? 0 : RD_KAFKA_PARTITION_UA;
}

/// To librdkafka a null pointer is no key or value, which is not an empty one.
const char* bytes_of(const std::optional<std::string_view>& part) {
  return !part ? nullptr : part->empty() ? "" : part->data();
}
std::size_t size_of(const std::optional<std::string_view>& part) { return part ? part->size() : 0; }

using OwnedHeaders = std::unique_ptr<rd_kafka_headers_t, Destroyer<rd_kafka_headers_destroy>>;

OwnedHeaders headers_of(const Message& message) {
  OwnedHeaders headers(rd_kafka_headers_new(message.headers.size() + 2));
  const auto add = [&](std::string_view name, std::string_view value) {
    rd_kafka_header_add(headers.get(), bytes_of(name), std::ssize(name), bytes_of(value), std::ssize(value));
  };
  // A job that passes on its input's headers would otherwise pass on another writer's marks.
  for (const auto& [name, value] : message.headers) {
    if (name != mark_header && name != owner_header) add(name, value);
  }
  add(mark_header, message.mark);
  if (!message.owner.empty()) add(owner_header, message.owner);
  return headers;
}

}  // namespace

std::string taken_over(const std::string& transactional_id) {
  return fmt::format(
      "another process has taken over the transactional id {}; give each job a --name of its own, and each of its "
      "processes a --shard",
      transactional_id);
}

Producer::Producer(const TopicSettings& settings, const Port& port, std::string transactional_id)
    : id_(std::move(transactional_id)),
      output_name_(port.name),
      partition_of_empty_key_(partition_of_empty_key(settings)),
      is_in_cluster_(port.owner.has_value()),
      client_(settings, port,
              {.type = RD_KAFKA_PRODUCER,
               .defaults = {{"partitioner", "murmur2_random"},
                            {"queue.buffering.max.kbytes", "65536"},
                            // The topic's own limit decides, not the client's 1 MB.
                            {"message.max.bytes", "50000000"},
                            {"retry.backoff.ms", "20"}},
               .overrides = {{"transactional.id", id_}},
               .on_delivery = [this](const rd_kafka_message_t& message) { delivered(message); }}),
      transaction_timeout_(client_.number("transaction.timeout.ms")) {}

Producer::~Producer() {
  // An open transaction would hold back the topic's readers until it timed out.
  if (open_) const OwnedError ignored(rd_kafka_abort_transaction(client_.handle(), abort_ms));
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

void Producer::fence() {
  // With no connection up yet, librdkafka would look for the coordinator only after half a second.
  client_.describe();
  check(OwnedError(rd_kafka_init_transactions(client_.handle(), attempt_ms)));
}

void Producer::begin() {
  written_.clear();
  sent_keyless_ = false;
  began_at_ = steady_now();
  check(OwnedError(rd_kafka_begin_transaction(client_.handle())));
  open_ = true;
}

template <class Produce>
void Producer::enqueue(const Produce& produce) {
  for (rd_kafka_resp_err_t error = produce(); error != RD_KAFKA_RESP_ERR_NO_ERROR; error = produce()) {
    if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) give_up(error, rd_kafka_err2str(error));
    if (in_flight_ == 0) client_.fail("a message is larger than the option kafka.queue.buffering.max.kbytes allows");
    await_delivery();
  }
  // Reports are taken as they come, so that messages are freed while they are still in the cache.
  if (++in_flight_ % 1024 == 0) client_.poll();
}

void Producer::send(const Message& message) {
  const bool has_empty_key = message.key && message.key->empty();
  const std::int32_t partition = has_empty_key ? partition_of_empty_key_ : RD_KAFKA_PARTITION_UA;
  sent_keyless_ |= !message.key;
  // librdkafka leaves them with the caller when it refuses the message.
  OwnedHeaders headers = headers_of(message);
  enqueue([&] {
    return rd_kafka_producev(client_.handle(), RD_KAFKA_VTYPE_RKT, client_.topic(), RD_KAFKA_VTYPE_PARTITION, partition,
                             RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, bytes_of(message.key),
                             size_of(message.key), RD_KAFKA_VTYPE_VALUE, bytes_of(message.value),
                             size_of(message.value), RD_KAFKA_VTYPE_TIMESTAMP, message.timestamp_ms,
                             RD_KAFKA_VTYPE_HEADERS, headers.get(), RD_KAFKA_VTYPE_END);
  });
  // The message owns them now.
  std::ignore = headers.release();
}

void Producer::send_to(const std::string& topic, std::int32_t partition, std::string_view value) {
  enqueue([&] {
    return rd_kafka_producev(client_.handle(), RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_PARTITION, partition,
                             RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_VALUE, value.data(),
                             value.size(), RD_KAFKA_VTYPE_END);
  });
}

void Producer::send_generation(const rd_kafka_consumer_group_metadata_t& member, std::int32_t partition,
                               std::int64_t offset) {
  const OwnedPartitionList offsets = client_.partition_list({{partition, offset}});
  check(OwnedError(rd_kafka_send_offsets_to_transaction(client_.handle(), offsets.get(), &member, attempt_ms)));
}

bool Producer::abort() {
  const OwnedError error(rd_kafka_abort_transaction(client_.handle(), attempt_ms));
  client_.poll();
  open_ = false;
  delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  return !error && in_flight_ == 0;
}

Offsets Producer::commit() {
  while (in_flight_ != 0) {
    const std::size_t before = in_flight_;
    rd_kafka_flush(client_.handle(), attempt_ms);
    check_progress(before);
  }
  check_deliveries();
  check(OwnedError(rd_kafka_commit_transaction(client_.handle(), attempt_ms)));
  open_ = false;
  return written_;
}

void Producer::delivered(const rd_kafka_message_t& message) {
  --in_flight_;
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (message.rkt != client_.topic()) return;
    std::int64_t& next = written_[message.partition];
    next = std::max(next, message.offset + 1);
  } else if (delivery_error_ == RD_KAFKA_RESP_ERR_NO_ERROR || !advice_for(message.err).empty()) {
    delivery_error_ = message.err;
  }
}

void Producer::await_delivery() {
  const std::size_t before = in_flight_;
  for (const SteadyTime deadline = steady_now() + attempt_time; in_flight_ == before && steady_now() < deadline;) {
    rd_kafka_poll(client_.handle(), 100);
  }
  check_progress(before);
}

void Producer::check_progress(std::size_t in_flight_before) {
  check_deliveries();
  if (in_flight_ == in_flight_before) client_.unavailable("the brokers have not acknowledged the messages");
}

void Producer::check_deliveries() {
  if (delivery_error_ != RD_KAFKA_RESP_ERR_NO_ERROR) give_up(delivery_error_, rd_kafka_err2str(delivery_error_));
}

void Producer::check(const OwnedError& error) {
  if (!error) return;
  if (rd_kafka_error_is_retriable(error.get()) != 0) client_.unavailable(rd_kafka_error_string(error.get()));
  give_up(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
}

/// What to tell the user about an error that no retry can mend; empty for any other.
std::string Producer::advice_for(rd_kafka_resp_err_t error) const {
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "raise the topic's max.message.bytes and the option kafka.message.max.bytes, or lower kafka.batch.size";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return "the job must be allowed to write to the topic and to use its transactional id";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
      return "the job must be allowed to read its group";
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return "lower the option kafka.transaction.timeout.ms";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "the job's encoder gave a timestamp that the topic's message.timestamp settings refuse; widen those";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      if (!sent_keyless_) return "the topic does not accept such messages";
      return fmt::format("the rows have no key, which a compacted topic needs: start again with --set {}.key=FIELD",
                         output_name_);
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
      return "the brokers must support transactions";
    default:
      return {};
  }
}

void Producer::give_up(rd_kafka_resp_err_t error, std::string why) {
  // The error at hand is often only a consequence: a purged message, or a call in the wrong state.
  client_.poll();
  std::array<char, 512> fatal_why{};
  if (const auto fatal = rd_kafka_fatal_error(client_.handle(), fatal_why.data(), fatal_why.size())) {
    error = fatal;
    why = fatal_why.data();
  } else if (!advice_for(delivery_error_).empty()) {
    error = delivery_error_;
    why = rd_kafka_err2str(error);
  } else if (open_ && (error == RD_KAFKA_RESP_ERR__STATE || error == RD_KAFKA_RESP_ERR__PURGE_QUEUE)) {
    // The transaction has failed, so this commits nothing, and returns the reason.
    if (const OwnedError reason{rd_kafka_commit_transaction(client_.handle(), abort_ms)}) {
      error = rd_kafka_error_code(reason.get());
      why = rd_kafka_error_string(reason.get());
    }
  }
  if (const std::string advice = advice_for(error); !advice.empty())
    client_.fail(fmt::format("{}; {} (transactional id {})", why, advice, id_));

  // A coordinator that ends a transaction for its age fences the producer just as a rival would. Only the topic can
  // tell which it was, so that is left to the sink.
  if (open_ && steady_now() - began_at_ >= transaction_timeout_) {
    why += fmt::format("; the transaction outlasted kafka.transaction.timeout.ms, {}", transaction_timeout_.count());
  } else if (is_fencing(error) && !is_in_cluster_) {
    client_.fail(taken_over(id_));
  }
  throw ProducerLost(client_.settings().scrub(why));
}

}  // namespace weir::detail::kafka

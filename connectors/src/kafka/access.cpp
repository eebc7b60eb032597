// librdkafka cannot ask what a client may do. But a broker checks a request's rights before its sense, so the answer to
// one that it can never carry out tells them.

#include "kafka/access.hpp"

#include <fmt/format.h>

#include <optional>

#include "kafka/scan.hpp"

namespace weir::detail::kafka {
namespace {

/// Asks for the id with a timeout of 24 days, which a broker refuses before it fences anyone.
rd_kafka_resp_err_t answer_to_endless_transactions(const TopicSettings& settings, const Port& port,
                                                   const std::string& id) {
  Client client(
      settings, port,
      {.type = RD_KAFKA_PRODUCER,
       .overrides = {
           {"transactional.id", id}, {"transaction.timeout.ms", "2147483000"}, {"socket.timeout.ms", "10000"}}});
  client.describe();
  // A cluster makes its log of transactions when it is first asked for one.
  const OwnedError error(rd_kafka_init_transactions(client.handle(), 5 * attempt_ms));
  if (!error) return RD_KAFKA_RESP_ERR_NO_ERROR;
  if (rd_kafka_error_is_retriable(error.get()) != 0) client.unavailable(rd_kafka_error_string(error.get()));
  const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client.handle(), nullptr, 0);
  return fatal != RD_KAFKA_RESP_ERR_NO_ERROR ? fatal : rd_kafka_error_code(error.get());
}

/// Sends a message that asks for two acknowledgements. The protocol allows only none, one or all.
rd_kafka_resp_err_t answer_to_impossible_message(const TopicSettings& settings, const Port& port) {
  std::optional<rd_kafka_resp_err_t> answer;
  Client client(settings, port,
                {.type = RD_KAFKA_PRODUCER,
                 .overrides = {{"enable.idempotence", "false"}, {"acks", "2"}, {"request.required.acks", "2"}},
                 .on_delivery = [&](const rd_kafka_message_t& message) { answer = message.err; }});
  client.describe();
  if (rd_kafka_produce(client.topic(), 0, 0, nullptr, 0, nullptr, 0, nullptr) != 0) return rd_kafka_last_error();
  rd_kafka_flush(client.handle(), attempt_ms);
  if (!answer) client.unavailable("the brokers have not said whether the job may write");
  return *answer;
}

}  // namespace

void try_reading(const TopicSettings& settings, const Port& port, const Offsets& ends) {
  const Offsets one_end{*ends.begin()};
  Scan(settings, port, one_end, one_end, Scan::Sees::uncommitted_too).read([](const auto&...) {});
}

void try_writing(const TopicSettings& settings, const Port& port, const std::string& transactional_id) {
  // Brokers that grant such a timeout would fence the live job, so they are asked only under an id that no job has.
  const rd_kafka_resp_err_t answer = answer_to_endless_transactions(settings, port, transactional_id + "/check");
  const bool is_denied = answer == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
  if (is_denied) {
    warn_about(port, settings,
               fmt::format("the job must be allowed to use the transactional id {}, and --check can confirm that only "
                           "if the right is granted on the id as a prefix",
                           transactional_id));
  }
  // Only a server that has just refused as Kafka does is trusted to refuse the message.
  if ((is_denied || answer == RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT) &&
      answer_to_impossible_message(settings, port) == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    throw Error(about(settings, "the job must be allowed to write to the topic"));
  }
}

}  // namespace weir::detail::kafka

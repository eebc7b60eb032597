// Writes messages to a topic in transactions.
#pragma once

#include <chrono>
#include <string>

#include "kafka/client.hpp"

namespace weir::detail::kafka {

/// The producer cannot go on, and its transaction may or may not have been committed. The message is only the cause.
class ProducerLost : public Error {
 public:
  using Error::Error;
};

/// What to say when a later process has the transactional id.
std::string taken_over(const std::string& transactional_id);

/// For one thread at a time. Besides RetryLater and ProducerLost, it throws Error for what no retry can mend.
class Producer {
 public:
  Producer(const TopicSettings& settings, const Port& port, std::string transactional_id);
  ~Producer();

  /// Once this returns, no earlier producer of the same identity can write, and its transaction has ended.
  void fence();
  void begin();
  void send(const Message& message);
  /// A bare message, for a partition of any topic.
  void send_to(const std::string& topic, std::int32_t partition, std::string_view value);
  /// The transaction then fails unless the group's generation is still that of `member`.
  void send_generation(const rd_kafka_consumer_group_metadata_t& member, std::int32_t partition, std::int64_t offset);
  /// After ProducerLost from anything but `commit`. Returns whether the producer can go on.
  bool abort();
  /// Returns the offset after the last message of the transaction in each of its own topic's partitions that it wrote
  /// to.
  Offsets commit();

 private:
  /// Calls `produce` until the queue has room for its message.
  template <class Produce>
  void enqueue(const Produce& produce);
  void delivered(const rd_kafka_message_t& message);
  void await_delivery();
  void check_progress(std::size_t in_flight_before);
  void check_deliveries();
  void check(const OwnedError& error);
  [[nodiscard]] std::string advice_for(rd_kafka_resp_err_t error) const;
  [[noreturn]] void give_up(rd_kafka_resp_err_t error, std::string why);

  std::string id_;
  std::string output_name_;
  std::int32_t partition_of_empty_key_;
  /// A former owner of the shard may fence this producer, so being fenced does not prove that there is a successor.
  bool is_in_cluster_;
  Offsets written_;
  std::size_t in_flight_ = 0;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  bool open_ = false;
  bool sent_keyless_ = false;
  SteadyTime began_at_;
  Client client_;
  std::chrono::milliseconds transaction_timeout_;
};

}  // namespace weir::detail::kafka

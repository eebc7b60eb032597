// One librdkafka handle, with its topic. Any thread may use it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "kafka/message.hpp"
#include "kafka/settings.hpp"
#include "weir/detail/port.hpp"
#include "weir/error.hpp"
#include "weir/internal/retry.hpp"

namespace weir::detail::kafka {

template <auto destroy>
struct Destroyer {
  void operator()(auto* object) const { destroy(object); }
};

/// Every one of these must be destroyed before the client that it came from.
using OwnedMessage = std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>>;
using OwnedQueue = std::unique_ptr<rd_kafka_queue_t, Destroyer<rd_kafka_queue_destroy>>;
using OwnedPartitionList =
    std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>>;
using OwnedError = std::unique_ptr<rd_kafka_error_t, Destroyer<rd_kafka_error_destroy>>;
using OwnedEvent = std::unique_ptr<rd_kafka_event_t, Destroyer<rd_kafka_event_destroy>>;

inline std::span<rd_kafka_topic_partition_t> entries_of(const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

using SteadyTime = std::chrono::steady_clock::time_point;
inline SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// No call to the brokers waits much longer than this without progress. It then throws RetryLater, and may be made
/// again.
inline constexpr std::chrono::milliseconds attempt_time{3000};
inline constexpr int attempt_ms = static_cast<int>(attempt_time.count());

class NoSuchTopic : public Error {
 public:
  using Error::Error;
};

struct ClientSetup {
  rd_kafka_type_t type = RD_KAFKA_CONSUMER;
  /// The user's settings override these.
  Properties defaults{};
  /// These override all others.
  Properties overrides{};
  /// Producers: called from `rd_kafka_poll` and the like with the outcome of each message.
  std::function<void(const rd_kafka_message_t&)> on_delivery{};
  /// No other client of the port has connected before it, so the credentials may never have worked.
  bool is_first_contact = false;
  /// Members of a group: called from a poll, and must assign or unassign the partitions.
  std::function<void(rd_kafka_resp_err_t, rd_kafka_topic_partition_list_t&)> on_rebalance{};
};

class Client {
 public:
  /// Throws Error if the settings do not work together, or name a file that cannot be read.
  Client(TopicSettings settings, Port port, ClientSetup setup);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] rd_kafka_t* handle() const { return handle_; }
  [[nodiscard]] rd_kafka_topic_t* topic() const { return topic_; }
  [[nodiscard]] const TopicSettings& settings() const { return settings_; }
  /// The value in force of a global setting that is a word or a number.
  [[nodiscard]] std::string text(const char* setting) const;
  [[nodiscard]] std::int64_t number(const char* setting) const;
  [[nodiscard]] OwnedPartitionList partition_list(const Offsets& offsets) const;

  /// Throws NoSuchTopic, or Error if access is denied.
  TopicMetadata describe();

  /// Takes note of the errors that librdkafka has reported since the last call.
  void poll() const { rd_kafka_poll(handle_, 0); }
  /// When `poll` last met an error, such as a lost connection.
  [[nodiscard]] SteadyTime last_error_at() const { return last_error_at_.load(); }

  /// Throws RetryLater, with the latest connection error if there is one, since `what` is often just "timed out".
  [[noreturn]] void unavailable(const std::string& what);
  /// Throws Error, naming the address.
  [[noreturn]] void fail(const std::string& what) const;
  void warn(const std::string& what) const;

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* self);
  static void on_rebalance(rd_kafka_t* handle, rd_kafka_resp_err_t kind, rd_kafka_topic_partition_list_t* partitions,
                           void* self);

  TopicSettings settings_;
  Port port_;
  ClientSetup setup_;
  std::mutex mutex_;
  std::string last_error_;
  /// The brokers turned down the credentials or the TLS handshake.
  bool denied_ = false;
  std::atomic<SteadyTime> last_error_at_{SteadyTime::min()};
  std::atomic<bool> has_connected_{false};
  rd_kafka_t* handle_ = nullptr;
  rd_kafka_topic_t* topic_ = nullptr;
};

/// `kafka://…/topic: what`, without secrets. The runtime puts the port's name before an error, but not a warning.
std::string about(const TopicSettings& settings, const std::string& what);
void warn_about(const Port& port, const TopicSettings& settings, const std::string& what);
Retry make_retry(const Port& port, const TopicSettings& settings);

/// librdkafka has given up on the messages at which this was reported, or may never deliver them.
bool is_unreadable(rd_kafka_resp_err_t error);

}  // namespace weir::detail::kafka

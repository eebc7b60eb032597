#include "kafka/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

namespace weir::detail::kafka {
namespace {

Properties merged_properties(const TopicSettings& settings, const ClientSetup& setup) {
  // `insert` keeps what is there, so the strongest comes first.
  Properties all = setup.overrides;
  all.emplace("bootstrap.servers", settings.brokers);
  all.merge(required_properties());
  all.insert(settings.given.begin(), settings.given.end());
  all.insert(setup.defaults.begin(), setup.defaults.end());
  all.insert({{"client.id", "weir"},
              // A producer's default is true, and would make a deleted topic again.
              {"allow.auto.create.topics", "false"},
              {"socket.nagle.disable", "true"},
              {"socket.keepalive.enable", "true"},
              {"reconnect.backoff.ms", "20"},
              {"reconnect.backoff.max.ms", "1000"}});
  // These give a client a second life, in a group or in transactions, so only one that asks for them has them.
  for (const char* name : {"group.id", "transactional.id"}) {
    if (!setup.overrides.contains(name)) all.erase(name);
  }
  return all;
}

/// librdkafka gives the codes for a refusal also to a connection that is lost in mid-handshake, as when a broker or a
/// load balancer restarts. And under TLS 1.3 a client's certificate is refused only after the handshake.
bool is_refusal(int code, std::string_view reason) {
  const auto mentions = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](std::string_view sign) { return reason.find(sign) != reason.npos; });
  };
  if (mentions({"alert bad certificate", "alert certificate", "alert unknown ca"})) return true;
  return (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL) &&
         !mentions({"unexpected eof", "Disconnected", "SSL transport error", "Broker transport failure", "Timed out"});
}

/// Before 2.6.1, librdkafka repeats its nonce in SCRAM's last message, which newer brokers refuse.
std::string scram_advice(const Client& client) {
  if (rd_kafka_version() >= 0x02060100 || !client.text("sasl.mechanisms").starts_with("SCRAM")) return {};
  return fmt::format(
      "; even with the right password, librdkafka {} cannot log in to Kafka 4 with SCRAM: use librdkafka 2.6.1 or "
      "later, or another mechanism",
      rd_kafka_version_str());
}

}  // namespace

std::string about(const TopicSettings& settings, const std::string& what) {
  return fmt::format("{}: {}", settings.address(), settings.scrub(what));
}

void warn_about(const Port& port, const TopicSettings& settings, const std::string& what) {
  if (port.warn) port.warn(fmt::format("{}: {}", port.name, about(settings, what)));
}

Retry make_retry(const Port& port, const TopicSettings& settings) {
  return {port, "Kafka", [settings](const std::string& what) { return about(settings, what); }};
}

bool is_unreadable(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return true;
    default:
      return false;
  }
}

Client::Client(TopicSettings settings, Port port, ClientSetup setup)
    : settings_(std::move(settings)), port_(std::move(port)), setup_(std::move(setup)) {
  std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>> conf(rd_kafka_conf_new());
  std::array<char, 512> why{};
  for (const auto& [name, value] : merged_properties(settings_, setup_)) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) != RD_KAFKA_CONF_OK) {
      fail(why.data());
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  rd_kafka_conf_set_log_cb(conf.get(), on_log);
  if (setup_.on_delivery) rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);
  if (setup_.on_rebalance) rd_kafka_conf_set_rebalance_cb(conf.get(), on_rebalance);

  rd_kafka_conf_t* handed_over = conf.release();
  handle_ = rd_kafka_new(setup_.type, handed_over, why.data(), why.size());
  if (handle_ == nullptr) {
    conf.reset(handed_over);
    fail(why.data());
  }
  topic_ = rd_kafka_topic_new(handle_, settings_.topic.c_str(), nullptr);
  if (topic_ == nullptr) {
    const rd_kafka_resp_err_t error = rd_kafka_last_error();
    rd_kafka_destroy(handle_);
    fail(fmt::format("the topic's settings do not work together: {}", rd_kafka_err2str(error)));
  }
}

Client::~Client() {
  rd_kafka_topic_destroy(topic_);
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

std::string Client::text(const char* setting) const {
  std::array<char, 32> value{};
  std::size_t size = value.size() - 1;
  rd_kafka_conf_get(rd_kafka_conf(handle_), setting, value.data(), &size);
  return value.data();
}

std::int64_t Client::number(const char* setting) const { return std::stoll(text(setting)); }

OwnedPartitionList Client::partition_list(const Offsets& offsets) const {
  OwnedPartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), settings_.topic.c_str(), partition)->offset = offset;
  }
  return list;
}

TopicMetadata Client::describe() {
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_metadata(handle_, 0, topic_, &answer, attempt_ms);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) unavailable(rd_kafka_err2str(error));
  const std::unique_ptr<const rd_kafka_metadata_t, Destroyer<rd_kafka_metadata_destroy>> metadata(answer);
  has_connected_ = true;
  if (metadata->topic_cnt != 1) unavailable("the broker did not describe the topic");

  const rd_kafka_metadata_topic_t& found = *metadata->topics;
  if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    throw NoSuchTopic(about(settings_, "there is no such topic"));
  }
  if (found.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || found.err == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
    fail(rd_kafka_err2str(found.err));
  }
  if (found.err != RD_KAFKA_RESP_ERR_NO_ERROR) unavailable(rd_kafka_err2str(found.err));
  if (found.partition_cnt == 0) unavailable("the topic has no partitions yet");

  TopicMetadata described{.cluster = {}, .partitions = found.partition_cnt};
  if (char* cluster = rd_kafka_clusterid(handle_, 0)) {
    described.cluster = cluster;
    rd_kafka_mem_free(handle_, cluster);
  }
  return described;
}

void Client::unavailable(const std::string& what) {
  poll();
  const std::scoped_lock lock(mutex_);
  // Credentials that never worked are a mistake. Those that stop working may be a broker's passing trouble.
  if (denied_ && setup_.is_first_contact && !has_connected_) fail(last_error_);
  // librdkafka repeats an error that persists every 30 s.
  const bool recent = last_error_at() > steady_now() - std::chrono::seconds{40};
  throw RetryLater(settings_.scrub(recent ? fmt::format("{} ({})", what, last_error_) : what));
}

void Client::fail(const std::string& what) const { throw Error(about(settings_, what)); }

void Client::warn(const std::string& what) const { warn_about(port_, settings_, what); }

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  auto& client = *static_cast<Client*>(self);
  const std::scoped_lock lock(client.mutex_);
  client.last_error_at_ = steady_now();
  // "All brokers are down" follows the error that says why.
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && !client.last_error_.empty()) return;
  client.last_error_ = reason;
  client.denied_ = is_refusal(code, reason);
  if (client.denied_ && code == RD_KAFKA_RESP_ERR__AUTHENTICATION) client.last_error_ += scram_advice(client);
}

void Client::on_log(const rd_kafka_t* handle, int /*level*/, const char* facility, const char* text) {
  const auto* client = static_cast<const Client*>(rd_kafka_opaque(handle));
  if (client->settings_.given.contains("debug")) client->warn(fmt::format("{}: {}", facility, text));
}

void Client::on_rebalance(rd_kafka_t* /*handle*/, rd_kafka_resp_err_t kind, rd_kafka_topic_partition_list_t* partitions,
                          void* self) {
  static_cast<Client*>(self)->setup_.on_rebalance(kind, *partitions);
}

void Client::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* self) {
  static_cast<Client*>(self)->setup_.on_delivery(*message);
}

}  // namespace weir::detail::kafka

// librdkafka's mock cluster on loopback, in a process of its own, so that it outlives a killed job and its work is
// not counted as the caller's. Link rdkafka. For one thread at a time.
#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace weir::test {

/// The protocol's numbers for the requests that tests interfere with.
enum class KafkaRequest : std::int16_t {
  produce = 0,
  fetch = 1,
  list_offsets = 2,
  metadata = 3,
  offset_commit = 8,
  find_coordinator = 10,
  init_producer_id = 22,
  add_partitions_to_transaction = 24,
  end_transaction = 26,
};

/// It keeps the last 5 MiB of each partition, shows aborted messages, and does not fence.
class KafkaMock {
 public:
  KafkaMock() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("no socket");
    process_ = fork();
    if (process_ == 0) serve(ends[1]);
    close(ends[1]);
    socket_ = ends[0];
    std::array<char, 256> text{};
    if (process_ < 0 || recv(socket_, text.data(), text.size() - 1, 0) <= 0) fail("it did not start");
    brokers_ = text.data();
  }
  KafkaMock(const KafkaMock&) = delete;
  KafkaMock& operator=(const KafkaMock&) = delete;
  ~KafkaMock() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    close(socket_);
  }

  /// `HOST:PORT`
  [[nodiscard]] const std::string& brokers() const { return brokers_; }

  void create_topic(const std::string& name, int partitions) {
    ask({.verb = Verb::create, .number = partitions}, name);
  }
  /// What requests for the topic's metadata answer from now on.
  void set_topic_error(const std::string& name, rd_kafka_resp_err_t error) {
    ask({.verb = Verb::topic_error, .error = error}, name);
  }
  /// Drops every connection, and refuses new ones until `set_up`. The messages are kept.
  void set_down() { ask({.verb = Verb::down}); }
  void set_up() { ask({.verb = Verb::up}); }
  /// Answers nothing until `thaw`, with every connection left open, as a broken network does.
  void freeze() const { kill(process_, SIGSTOP); }
  void thaw() const { kill(process_, SIGCONT); }

  /// The next such request that has no fault waiting for it gets `error`, after `delay`. With no error it takes
  /// effect at once, and only its answer is late. `RD_KAFKA_RESP_ERR__TRANSPORT` drops the connection.
  void inject(KafkaRequest request, rd_kafka_resp_err_t error, std::chrono::milliseconds delay = {}) {
    ask({.verb = Verb::inject, .request = request, .error = error, .number = static_cast<int>(delay.count())});
  }
  [[nodiscard]] int faults_waiting(KafkaRequest request) { return ask({.verb = Verb::count, .request = request}); }

 private:
  enum class Verb : std::uint8_t { create, topic_error, down, up, inject, count };

  struct Command {
    Verb verb{};
    KafkaRequest request{};
    rd_kafka_resp_err_t error{};
    int number = 0;
    std::array<char, 256> topic{};
  };

  static constexpr std::int32_t broker = 1;

  [[noreturn]] static void fail(const std::string& why) { throw std::runtime_error("Kafka's mock cluster: " + why); }

  int ask(Command command, const std::string& topic = {}) const {
    topic.copy(command.topic.data(), command.topic.size() - 1);
    int answer = -1;
    if (send(socket_, &command, sizeof command, MSG_NOSIGNAL) > 0) recv(socket_, &answer, sizeof answer, 0);
    if (answer < 0) fail("a command failed");
    return answer;
  }

  /// Negative for a failure.
  static int obey(rd_kafka_mock_cluster_t* cluster, const Command& command) {
    const auto request = static_cast<std::int16_t>(command.request);
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::size_t count = 0;
    switch (command.verb) {
      case Verb::create:
        error = rd_kafka_mock_topic_create(cluster, command.topic.data(), command.number, 1);
        break;
      case Verb::topic_error:
        rd_kafka_mock_topic_set_error(cluster, command.topic.data(), command.error);
        break;
      case Verb::down:
        error = rd_kafka_mock_broker_set_down(cluster, broker);
        break;
      case Verb::up:
        error = rd_kafka_mock_broker_set_up(cluster, broker);
        break;
      case Verb::inject:
        error =
            rd_kafka_mock_broker_push_request_error_rtts(cluster, broker, request, 1, command.error, command.number);
        break;
      case Verb::count:
        error = rd_kafka_mock_broker_error_stack_cnt(cluster, broker, request, &count);
        break;
    }
    return error == RD_KAFKA_RESP_ERR_NO_ERROR ? static_cast<int>(count) : -1;
  }

  /// As a real broker does. Without it, many answers wait 40 ms for an acknowledgement. The mock does not say which
  /// descriptor it listens on, but this process has only a few, and connections inherit the option.
  static void turn_off_nagle() {
    const int on = 1;
    for (int descriptor = 4; descriptor < 32; ++descriptor)
      setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  /// Ends when the parent does, as the socket then closes.
  [[noreturn]] static void serve(int inherited) {
    constexpr int parent = 3;
    dup2(inherited, parent);
    closefrom(parent + 1);
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, nullptr);
    std::array<char, 256> why{};
    rd_kafka_t* handle = rd_kafka_new(RD_KAFKA_PRODUCER, conf, why.data(), why.size());
    rd_kafka_mock_cluster_t* cluster = handle != nullptr ? rd_kafka_mock_cluster_new(handle, 1) : nullptr;
    if (cluster == nullptr) _exit(1);
    const std::string address = rd_kafka_mock_cluster_bootstraps(cluster);
    turn_off_nagle();
    send(parent, address.data(), address.size(), MSG_NOSIGNAL);
    for (Command command; recv(parent, &command, sizeof command, 0) > 0;) {
      const int answer = obey(cluster, command);
      turn_off_nagle();
      send(parent, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  pid_t process_ = -1;
  int socket_ = -1;
  std::string brokers_;
};

}  // namespace weir::test

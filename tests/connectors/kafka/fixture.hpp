// A topic of four partitions: on the brokers that WEIR_TEST_KAFKA names, or else on a mock cluster.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>
#include <random>
#include <thread>

#include "kafka/client.hpp"
#include "kafka/connectors.hpp"
#include "weir/testing/kafka_mock.hpp"
#include "weir/testing/kafka_rig.hpp"
#include "weir/testing/kcat.hpp"

namespace weir::test {

using namespace std::chrono_literals;
using namespace detail::kafka;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAreArray;

using OptionValues = std::map<std::string, std::string>;

template <class Exception = Error>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Exception>(HasSubstr(text));
}

/// Throws if `holds` never does.
inline void wait_until(const std::function<bool()>& holds, const std::string& what) {
  for (const SteadyTime deadline = steady_now() + 60s; !holds(); std::this_thread::sleep_for(2ms)) {
    if (steady_now() > deadline) throw std::runtime_error("never saw " + what);
  }
}

class OnKafka : public testing::Test {
 protected:
  static constexpr int partitions = 4;

  /// Tests that inject faults need the mock.
  explicit OnKafka(bool needs_mock = false) {
    const char* given = std::getenv("WEIR_TEST_KAFKA");
    if (needs_mock || given == nullptr) mock = std::make_unique<KafkaMock>();
    brokers = mock ? mock->brokers() : given;
    topic = make_topic();
  }

  [[nodiscard]] std::string make_topic() const {
    std::string name = fmt::format("weir-test-{:x}", std::random_device()());
    if (mock) {
      mock->create_topic(name, partitions);
      return name;
    }
    const Client admin({.brokers = brokers, .topic = name, .given = {}}, {}, {});
    std::array<char, 256> why{};
    rd_kafka_NewTopic_t* wanted = rd_kafka_NewTopic_new(name.c_str(), partitions, 1, why.data(), why.size());
    const OwnedQueue answers(rd_kafka_queue_new(admin.handle()));
    rd_kafka_CreateTopics(admin.handle(), &wanted, 1, nullptr, answers.get());
    rd_kafka_NewTopic_destroy(wanted);
    rd_kafka_event_destroy(rd_kafka_queue_poll(answers.get(), 30'000));
    wait_until([&] { return kcat(brokers, {"-L", "-t", name}).find("with 4 partitions") != std::string::npos; }, name);
    return name;
  }

  [[nodiscard]] std::string address_of(const std::string& name) const { return "kafka://" + brokers + "/" + name; }

  /// Pushes a partition's oldest messages out of the mock, which keeps 5 MiB.
  void overflow(int partition) const {
    std::string lines;
    for (int count = 0; count < 14; ++count) lines += std::string(500'000, 'x') + '\n';
    kcat_produce(brokers, topic, partition, lines);
  }

  std::unique_ptr<KafkaMock> mock;
  std::string brokers;
  std::string topic;
  KafkaPortLog log;
};

}  // namespace weir::test

// A topic of four partitions. Suites named Broker* have it on the broker that WEIR_TEST_KAFKA names, which
// tests/broker/run starts. Those that inject faults have it on a mock cluster.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>
#include <random>
#include <thread>

#include "kafka/topic.hpp"
#include "weir/internal/connectors.hpp"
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

  explicit OnKafka(bool needs_mock = false) {
    const char* given = std::getenv("WEIR_TEST_KAFKA");
    if (needs_mock) mock = std::make_unique<KafkaMock>();
    if (!mock && given == nullptr) throw std::runtime_error("this test needs a broker: run it with tests/broker/run");
    brokers = mock ? mock->brokers() : given;
    topic = make_topic();
  }

  [[nodiscard]] std::string make_topic(int count = partitions) const {
    std::string name = fmt::format("weir-test-{:x}", std::random_device()());
    if (mock) {
      mock->create_topic(name, count);
      return name;
    }
    std::array<char, 256> why{};
    rd_kafka_NewTopic_t* wanted = rd_kafka_NewTopic_new(name.c_str(), count, 1, why.data(), why.size());
    administer(name, count, [&](rd_kafka_t* admin, rd_kafka_queue_t* answers) {
      rd_kafka_CreateTopics(admin, &wanted, 1, nullptr, answers);
    });
    rd_kafka_NewTopic_destroy(wanted);
    return name;
  }

  [[nodiscard]] std::string address_of(const std::string& name) const { return "kafka://" + brokers + "/" + name; }

  void grow_topic_to(int count) const {
    std::array<char, 256> why{};
    rd_kafka_NewPartitions_t* wanted = rd_kafka_NewPartitions_new(topic.c_str(), count, why.data(), why.size());
    administer(topic, count, [&](rd_kafka_t* admin, rd_kafka_queue_t* answers) {
      rd_kafka_CreatePartitions(admin, &wanted, 1, nullptr, answers);
    });
    rd_kafka_NewPartitions_destroy(wanted);
  }

  /// Makes a request, and waits until the broker serves the last of the topic's `count` partitions.
  void administer(const std::string& name, int count,
                  const std::function<void(rd_kafka_t*, rd_kafka_queue_t*)>& request) const {
    const TopicSettings settings{.brokers = brokers, .topic = name, .given = {}};
    const Client admin({.brokers = brokers, .topic = "none", .given = {}}, {}, {});
    const OwnedQueue answers(rd_kafka_queue_new(admin.handle()));
    request(admin.handle(), answers.get());
    rd_kafka_event_destroy(rd_kafka_queue_poll(answers.get(), 60'000));
    const auto is_served = [&] {
      try {
        Topic made(settings, {});
        return made.describe().partitions == count && !made.offsets({count - 1}, Topic::latest).empty();
      } catch (const Error&) {
        return false;
      }
    };
    wait_until(is_served, name);
  }

  std::unique_ptr<KafkaMock> mock;
  std::string brokers;
  std::string topic;
  KafkaPortLog log;
};

}  // namespace weir::test

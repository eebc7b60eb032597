#include <future>
#include <set>

#include "fixture.hpp"
#include "kafka/stored.hpp"

namespace weir::test {
namespace {

using detail::SinkResume;

/// `found` holds the rows `[0, count)` once each, and each key's in order.
void expect_exact_rows(const std::vector<std::string>& found, std::int64_t count) {
  std::map<std::int64_t, std::vector<std::string>> by_key;
  std::map<std::int64_t, std::vector<std::string>> expected;
  for (const std::string& row : found) by_key[std::stoll(row.substr(row.rfind(':') + 1)) % 7].push_back(row);
  for (std::int64_t id = 0; id < count; ++id) expected[id % 7].push_back(KafkaRow::json(id));
  EXPECT_EQ(std::ssize(found), count);
  EXPECT_TRUE(by_key == expected);
}

/// One life of a job's output.
struct Writer {
  Writer(const std::string& address, const detail::SinkStart& start, OptionValues values = {}) {
    detail::PortOptions options("out", std::move(values));
    sink = detail::make_kafka_sink(address, options);
    options.refuse_unknown();
    sink->check(start);
    if (!start.port.check_only) sink->open();
  }

  /// Returns what the checkpoint that holds the next commit would have.
  SinkResume commit(std::uint64_t id, std::int64_t from, std::int64_t to) const {
    KafkaPending rows(*sink, id, from, to);
    sink->commit(rows);
    return {.state = sink->state(), .last_commit = id, .pending_commit = id + 1};
  }

  std::unique_ptr<detail::Sink> sink;
};

class BrokerSink : public OnKafka {
 protected:
  using OnKafka::OnKafka;

  Writer start(std::optional<SinkResume> resume = {}, OptionValues values = {}) {
    return {address_of(topic), {port, run_id, std::move(resume), {}}, std::move(values)};
  }

  /// A commit returns before its markers reach the partitions, and only then can its messages be read.
  [[nodiscard]] std::vector<std::string> committed_rows(std::size_t at_least) const {
    std::vector<std::string> rows;
    wait_until([&] { return (rows = kcat_consume(brokers, topic)).size() >= at_least; }, "the rows");
    return rows;
  }

  detail::Port port = log.port("out");
  std::string run_id = "run";
};

struct KafkaSinkFaults : BrokerSink {
  KafkaSinkFaults() : BrokerSink(true) {}
};

TEST_F(BrokerSink, WritesThroughASmallQueue) {
  start({}, {{"kafka.queue.buffering.max.messages", "500"}}).commit(1, 0, 3000);
  expect_exact_rows(committed_rows(3000), 3000);
}

TEST_F(BrokerSink, WritesACommitOnceWithKeysOrWithout) {
  port.schema.key_fields = {};
  for (const char* key_name : {"key", "show"}) {
    port.schema.fields[1].name = key_name;
    topic = make_topic();
    const SinkResume saved = start().commit(1, 0, 10);
    for (int life = 0; life < 2; ++life) start(saved).commit(2, 10, 40);
    const auto rows = kcat_consume(brokers, topic);
    EXPECT_EQ(rows.size(), 40U);
    EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), 40U);
  }
}

TEST_F(BrokerSink, TellsItsCommitsFromThoseOfAnotherLife) {
  const SinkResume saved = start().commit(1, 0, 10);
  run_id = "another";
  start().commit(2, 10, 20);
  run_id = "run";
  start(saved).commit(2, 20, 30);
  expect_exact_rows(committed_rows(30), 30);
}

TEST_F(BrokerSink, FindsACommitInPartitionsThatTheCheckpointDoesNotKnow) {
  topic = make_topic(1);
  const SinkResume saved = start().commit(1, 0, 0);
  grow_topic_to(partitions);
  for (int life = 0; life < 2; ++life) start(saved).commit(2, 0, 40);
  expect_exact_rows(kcat_consume(brokers, topic), 40);
}

TEST_F(BrokerSink, IsFencedOnlyByTheSameJobOutputTopicShardAndRecount) {
  const Writer first = start();
  const detail::Port same = port;
  const auto start_changed = [&](const std::function<void()>& change) {
    change();
    start();
    port = same;
  };
  start_changed([&] { port.job = "second"; });
  start_changed([&] { port.name = "late"; });
  start_changed([&] { port.shard = {.index = 1, .count = 2}; });
  start_changed([&] { port.recount = true; });
  start_changed([&] { port.check_only = true; });
  start({}, {{"kafka.transactional.id", "team"}});
  const Writer elsewhere(address_of(make_topic()), {port, run_id, {}, {}});
  first.commit(1, 0, 10);
  start();
  EXPECT_THAT([&] { first.commit(2, 10, 20); },
              fails_with("taken over the transactional id weir/job/out/" + topic + "/0-of-1"));
}

TEST_F(BrokerSink, RefusesAnotherTopicOrCluster) {
  const auto refusal = [&, saved = start().commit(1, 0, 10)](auto change) {
    WriterState state = WriterState::read(saved.state);
    change(state);
    return [&, state] { start(SinkResume{.state = state.write()}); };
  };
  EXPECT_THAT(refusal([](WriterState& was) { was.topic = "other"; }), fails_with("writing to the topic other"));
  EXPECT_THAT(refusal([](WriterState& was) { was.cluster = "other"; }), fails_with("was writing to other"));
  EXPECT_THAT(refusal([](WriterState& was) { was.floors[partitions] = 0; }), fails_with("made again"));
}

TEST_F(BrokerSink, WritesCsvAndRefusesReplace) {
  start({}, {{"format", "csv"}, {"key", "id"}}).commit(1, 8, 9);
  ASSERT_EQ(committed_rows(1).size(), 1U);
  EXPECT_THAT(kcat_consume(brokers, topic, "%k %s"), ElementsAre("8 2023-11-14T22:13:20.000Z,k1,8"));
  EXPECT_THAT([&] { Writer(address_of(topic), {port, "run", {}, detail::TimeSpan{}}); },
              fails_with<UsageError>("--replace needs a table"));
}

TEST_F(KafkaSinkFaults, SurvivesALostConnectionOrAnErrorAtEachRequest) {
  const std::vector<std::pair<KafkaRequest, rd_kafka_resp_err_t>> faults{
      {KafkaRequest::find_coordinator, RD_KAFKA_RESP_ERR__TRANSPORT},
      {KafkaRequest::init_producer_id, RD_KAFKA_RESP_ERR__TRANSPORT},
      {KafkaRequest::add_partitions_to_transaction, RD_KAFKA_RESP_ERR__TRANSPORT},
      {KafkaRequest::add_partitions_to_transaction, RD_KAFKA_RESP_ERR_INVALID_TXN_STATE},
      {KafkaRequest::produce, RD_KAFKA_RESP_ERR__TRANSPORT},
      {KafkaRequest::produce, RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID},
      {KafkaRequest::end_transaction, RD_KAFKA_RESP_ERR__TRANSPORT},
      {KafkaRequest::end_transaction, RD_KAFKA_RESP_ERR_UNKNOWN}};
  std::int64_t count = 0;
  for (const auto& [request, error] : faults) {
    mock->inject(request, error);
    start().commit(1, count, count + 50);
    count += 50;
    EXPECT_EQ(mock->faults_waiting(request), 0);
  }
  expect_exact_rows(kcat_consume(brokers, topic), count);
  EXPECT_GE(log.failures, 3);
}

TEST_F(KafkaSinkFaults, SurvivesTheBrokerGoingDownBeforeItAnswers) {
  const Writer writer = start();
  std::int64_t count = 0;
  for (const KafkaRequest request :
       {KafkaRequest::add_partitions_to_transaction, KafkaRequest::produce, KafkaRequest::end_transaction}) {
    mock->inject(request, RD_KAFKA_RESP_ERR_NO_ERROR, 20s);
    auto done = std::async(std::launch::async, [&] { writer.commit(count + 1, count, count + 50); });
    wait_until([&] { return mock->faults_waiting(request) == 0; }, "the request");
    mock->set_down();
    if (request == KafkaRequest::produce) wait_until([&] { return log.failures > 0; }, "a counted failure");
    mock->set_up();
    done.get();
    count += 50;
  }
  expect_exact_rows(kcat_consume(brokers, topic), count);
  EXPECT_THAT(log.warnings(), AllOf(HasSubstr("waiting for Kafka"), HasSubstr("answering again")));
}

TEST_F(KafkaSinkFaults, StopsOnWhatNoRetryCanMend) {
  const auto commit = [&] { start().commit(1, 0, 50); };
  mock->inject(KafkaRequest::produce, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
  EXPECT_THAT(commit, fails_with("max.message.bytes"));
  mock->inject(KafkaRequest::add_partitions_to_transaction, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  EXPECT_THAT(commit, fails_with("must be allowed"));
  mock->inject(KafkaRequest::init_producer_id, RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  EXPECT_THAT(commit, fails_with("must be allowed"));
  mock->inject(KafkaRequest::end_transaction, RD_KAFKA_RESP_ERR_PRODUCER_FENCED);
  EXPECT_THAT(commit, fails_with("another process has taken over"));
  EXPECT_EQ(log.failures, 0);
}

}  // namespace
}  // namespace weir::test

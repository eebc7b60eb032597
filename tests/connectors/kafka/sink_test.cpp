#include <future>

#include "fixture.hpp"
#include "marker.hpp"
#include "model_topic.hpp"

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
  Writer(const std::string& address, const Connect& connect, const detail::SinkStart& start, OptionValues values = {}) {
    detail::PortOptions options("out", std::move(values));
    sink = make_sink(address, options, connect);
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

class KafkaSinkModel : public testing::Test {
 protected:
  struct Crash {};

  Writer start(std::optional<SinkResume> resume = {}, OptionValues values = {}, const std::string& topic = "out") {
    const auto connect = [this](const auto&, const auto&, Role) { return std::make_unique<ModelTopic>(cluster); };
    return {"kafka://127.0.0.1:1/" + topic, connect, {port, run_id, std::move(resume), {}}, std::move(values)};
  }

  /// Returns whether `work` reached that step.
  template <class Fault>
  bool with_fault_at(int step, const Fault& fault, const std::function<void()>& work) {
    cluster.step = [&] {
      if (step-- == 0) throw fault;
    };
    try {
      work();
    } catch (const Crash&) {
      // The process is gone, and has left the cluster as it was.
    }
    cluster.step = [] {};
    return step < 0;
  }

  KafkaPortLog log;
  detail::Port port = log.port("out");
  std::string run_id = "run";
  ModelCluster cluster;
};

TEST_F(KafkaSinkModel, SurvivesACrashAtEveryStepAndAgainInRecovery) {
  int crashes = 0;
  for (int first = 0; first < 16; ++first) {
    for (int second = 0; second < 16; ++second) {
      cluster = {};
      const Writer writer = start();
      const SinkResume saved = writer.commit(1, 0, 10);
      crashes += with_fault_at(first, Crash{}, [&] { writer.commit(2, 10, 20); });
      with_fault_at(second, Crash{}, [&] { start(saved).commit(2, 10, 20); });
      const Writer last = start(saved);
      last.commit(2, 10, 20);
      last.commit(5, 20, 30);
      expect_exact_rows(cluster.committed(), 30);
    }
  }
  EXPECT_EQ(crashes, 13 * 16);
}

TEST_F(KafkaSinkModel, RetriesAFailureAtEveryStep) {
  for (int step = 0; step < 15; ++step) {
    const auto work = [&] {
      cluster.logs = {{}, {}};
      start().commit(1, 0, 10);
      expect_exact_rows(cluster.committed(), 10);
    };
    EXPECT_TRUE(with_fault_at(step, ProducerLost("lost"), work));
    EXPECT_TRUE(with_fault_at(step, detail::Outage("slow"), work));
  }
  EXPECT_EQ(log.failures, 30);
  EXPECT_THAT(log.warnings(), HasSubstr("out: kafka://127.0.0.1:1/out: waiting for Kafka: lost"));
}

TEST_F(KafkaSinkModel, GivesUpOnlyOnAFailureOnceStopping) {
  const Writer writer = start();
  log.stop.request_stop();
  writer.commit(1, 0, 10);
  cluster.step = [] { throw detail::Outage("down"); };
  EXPECT_THAT([&] { writer.commit(2, 10, 20); }, fails_with("stopped while waiting for Kafka: down"));
  expect_exact_rows(cluster.committed(), 10);
}

TEST_F(KafkaSinkModel, EachJobOutputTopicShardAndRecountHasItsOwnIdentity) {
  const Writer first = start();
  start({}, {}, "other");
  start({}, {{"kafka.transactional.id", "team"}});
  port.shard = {.index = 1, .count = 2};
  start();
  port.recount = true;
  start();
  port = log.port("late");
  start();
  port.job = "second";
  start();
  port = log.port("out");
  port.check_only = true;
  start();
  first.commit(1, 0, 1);
  EXPECT_THAT(cluster.identities,
              testing::UnorderedElementsAre(
                  testing::Key("weir/job/out/out/0-of-1"), testing::Key("weir/job/out/other/0-of-1"),
                  testing::Key("team/job/out/out/0-of-1"), testing::Key("weir/job/out/out/1-of-2"),
                  testing::Key("weir/job/out/out/1-of-2/recount"), testing::Key("weir/job/late/out/0-of-1"),
                  testing::Key("weir/second/late/out/0-of-1")));
}

TEST_F(KafkaSinkModel, ReadsBackPastAnotherWritersOpenTransaction) {
  const Writer writer = start();
  const SinkResume saved = writer.commit(1, 0, 10);
  ModelProducer other(cluster, "other");
  other.fence();
  other.begin();
  for (int count = 0; count < 3; ++count) other.send({.key = {}, .value = "theirs", .mark = {}});
  writer.commit(2, 10, 20);
  cluster.blocked = [&] { other.fence(); };
  start(saved).commit(2, 10, 20);
  expect_exact_rows(cluster.committed(), 20);
  EXPECT_EQ(log.failures, 1);
}

TEST_F(KafkaSinkModel, TellsItsCommitsFromThoseOfAnotherLife) {
  const SinkResume saved = start().commit(1, 0, 10);
  run_id = "another";
  start().commit(2, 10, 20);
  run_id = "run";
  start(saved).commit(2, 20, 30);
  expect_exact_rows(cluster.committed(), 30);
}

TEST_F(KafkaSinkModel, RepeatsNothingAfterCompactionOrAddedPartitions) {
  const Writer writer = start();
  const SinkResume saved = writer.commit(1, 0, 10);
  cluster.logs.resize(5);
  writer.commit(2, 10, 40);
  cluster.compact();
  const auto before = cluster.committed();
  ASSERT_LT(before.size(), 15U);
  start(saved).commit(2, 10, 40);
  EXPECT_EQ(cluster.committed(), before);
}

TEST_F(KafkaSinkModel, AsksWhatToDoWhenRetentionHasRemovedTheEvidence) {
  const auto remove_all = [&] { cluster.firsts = ModelTopic(cluster).offsets({0, 1, 2}, Topic::latest); };
  const SinkResume saved = start().commit(1, 0, 10);
  remove_all();
  start(saved).commit(2, 10, 20);
  expect_exact_rows(cluster.committed(), 20);

  remove_all();
  EXPECT_THAT([&] { start(saved); }, fails_with("--set out.unconfirmed=write"));
  start(saved, {{"unconfirmed", "skip"}}).commit(2, 10, 20);
  EXPECT_EQ(cluster.committed().size(), 20U);
  start(saved, {{"unconfirmed", "write"}}).commit(2, 10, 20);
  EXPECT_EQ(cluster.committed().size(), 30U);
}

TEST_F(KafkaSinkModel, RefusesATopicThatDisagreesWithoutFencing) {
  const Writer live = start();
  const SinkResume old = live.commit(1, 0, 10);
  live.commit(2, 10, 20);
  const SinkResume saved = live.commit(3, 20, 30);
  EXPECT_THAT([&] { start(old); }, fails_with("holds this job's commit 3"));
  EXPECT_THAT([&] { start(saved, {}, "other"); }, fails_with("writing to the topic out"));
  live.commit(4, 30, 40);
  port.check_only = true;
  start(old);
  cluster.logs = {{}, {}, {}};
  EXPECT_THAT([&] { start(saved); }, fails_with("made again"));
  cluster.name = "second";
  EXPECT_THAT([&] { start(saved); }, fails_with("the checkpoint was writing to model"));
}

class KafkaSink : public OnKafka {
 protected:
  using OnKafka::OnKafka;

  Writer start(std::optional<SinkResume> resume = {}, OptionValues values = {}) {
    return {address_of(topic), connect_to_topic, {port, "run", std::move(resume), {}}, std::move(values)};
  }

  detail::Port port = log.port("out");
};

struct KafkaSinkFaults : KafkaSink {
  KafkaSinkFaults() : KafkaSink(true) {}
};

TEST_F(KafkaSink, PartitionsByKeyAsJavaClientsDo) {
  start({}, {{"kafka.queue.buffering.max.messages", "500"}}).commit(1, 0, 3000);
  expect_exact_rows(kcat_consume(brokers, topic), 3000);

  const std::string reference = make_topic();
  std::string keyed;
  for (int id = 0; id < 3000; ++id) keyed += KafkaRow::numbered(id).key + "|x\n";
  kcat(brokers, {"-P", "-t", reference, "-K", "|", "-X", "partitioner=murmur2_random"}, keyed);
  const auto places = [&](const std::string& name) {
    const auto lines = kcat_consume(brokers, name, "%k %p");
    return std::set(lines.begin(), lines.end());
  };
  EXPECT_THAT(places(topic), AllOf(testing::SizeIs(7), testing::Eq(places(reference))));
  EXPECT_EQ(log.warnings(), "");
}

TEST_F(KafkaSink, WritesOnlyWhatIsMissingOfACommit) {
  // Without keys too, as those messages are found by their place alone.
  port.schema.key_fields = {};
  for (const char* key_name : {"key", "show"}) {
    port.schema.fields[1].name = key_name;
    topic = make_topic();
    const SinkResume saved = start().commit(1, 0, 10);
    start(saved).commit(2, 10, 25);
    start(saved).commit(2, 10, 40);
    start(saved).commit(2, 10, 40);
    const auto rows = kcat_consume(brokers, topic);
    EXPECT_EQ(rows.size(), 40U);
    EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), 40U);
  }
}

TEST_F(KafkaSink, WritesCsvAndRefusesReplace) {
  start({}, {{"format", "csv"}, {"key", "id"}}).commit(1, 8, 9);
  EXPECT_THAT(kcat_consume(brokers, topic, "%k %s"), ElementsAre("8 2023-11-14T22:13:20.000Z,k1,8"));
  EXPECT_THAT([&] { Writer(address_of(topic), connect_to_topic, {port, "run", {}, detail::TimeSpan{}}); },
              fails_with<UsageError>("--replace needs a table"));
}

TEST_F(KafkaSinkFaults, ReadsBackPartitionsThatEndInMarkers) {
  const auto end_transaction = [&] {
    for (int partition = 0; partition < partitions; ++partition) append_commit_marker(*mock, topic, partition);
  };
  const SinkResume saved = start().commit(1, 0, 20);
  for (int life = 0; life < 2; ++life) {
    end_transaction();
    start(saved).commit(2, 20, 40);
  }
  expect_exact_rows(kcat_consume(brokers, topic), 40);
  EXPECT_EQ(log.warnings(), "");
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

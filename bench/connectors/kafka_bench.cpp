// Kafka, each beside kcat doing the same. The broker is librdkafka's mock cluster, one thread in its own process, so
// the ratios say more than the figures do.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <random>
#include <thread>

#include "scale.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/testing/kafka_mock.hpp"
#include "weir/testing/kafka_rig.hpp"
#include "weir/testing/kcat.hpp"

namespace weir::bench::kafka {
namespace {

using test::CapturedProcess;
using test::KafkaMock;
using test::KafkaRow;
using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

constexpr int partitions = 64;
/// About 3 MiB, of the 5 that the mock keeps.
constexpr std::int64_t partition_records = 40'000;
constexpr std::int64_t written_records = 2'000'000;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string address_on(const KafkaMock& mock) { return "kafka://" + mock.brokers() + "/t"; }

std::string weir_program() { return std::filesystem::read_symlink("/proc/self/exe").replace_filename("weir"); }

/// Returns false if nothing more than `seen` bytes was printed in time.
bool await_output(const CapturedProcess& process, std::size_t seen) {
  for (const auto start = Clock::now(); process.output_size() <= seen;) {
    if (seconds_since(start) > 30) return false;
    std::this_thread::sleep_for(std::chrono::microseconds{50});
  }
  return true;
}

void report(benchmark::State& state, std::int64_t found, std::int64_t expected, double seconds) {
  state.SetIterationTime(seconds);
  state.SetItemsProcessed(found);
  state.counters["records"] = static_cast<double>(found);
  state.SetLabel("mock cluster");
  // NOLINTNEXTLINE(readability-redundant-string-cstr): Debian 12's Google Benchmark takes no std::string.
  if (found != expected) state.SkipWithError(fmt::format("{} records, expected {}", found, expected).c_str());
}

/// Returns how many records the topic holds.
std::int64_t fill_topic(KafkaMock& mock) {
  const auto each = std::min(static_cast<std::int64_t>(scaled(partition_records)), partition_records);
  const std::string lines = KafkaRow::lines(0, each);
  mock.create_topic("t", partitions);
  for (int partition = 0; partition < partitions; ++partition) {
    // The mock answers a fetch with one batch of each partition, so their size is fixed here.
    test::kcat(
        mock.brokers(),
        {"-P", "-t", "t", "-p", std::to_string(partition), "-X", "batch.num.messages=2000", "-X", "linger.ms=20"},
        lines);
  }
  return each * partitions;
}

/// One thread takes and decodes every message. Timed from the first.
void read_with_source(benchmark::State& state) {
  KafkaMock mock;
  const std::int64_t expected = fill_topic(mock);
  for ([[maybe_unused]] auto pass : state) {
    test::KafkaPortLog log;
    std::mutex mutex;
    std::condition_variable woken;
    detail::PortOptions options("in", {{"until", "end"}});
    const auto source = detail::make_kafka_source(address_on(mock), options);
    auto unread = source->open({.port = log.port("in"), .saved = {}, .wake = [&] { woken.notify_one(); }});
    const auto chunk = source->make_chunk();
    test::KafkaRows records;
    std::int64_t found = 0;
    Clock::time_point start;
    while (!unread.empty()) {
      const std::int64_t before = found;
      std::erase_if(unread, [&](const auto& partition) {
        const Poll poll = partition->take(*chunk, 4096).poll;
        if (poll != Poll::records) return poll == Poll::ended;
        if (found == 0) start = Clock::now();
        detail::Decoded decoded{.records = records, .bad = {}, .sent_at = {}};
        chunk->decode(decoded);
        found += static_cast<std::int64_t>(decoded.count);
        return false;
      });
      std::unique_lock lock(mutex);
      if (found == before && !unread.empty()) woken.wait_for(lock, std::chrono::milliseconds{1});
    }
    report(state, found, expected, seconds_since(start));
  }
}

/// kcat prints each message without parsing it. Timed from the first to its exit.
void read_with_kcat(benchmark::State& state) {
  KafkaMock mock;
  const std::int64_t expected = fill_topic(mock);
  for ([[maybe_unused]] auto pass : state) {
    // A queue that holds the whole topic, since a full one would stall it for a second at a time.
    CapturedProcess kcat({"kcat", "-q", "-b", mock.brokers(), "-C", "-t", "t", "-c", std::to_string(expected), "-X",
                          "fetch.wait.max.ms=50", "-X", "queued.min.messages=10000000", "-X",
                          "queued.max.messages.kbytes=1000000"});
    if (!await_output(kcat, 0)) kcat.end(SIGKILL);
    const auto start = Clock::now();
    kcat.wait();
    const double seconds = seconds_since(start);
    report(state, std::ranges::count(kcat.output(), '\n'), expected, seconds);
  }
}

std::int64_t messages_written(const KafkaMock& mock) {
  std::int64_t count = 0;
  for (const std::string& last :
       test::split_lines(test::kcat(mock.brokers(), {"-C", "-t", "t", "-e", "-o", "-1", "-f", "%o\n"}))) {
    count += std::stoll(last) + 1;
  }
  return count;
}

/// One transaction of keyed messages. Like kcat's, they are encoded beforehand.
void write_with_sink(benchmark::State& state) {
  const auto count = static_cast<std::int64_t>(scaled(written_records));
  for ([[maybe_unused]] auto pass : state) {
    KafkaMock mock;
    mock.create_topic("t", partitions);
    test::KafkaPortLog log;
    detail::PortOptions options("out");
    const auto sink = detail::make_kafka_sink(address_on(mock), options);
    sink->check({.port = log.port("out"), .run_id = "bench", .resume = {}, .replace = {}});
    sink->open();
    test::KafkaPending rows(*sink, 1, 0, count);
    const auto start = Clock::now();
    sink->commit(rows);
    const double seconds = seconds_since(start);
    report(state, messages_written(mock), count, seconds);
  }
}

/// The same, with a header as long as weir's. Timed from when its transaction is open and it starts to read its input.
void write_with_kcat(benchmark::State& state) {
  const auto count = static_cast<std::int64_t>(scaled(written_records));
  std::string lines;
  for (std::int64_t id = 0; id < count; ++id) lines += KafkaRow::numbered(id).key + '|' + KafkaRow::json(id) + '\n';
  for ([[maybe_unused]] auto pass : state) {
    KafkaMock mock;
    mock.create_topic("t", partitions);
    CapturedProcess kcat({"kcat", "-q", "-b", mock.brokers(), "-P", "-t", "t", "-K", "|", "-X", "transactional.id=kcat",
                          "-X", "partitioner=murmur2_random", "-H", "weir=1:0123456789abcdef:1:12345"},
                         lines);
    for (const auto begun = Clock::now(); kcat.input_read() == 0 && seconds_since(begun) < 30;) {
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
    const auto start = Clock::now();
    kcat.wait();
    const double seconds = seconds_since(start);
    report(state, messages_written(mock), count, seconds);
  }
}

/// Sends each message at once.
class Sender {
 public:
  explicit Sender(const std::string& brokers) {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", brokers.c_str(), nullptr, 0);
    rd_kafka_conf_set(conf, "linger.ms", "0", nullptr, 0);
    rd_kafka_conf_set(conf, "socket.nagle.disable", "true", nullptr, 0);
    handle_ = rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0);
  }
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() { rd_kafka_destroy(handle_); }

  void send(const std::string& value) {
    rd_kafka_producev(handle_, RD_KAFKA_VTYPE_TOPIC, "t", RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,
                      RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_END);
  }

 private:
  rd_kafka_t* handle_ = nullptr;
};

/// From sending a message to a line on the reader's standard output, one message at a time. The mock holds an empty
/// fetch for all of `fetch.wait.max.ms`, where a broker would answer on the first message.
void measure_latency(benchmark::State& state, bool through_weir) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(scaled(500)), 20);
  constexpr std::int64_t warm_up = 3;
  const std::string wait = fmt::format("fetch.wait.max.ms={}", state.range(0));
  for ([[maybe_unused]] auto pass : state) {
    KafkaMock mock;
    mock.create_topic("t", 1);
    Sender sender(mock.brokers());
    const auto send = [&](std::int64_t second) {
      sender.send(fmt::format(R"({{"time":{}}})", 1'700'000'000 + second));
    };
    // Each message closes the window of the one before it, so weir needs one more.
    if (through_weir) send(-warm_up - 1);
    const CapturedProcess reader(
        through_weir ? Words{weir_program(), "run", "window", "--input", "events=" + address_on(mock), "--param",
                             "time=time", "--param", "window=tumbling:1s", "--param", "delay=0", "--set",
                             "events.kafka." + wait, "--output", "results=-", "--set", "results.format=jsonl"}
                     : Words{"kcat", "-q", "-u", "-b", mock.brokers(), "-C", "-t", "t", "-o", "0", "-X", wait, "-X",
                             "socket.nagle.disable=true"});
    std::minstd_rand random(1);
    std::vector<double> seconds;
    double total = 0;
    for (std::int64_t second = -warm_up; second < count; ++second) {
      // So that messages fall evenly over the reader's fetches.
      std::this_thread::sleep_for(std::chrono::microseconds{1000 + (random() % (1000 * (state.range(0) + 1)))});
      const std::size_t seen = reader.output_size();
      const auto start = Clock::now();
      send(second);
      if (!await_output(reader, seen)) break;
      if (second >= 0) total += seconds.emplace_back(seconds_since(start));
      // kcat writes a line's end apart from its text, and that must not pass for the next message.
      if (const std::string so_far = reader.output(); !so_far.ends_with('\n')) await_output(reader, so_far.size());
    }
    report(state, std::ranges::count(reader.output(), '\n') - warm_up, count, total);
    if (seconds.empty()) continue;
    std::ranges::sort(seconds);
    for (const std::size_t percent : {50, 90, 99}) {
      state.counters[fmt::format("p{}_ms", percent)] = 1000 * seconds[seconds.size() * percent / 100];
    }
  }
}

void latency_of_weir(benchmark::State& state) { measure_latency(state, true); }
void latency_of_kcat(benchmark::State& state) { measure_latency(state, false); }

void once(benchmark::internal::Benchmark* registered) {
  registered->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

void at_two_waits(benchmark::internal::Benchmark* registered) {
  registered->Apply(once)->ArgName("fetch_wait_ms")->Arg(1)->Arg(10);
}

BENCHMARK(read_with_source)->Name("connector/kafka_mock/read/weir")->Apply(once);
BENCHMARK(read_with_kcat)->Name("connector/kafka_mock/read/kcat")->Apply(once);
BENCHMARK(write_with_sink)->Name("connector/kafka_mock/write/weir")->Apply(once);
BENCHMARK(write_with_kcat)->Name("connector/kafka_mock/write/kcat")->Apply(once);
BENCHMARK(latency_of_weir)->Name("connector/kafka_mock/latency/weir")->Apply(at_two_waits);
BENCHMARK(latency_of_kcat)->Name("connector/kafka_mock/latency/kcat")->Apply(at_two_waits);

}  // namespace
}  // namespace weir::bench::kafka

// What a program that embeds a job can see of it.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>
#include <thread>
#include <weir/job.hpp>
#include <weir/run.hpp>

namespace embedding {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// The whole reply, or nothing if the port is closed.
std::string fetch(int port, const std::string& path) {
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)},
                            .sin_zero = {}};
  const std::string request = "GET " + path + " HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n";
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  std::string reply;
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(connection, buffer.data(), buffer.size())) > 0;) {
      reply.append(buffer.data(), static_cast<std::size_t>(size));
    }
  }
  close(connection);
  return reply;
}

int port_of(const std::string& url) { return std::stoi(url.substr(url.rfind(':') + 1)); }

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(2ms);
  return holds();
}

struct Sale {
  weir::Time time;
  int tickets = 0;
};
WEIR_RECORD(Sale, time, tickets)

/// Gives sales of 1, 2 and 3 tickets, and then `afterwards`.
class ThreeSales final : public weir::Source<Sale> {
 public:
  explicit ThreeSales(weir::Poll afterwards) : afterwards_(afterwards) {}

  weir::Read read(std::size_t /*partition*/, std::span<Sale> into) override {
    if (given_ == 3) return {afterwards_};
    into[0] = {weir::Time{}, ++given_};
    return {weir::Poll::records, 1};
  }
  [[nodiscard]] std::string position(std::size_t /*partition*/) const override { return {}; }
  void seek(std::size_t /*partition*/, std::string_view /*position*/) override {}

 private:
  weir::Poll afterwards_;
  int given_ = 0;
};

weir::JobDefinition box_office(weir::Poll afterwards, int fail_at = 0) {
  return weir::define_job("box_office", [=](weir::Job& job) {
    const auto tickets = job.counter("tickets", "Tickets sold");
    const auto sales = job.gauge("sales", "Sales seen");
    job.input<Sale>("sales", &Sale::time, {}, std::make_unique<ThreeSales>(afterwards))
        .filter([=](const Sale& sale) {
          if (sale.tickets == fail_at) throw weir::Error("sold out");
          sales.add(1);
          tickets.add(static_cast<std::uint64_t>(sale.tickets));
          return true;
        })
        .output("sold");
  });
}

/// A job that waits after its three sales, on a thread of its own.
class LiveRun {
 public:
  LiveRun(weir::RunMonitor& monitor, const std::string& listen)
      : summary_(std::async(std::launch::async, [this, &monitor, listen] {
          return weir::run(box_office(weir::Poll::caught_up),
                           {.workers = 1, .stop = stop_.get_token(), .listen = listen, .monitor = &monitor});
        })) {
    EXPECT_TRUE(eventually([&] { return monitor.value("tickets") == 6; }));
  }
  ~LiveRun() { stop_.request_stop(); }

  weir::Summary stop() {
    stop_.request_stop();
    return summary_.get();
  }

 private:
  std::stop_source stop_;
  std::future<weir::Summary> summary_;
};

constexpr const char* six_tickets = "weir_job_tickets_total{job_name=\"box_office\"} 6";

TEST(Embedding, CountersAndGaugesOutliveTheRun) {
  const auto job = box_office(weir::Poll::ended);

  weir::RunMonitor monitor;
  weir::run(job, {.monitor = &monitor});
  const double tickets = monitor.value("tickets").value_or(0);

  EXPECT_EQ(tickets, 6);
  EXPECT_EQ(monitor.value("sales"), 3);
  EXPECT_EQ(monitor.value("refunds"), std::nullopt);

  // The next run starts from 0, and leaves its figures though it fails.
  EXPECT_THROW(weir::run(box_office(weir::Poll::ended, 3), {.workers = 1, .monitor = &monitor}), weir::Error);
  EXPECT_EQ(monitor.value("tickets"), 3);
  EXPECT_FALSE(monitor.collectable()->Collect().empty());
}

TEST(Embedding, ListenServesMetricsHealthAndThePage) {
  weir::RunMonitor monitor;
  LiveRun run(monitor, "0");
  const int port = port_of(monitor.url());
  EXPECT_THAT(fetch(port, "/metrics"), AllOf(HasSubstr(six_tickets), HasSubstr("process_cpu_seconds_total")));
  EXPECT_THAT(fetch(port, "/healthz"), HasSubstr("200 OK"));
  EXPECT_THAT(fetch(port, "/"), HasSubstr("Latest rows"));
  EXPECT_TRUE(eventually([&] { return fetch(port, "/api/rows?output=sold").find("tickets") != std::string::npos; }));

  const auto on_same_port = [&] { weir::run(box_office(weir::Poll::ended), {.listen = std::to_string(port)}); };
  EXPECT_THAT(on_same_port, ThrowsMessage<weir::Error>(HasSubstr("--listen")));
  EXPECT_THROW(weir::run(box_office(weir::Poll::ended), {.listen = "nine"}), weir::UsageError);

  EXPECT_FALSE(run.stop().finished);
  EXPECT_EQ(monitor.url(), "");
}

TEST(Embedding, OnesOwnExposerServesTheJobBeforeDuringAndAfterItsRun) {
  prometheus::Exposer exposer("127.0.0.1:0");
  weir::RunMonitor monitor;
  exposer.RegisterCollectable(monitor.collectable());

  const int port = exposer.GetListeningPorts().at(0);
  EXPECT_THAT(fetch(port, "/metrics"), AllOf(HasSubstr("200 OK"), Not(HasSubstr("weir_"))));
  LiveRun run(monitor, "");
  EXPECT_THAT(fetch(port, "/metrics"), AllOf(HasSubstr(six_tickets), Not(HasSubstr("process_"))));
  run.stop();
  EXPECT_THAT(fetch(port, "/metrics"), AllOf(HasSubstr(six_tickets), HasSubstr("weir_input_records_total")));
}

TEST(Embedding, ScrapesMayOverlapTheStartAndEndOfRunsAndOutliveTheMonitor) {
  std::optional<weir::RunMonitor> monitor(std::in_place);
  const auto collectable = monitor->collectable();
  const std::jthread scraper([&](const std::stop_token& done) {
    for (; !done.stop_requested(); std::this_thread::sleep_for(100us)) std::ignore = collectable->Collect();
  });
  for (int round = 0; round < 20; ++round) {
    EXPECT_TRUE(weir::run(box_office(weir::Poll::ended), {.workers = 2, .monitor = &*monitor}).finished);
  }
  monitor.reset();
  EXPECT_THAT(collectable->Collect(),
              testing::Contains(testing::Field(&prometheus::MetricFamily::name, "weir_job_tickets_total")));
}

TEST(Embedding, AMonitorShowsOneRunAtATime) {
  weir::RunMonitor monitor;
  const LiveRun run(monitor, "0");
  EXPECT_THAT([&] { weir::run(box_office(weir::Poll::ended), {.monitor = &monitor}); },
              ThrowsMessage<weir::UsageError>(HasSubstr("one run at a time")));
  EXPECT_THAT(fetch(port_of(monitor.url()), "/metrics"), HasSubstr(six_tickets));
}

/// Stands for a source whose server is down, and which gives up when the job is stopped.
class Unreachable final : public weir::Source<Sale> {
 public:
  explicit Unreachable(std::stop_source stop) : stop_(std::move(stop)) {}

  void open(std::function<void()> /*wake*/) override {
    stop_.request_stop();
    throw weir::Error("gave up");
  }
  weir::Read read(std::size_t /*partition*/, std::span<Sale> /*into*/) override { return {}; }
  [[nodiscard]] std::string position(std::size_t /*partition*/) const override { return {}; }
  void seek(std::size_t /*partition*/, std::string_view /*position*/) override {}

 private:
  std::stop_source stop_;
};

TEST(Embedding, AStopDuringTheStartIsNoFailure) {
  const std::stop_source stop;
  const auto job = weir::define_job("waiting", [&](weir::Job& described) {
    described.input<Sale>("sales", &Sale::time, {}, std::make_unique<Unreachable>(stop)).output("sold");
  });
  EXPECT_FALSE(weir::run(job, {.stop = stop.get_token()}).finished);
  EXPECT_THROW(weir::run(job), weir::Error);
}

}  // namespace
}  // namespace embedding

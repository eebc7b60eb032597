// A job whose inputs, clock and threads are all in the test's hands. Not thread-safe.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "support/memory_job.hpp"
#include "support/stepper.hpp"

namespace weir::test {

struct Ping {
  Time time;
  std::int64_t key = 0;
};
WEIR_RECORD(Ping, time, key)

/// Event times start an hour before the clock, clear of `max_future`.
inline Time at(Duration time) { return ManualClock::epoch - std::chrono::hours{1} + time; }

/// What one partition has to give.
struct Log {
  void add(Time time, std::int64_t key = 0, Time sent_at = Time::max()) { messages.push_back({{time, key}, sent_at}); }

  std::vector<std::pair<Ping, Time>> messages;
  std::size_t taken = 0;
  /// The answer once all are taken.
  Poll then = Poll::caught_up;
  /// How often its partition has been asked for records, and for its number.
  std::size_t takes = 0;
  std::size_t numberings = 0;
  /// Called within each `take` and `position`.
  std::function<void()> on_take;
  std::function<void()> on_position;
};

/// A live source, like a topic, with a partition for each log. Logs may be added while it runs.
class LogSource final : public detail::Source {
 public:
  LogSource(std::deque<Log>& logs, bool endless) : logs_(logs), endless_(endless) {}

  [[nodiscard]] detail::SourceTraits traits() const override { return {.endless = endless_, .live = true}; }
  std::unique_ptr<detail::Chunk> make_chunk() override { return std::make_unique<LogChunk>(); }

  Partitions open(const detail::SourceStart& start) override {
    input_ = start.port.name;
    for (Log& log : logs_) log.taken = 0;
    for (const detail::PartitionPosition& saved : start.saved)
      logs_.at(saved.number).taken = std::stoul(saved.position);
    // A source may list its partitions in any order.
    Partitions partitions = discover();
    if (!start.saved.empty()) std::ranges::reverse(partitions);
    return partitions;
  }

  Partitions discover() override {
    Partitions found;
    for (; known_ < logs_.size(); ++known_)
      found.push_back(std::make_unique<LogPartition>(logs_[known_], input_, known_));
    return found;
  }

 private:
  struct LogChunk final : detail::Chunk {
    void decode(detail::Decoded& out) override {
      auto* pings = reinterpret_cast<Ping*>(out.records.reserve(messages.size()));
      for (const auto& [ping, sent_at] : messages) {
        pings[out.count++] = ping;
        out.sent_at.push_back(sent_at);
      }
    }
    std::string where(std::size_t index) override { return fmt::format("{}@{}", partition, first + index); }
    std::string text(std::size_t index) override { return original_json(index); }
    std::string original_json(std::size_t index) override { return std::to_string(messages[index].first.key); }

    std::string partition;
    std::size_t first = 0;
    std::vector<std::pair<Ping, Time>> messages;
  };

  class LogPartition final : public detail::Partition {
   public:
    LogPartition(Log& log, std::string input, std::uint32_t number)
        : log_(log), input_(std::move(input)), number_(number) {}

    [[nodiscard]] std::uint32_t number() const override {
      ++log_.numberings;
      return number_;
    }
    [[nodiscard]] std::string name() const override { return fmt::format("{}[{}]", input_, number_); }
    std::string position() override {
      if (log_.on_position) log_.on_position();
      return std::to_string(log_.taken);
    }

    detail::Taken take(detail::Chunk& erased, std::size_t max_records) override {
      ++log_.takes;
      if (log_.on_take) log_.on_take();
      const std::size_t count = std::min(max_records, log_.messages.size() - log_.taken);
      auto& chunk = static_cast<LogChunk&>(erased);
      chunk.partition = name();
      chunk.first = log_.taken;
      chunk.messages.assign(log_.messages.data() + log_.taken, log_.messages.data() + log_.taken + count);
      log_.taken += count;
      return {count == 0 ? log_.then : Poll::records, count};
    }

   private:
    Log& log_;
    std::string input_;
    std::uint32_t number_;
  };

  std::deque<Log>& logs_;
  bool endless_;
  std::string input_;
  std::uint32_t known_ = 0;
};

/// Counts the pings of each key in 10 s windows.
inline void count_pings(const Stream<Ping>& pings, const std::string& name = "counts") {
  pings.key_by(&Ping::key).window(tumbling(std::chrono::seconds{10})).aggregate(name, count()).output(name);
}

class LiveJob {
 public:
  using Shape = std::function<void(const Stream<Ping>& left, const Stream<Ping>& right)>;

  static void count_left(const Stream<Ping>& left, const Stream<Ping>& /*right*/) { count_pings(left); }
  static void count_both(const Stream<Ping>& left, const Stream<Ping>& right) { count_pings(left.merge(right)); }
  static void copy_left(const Stream<Ping>& left, const Stream<Ping>& /*right*/) { left.output("copy"); }

  /// Starts it afresh, or from its checkpoint. Both inputs have no delay, unless `tuning` gives one.
  void start(const Shape& shape, const std::function<void(detail::Plan&)>& adjust = nullptr) {
    const auto build = [&](Job& job) {
      const auto first_input = job.input<Ping>("left", time_field, {.delay = Duration{}});
      shape(first_input, job.input<Ping>("right", time_field, {.delay = Duration{}}));
    };
    stepper.reset();
    execution.reset();
    detail::Plan plan = plan_of(build, outputs, 3);
    plan.graph.inputs[0].source = std::make_shared<LogSource>(left, endless);
    plan.graph.inputs[1].source = std::make_shared<LogSource>(right, endless);
    plan.tuning = {tuning, tuning};
    plan.clock = &clock;
    plan.warn = [this](const std::string& text) { warnings.push_back(text); };
    if (adjust) adjust(plan);
    execution.emplace(std::move(plan));
    execution->start();
    stepper.emplace(*execution, clock);
  }

  void pass(Duration span) { stepper->pass(span); }

  [[nodiscard]] detail::PartitionStatus partition(std::size_t number, std::size_t input = 0) const {
    return execution->status().inputs.at(input).partitions.at(number);
  }

  [[nodiscard]] detail::NodeStatus node(const std::string& name) const {
    const auto& nodes = execution->graph().nodes;
    return execution->status().nodes.at(std::ranges::find(nodes, name, &detail::Node::name) - nodes.begin());
  }

  /// The row that `count_pings` writes.
  static std::string counted(Time start, int total, std::int64_t key = 0) {
    return fmt::format(R"({{"key":{},"window_start":"{}","window_end":"{}","count":{}}})", key, format_time(start),
                       format_time(start + std::chrono::seconds{10}), total);
  }

  std::deque<Log> left{1};
  std::deque<Log> right;
  bool endless = true;
  EventTime<Ping> time_field = &Ping::time;
  detail::InputTuning tuning;

  JsonOutputs outputs;
  Lines warnings;
  ManualClock clock;
  std::optional<detail::Execution> execution;
  std::optional<Stepper> stepper;
};

}  // namespace weir::test

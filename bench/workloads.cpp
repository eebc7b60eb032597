#include "workloads.hpp"

#include <charconv>
#include <cstring>

#include "weir/job.hpp"

namespace weir::bench {
namespace {

using std::chrono::milliseconds;

template <class Key>
struct Sale {
  Time time;
  Key key{};
  std::int64_t value = 0;
};
template <class Key>
WEIR_RECORD(Sale<Key>, time, key, value)

struct Booking {
  Time time;
  std::int64_t hold = 0;
};
WEIR_RECORD(Booking, time, hold)

void assign(Sale<std::int64_t>& sale, const Event& event) {
  sale = {Time{milliseconds{event.time_ms}}, event.key, event.value};
}
void assign(Booking& booking, const Event& event) { booking = {Time{milliseconds{event.time_ms}}, event.key}; }

void assign(Sale<std::string>& sale, const Event& event) {
  auto text = std::to_array("xxxxxxxx-7d41-4c6e-9b1a-5f02e8c3a7d9");
  sale.time = Time{milliseconds{event.time_ms}};
  std::to_chars(text.data(), text.data() + 8, event.key);
  sale.key.assign(text.data(), text.size() - 1);
  sale.value = event.value;
}

Event event_with_hot_key(std::uint64_t number) {
  Event made = event<10'000>(number);
  made.key *= made.value % 2;
  return made;
}

/// Partition `p` of `P` makes the events `p`, `p + P`, and so on.
template <class T, Event (*Make)(std::uint64_t)>
class Generator final : public Source<T> {
 public:
  Generator(std::uint64_t events, std::size_t partitions, std::stop_source* stop_at_end)
      : events_(events), next_(partitions), stop_at_end_(stop_at_end) {
    for (std::size_t partition = 0; partition < partitions; ++partition) next_[partition].number = partition;
  }

  [[nodiscard]] std::size_t partitions() const override { return next_.size(); }
  [[nodiscard]] std::string position(std::size_t partition) const override {
    return std::to_string(next_[partition].number);
  }
  void seek(std::size_t partition, std::string_view position) override {
    next_[partition].number = std::stoull(std::string(position));
  }

  Read read(std::size_t partition, std::span<T> into) override {
    const std::uint64_t stride = next_.size();
    std::uint64_t number = next_[partition].number;
    if (number >= events_) {
      if (stop_at_end_ == nullptr) return {Poll::ended};
      stop_at_end_->request_stop();
      return {Poll::caught_up};
    }
    const std::size_t count = std::min<std::uint64_t>(into.size(), (events_ - number + stride - 1) / stride);
    for (T& record : into.first(count)) {
      assign(record, Make(number));
      number += stride;
    }
    next_[partition].number = number;
    return {Poll::records, count};
  }

 private:
  struct alignas(64) Next {
    std::uint64_t number = 0;
  };

  std::uint64_t events_;
  std::vector<Next> next_;
  std::stop_source* stop_at_end_;
};

/// Adds up each batch as it is encoded, and those sums as they are committed.
template <class Row>
class CheckSink final : public Sink<Row> {
 public:
  explicit CheckSink(Check& total) : total_(total) {}

  void encode(std::span<const Row> rows, std::string& out) const override {
    Check batch;
    for (const Row& row : rows) {
      if constexpr (requires { row.value; }) {
        batch.add({std::get<0>(row.value), std::get<1>(row.value)});
      } else {
        batch.add({});
      }
    }
    out.append(reinterpret_cast<const char*>(&batch), sizeof batch);
  }

  void commit(Pending& rows) override {
    rows.read([&](std::string_view block) {
      for (Check batch; !block.empty(); block.remove_prefix(sizeof batch)) {
        std::memcpy(&batch, block.data(), sizeof batch);
        total_.rows += batch.rows;
        total_.totals.add(batch.totals);
      }
    });
  }

 private:
  Check& total_;
};

class WorkloadBuilder {
 public:
  WorkloadBuilder(Job& job, const Workload& workload, std::size_t partitions, Check& check)
      : job_(job), workload_(workload), partitions_(partitions), check_(check) {}

  void build() const {
    if (workload_.query == Query::join) {
      const auto holds = input<Booking, hold>("holds", workload_.events / 2).key_by(&Booking::hold);
      const auto payments = input<Booking, payment>("payments", workload_.events / 2).key_by(&Booking::hold);
      into_check(holds.join("paid", payments, {.upper = workload_.size}));
    } else if (workload_.query == Query::sessions) {
      count_and_sum(numbered_sales(), session(workload_.size));
    } else if (workload_.keys == Keys::ten_thousand_as_text) {
      count_and_sum(input<Sale<std::string>, event<10'000>>("sales", workload_.events),
                    sliding(workload_.size, workload_.hop));
    } else {
      count_and_sum(numbered_sales(), sliding(workload_.size, workload_.hop));
    }
  }

 private:
  template <class T, Event (*Make)(std::uint64_t)>
  [[nodiscard]] Stream<T> input(const char* name, std::uint64_t events) const {
    return job_.input<T>(name, &T::time, {.delay = milliseconds{delay_ms}},
                         std::make_unique<Generator<T, Make>>(events, partitions_, workload_.stop_at_end));
  }

  [[nodiscard]] Stream<Sale<std::int64_t>> numbered_sales() const {
    using T = Sale<std::int64_t>;
    if (workload_.keys == Keys::hundred_thousand) return input<T, event<100'000>>("sales", workload_.events);
    if (workload_.keys == Keys::million) return input<T, event<1'000'000>>("sales", workload_.events);
    if (workload_.keys == Keys::ten_thousand_with_one_hot)
      return input<T, event_with_hot_key>("sales", workload_.events);
    return input<T, event<10'000>>("sales", workload_.events);
  }

  template <class T, class Windows>
  void count_and_sum(const Stream<T>& sales, const Windows& windows) const {
    into_check(sales.key_by(&T::key).window(windows).aggregate("totals", count(), sum(&T::value)));
  }

  template <class Row>
  void into_check(const Stream<Row>& rows) const {
    rows.output("check", std::make_unique<CheckSink<Row>>(check_));
  }

  Job& job_;
  const Workload& workload_;
  std::size_t partitions_;
  Check& check_;
};

}  // namespace

JobDefinition workload_job(const Workload& workload, std::size_t partitions, Check& check) {
  return define_job("bench", [=, &check](Job& job) { WorkloadBuilder(job, workload, partitions, check).build(); });
}

}  // namespace weir::bench

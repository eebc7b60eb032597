// Copies orders and refunds, each to an output of its own. With `envelopes`, the refunds' times are the messages'
// timestamps, and their shops are the keys, both when they are read and when they are written.
#include <map>
#include <weir/job.hpp>

namespace {

enum class Status { paid, cancelled };
WEIR_ENUM(Status, paid, cancelled)

struct Item {
  std::string sku;
  int quantity = 0;
  weir::Decimal price;
};
WEIR_RECORD(Item, sku, quantity, price)

struct Buyer {
  std::string id;
};
WEIR_RECORD(Buyer, id)

struct Order {
  weir::Time time;
  Status status = Status::paid;
  Buyer buyer;
  std::optional<Item> gift;
  std::vector<Item> items;
  std::map<std::string, std::int64_t> points;
  std::optional<std::string> note;
};
WEIR_RECORD(Order, time, status, buyer, gift, items, points, note)

struct Refund {
  weir::Time time;
  std::string shop;
  weir::Decimal amount;
};
WEIR_RECORD(Refund, time, shop, amount)

struct Amount {
  weir::Decimal amount;
};
WEIR_RECORD(Amount, amount)

std::optional<Refund> open_envelope(const weir::InputMessage& message) {
  if (!message.value || message.header("kind") != "refund") return std::nullopt;
  return Refund{message.timestamp.value(), message.key.value(), message.value_as<Amount>().amount};
}

void close_envelope(const Refund& refund, weir::Message& message) {
  message.key = refund.shop + std::string(1, '\0');
  message.headers = {{"kind", "refund"}, {"empty", ""}};
  message.timestamp = refund.time;
  if (refund.amount == 0) message.value.reset();
}

}  // namespace

WEIR_JOB(orders, job) {
  if (job.param("envelopes", false, "use the job's own decoder and encoder")) {
    job.input<Refund>("events", &Refund::time, {}, open_envelope).output("results", {}, close_envelope);
    return;
  }
  const auto events = job.input<std::variant<Order, Refund>>("events", [](const auto& event) { return event.time; });
  events.only<Order>().output("results");
  events.only<Refund>().output("refunds");
}

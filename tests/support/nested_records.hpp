// A record with a field of every kind, for the tests and fuzzers of the formats that nest.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "weir/decimal.hpp"
#include "weir/json.hpp"
#include "weir/record.hpp"
#include "weir/time.hpp"

namespace weir::test {

enum class OrderStatus : std::uint8_t { paid = 1, pending = 5, on_hold = 7 };
WEIR_ENUM(OrderStatus, paid, pending, on_hold)

struct OrderItem {
  bool operator==(const OrderItem&) const = default;

  std::string sku;
  int quantity = 0;
  Decimal price;
};
WEIR_RECORD(OrderItem, sku, quantity, price)

struct Card {
  bool operator==(const Card&) const = default;

  std::string number;
};
WEIR_RECORD(Card, number)

struct Voucher {
  bool operator==(const Voucher&) const = default;

  std::string code;
  std::optional<Time> until;
};
WEIR_RECORD(Voucher, code, until)

struct Category {
  bool operator==(const Category&) const = default;

  std::string name;
  std::vector<Category> within;
};
WEIR_RECORD(Category, name, within)

struct FullOrder {
  bool operator==(const FullOrder&) const = default;

  Time time;
  OrderStatus status = OrderStatus::paid;
  std::optional<OrderStatus> before;
  Card card;
  std::optional<Voucher> voucher;
  std::vector<OrderItem> items;
  std::map<std::string, Decimal> taxes;
  std::map<int, std::vector<std::string>> shelves;
  std::map<std::pair<int, int>, bool> seats;
  std::set<OrderStatus> seen;
  std::vector<std::optional<double>> weights;
  std::array<std::int16_t, 2> corner{};
  std::variant<std::monostate, Card, Voucher, std::int64_t, Time, std::string> payment;
  Category category;
  std::chrono::seconds wait{};
  Duration lead{};
  std::uint64_t serial = 0;
  float share = 0;
};
WEIR_RECORD(FullOrder, time, status, before, card, voucher, items, taxes, shelves, seats, seen, weights, corner,
            payment, category, wait, lead, serial, share)

inline const Time order_time{std::chrono::seconds(1'773'489'600)};

inline FullOrder empty_order() {
  FullOrder order;
  order.time = order_time;
  return order;
}

/// One for each choice of `payment`.
inline std::vector<FullOrder> full_orders() {
  using namespace std::chrono_literals;
  FullOrder order{.time = order_time + 1us,
                  .status = OrderStatus::on_hold,
                  .before = OrderStatus::pending,
                  .card = {"4242 \"é\""},
                  .voucher = Voucher{"v", Time(-1500ms)},
                  .items = {{"s1", -2, Decimal::parse("-12345678901234567890.123456789").value()},
                            {"", 0, 0},
                            {std::string(300, 'x'), 1, 128}},
                  .taxes = {{"a.b", Decimal::parse("0.19").value()}, {"vat", 0}},
                  .shelves = {{-1, {}}, {2, {"a", "b"}}},
                  .seats = {{{1, 2}, true}, {{0, 0}, false}},
                  .seen = {OrderStatus::paid, OrderStatus::on_hold},
                  .weights = {0.1, std::nullopt, 0.0},
                  .corner = {-3, 4},
                  .payment = {},
                  .category = {"a", {{"b", {{"c", {}}}}, {"", {}}}},
                  .wait = 90s,
                  .lead = -1500ms,
                  .serial = UINT64_MAX,
                  .share = 0.1F};
  std::vector<FullOrder> orders(6, order);
  orders[1].payment = Card{"1"};
  orders[2].payment = Voucher{"2", std::nullopt};
  orders[3].payment = INT64_MIN;
  orders[4].payment = order_time;
  orders[5].payment = "cash";
  return orders;
}

}  // namespace weir::test

// A record type and a way to describe a decoded chunk, for the tests and fuzzers of file inputs.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "weir/decimal.hpp"
#include "weir/detail/source.hpp"

namespace weir::test {

struct PricedSale {
  Time time;
  std::string city;
  std::optional<Decimal> price;
};

inline detail::Schema priced_sale_schema(const std::string& time = "time", const std::string& city = "city",
                                         const std::string& price = "price") {
  using detail::FieldType;
  return {.fields = {{time, FieldType::time, false, offsetof(PricedSale, time)},
                     {city, FieldType::text, false, offsetof(PricedSale, city)},
                     {price, FieldType::decimal, true, offsetof(PricedSale, price)}},
          .stride = sizeof(PricedSale),
          .time_field = 0,
          .key_fields = {}};
}

struct PricedSales final : detail::RecordBuffer {
  std::byte* reserve(std::size_t count) override {
    if (sales.size() < count) sales.resize(count);
    return reinterpret_cast<std::byte*>(sales.data());
  }

  std::vector<PricedSale> sales;
};

/// What was read, in order.
struct Reading {
  bool operator==(const Reading&) const = default;

  void add(detail::Chunk& chunk, PricedSales& records) {
    detail::Decoded decoded{.records = records, .count = 0, .bad = {}, .sent_at = {}};
    chunk.decode(decoded);
    for (std::size_t index = 0; index < decoded.count; ++index) {
      const PricedSale& sale = records.sales[index];
      rows.push_back(
          fmt::format("{}|{}|{}", format_time(sale.time), sale.city, sale.price ? sale.price->to_string() : ""));
      cities.push_back(sale.city);
      places.push_back(chunk.where(index));
      originals.push_back(chunk.original_json(index));
    }
    for (const detail::RejectedRecord& record : decoded.bad) {
      bad.push_back(record.where + ": " + record.reason);
      bad_texts.push_back(record.text);
    }
  }

  /// `time|city|price`
  std::vector<std::string> rows;
  std::vector<std::string> cities;
  std::vector<std::string> places;
  std::vector<std::string> originals;
  /// `where: reason`
  std::vector<std::string> bad;
  std::vector<std::string> bad_texts;
};

}  // namespace weir::test

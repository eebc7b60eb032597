#include "explore/sample_sales.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

namespace weir::cli {

std::string sample_sales_csv() {
  using namespace std::chrono;
  using namespace std::chrono_literals;
  struct Sale {
    Time arrives;
    Time time;
    std::string_view city;
    std::uint64_t tickets;
  };
  constexpr Time opening = sys_days{2026y / March / 14} + 12h;
  constexpr std::array<std::string_view, 5> cities{"Bengaluru", "Chennai", "Delhi", "Mumbai", "Pune"};

  // The standard fixes this engine's numbers, but not those of its distributions.
  std::minstd_rand random(2026);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the night must not change.
  const auto between = [&](milliseconds low, milliseconds high) {
    return low + milliseconds{random() % static_cast<std::uint64_t>((high - low).count())};
  };
  std::vector<Sale> sales;
  const auto sell = [&](std::string_view city, Time time, Duration journey) {
    sales.push_back({time + journey, time, city, 1 + (random() % 4)});
  };

  for (const std::string_view city : cities) {
    for (Time time = opening + between(0s, 25s); time < opening + 8min;) {
      for (const Time rush_ends = time + between(20s, 60s); time < rush_ends;) {
        time += between(1s, 7s);
        sell(city, time, random() % 10 == 0 ? between(4s, 55s) : between(100ms, 3s));
      }
      // A lull parts two sessions. Now and then a phone with no signal made a sale in the middle of it.
      const Duration lull = between(24s, 30s);
      if (random() % 2 == 0) sell(city, time + (lull / 2) + 2s, between(20s, 27s));
      time += lull;
    }
  }

  std::ranges::stable_sort(sales, {}, &Sale::arrives);
  std::string csv = "time,city,tickets\n";
  for (const Sale& sale : sales) csv += fmt::format("{},{},{}\n", format_time(sale.time), sale.city, sale.tickets);
  return csv;
}

detail::Settings sample_sales_params() {
  return {{"time", "time"},          {"key", "city"}, {"value", "tickets"},
          {"window", "tumbling:1m"}, {"delay", "5s"}, {"lateness", "20s"}};
}

}  // namespace weir::cli

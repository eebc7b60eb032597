// Holds a history's results to those of a run that had no faults. Each throws std::logic_error if they differ.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include "weir/internal/status.hpp"

namespace weir::simulation {

inline void require(bool holds, const std::string& broken) {
  if (!holds) throw std::logic_error(broken);
}

/// In an order that is the same for every correct run.
inline std::vector<std::string> comparable_rows(const std::string& text, bool ordered_by_key) {
  std::vector<std::string> rows;
  for (const auto row : std::views::split(text, '\n')) rows.emplace_back(row.begin(), row.end());
  std::ranges::stable_sort(rows, {},
                           [&](std::string_view row) { return ordered_by_key ? row.substr(0, row.find(',')) : row; });
  return rows;
}

/// `ordered_by_key`: each line begins with its key, and one key's lines have one order.
inline void require_same_rows(const std::string& output, const std::string& found, const std::string& expected,
                              bool ordered_by_key) {
  const auto wanted = comparable_rows(expected, ordered_by_key);
  const auto got = comparable_rows(found, ordered_by_key);
  const auto [want, have] = std::ranges::mismatch(wanted, got);
  require(wanted == got, fmt::format("{} has '{}' where the uninterrupted run has '{}'", output,
                                     have == got.end() ? "no more" : *have, want == wanted.end() ? "no more" : *want));
}

inline void require_same_counts(const detail::Status& found, const detail::Status& expected) {
  const auto counts = [](const detail::Status& status) {
    return fmt::format("{} read, {} late, {} partly late, {} rejected", status.records_in, status.records_late,
                       status.records_partly_late, status.records_rejected);
  };
  require(counts(found) == counts(expected), counts(found) + ", where the uninterrupted run has " + counts(expected));
}

}  // namespace weir::simulation

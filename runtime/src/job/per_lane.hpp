// A table with a row for each node, or each input, and a column for each lane.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weir::detail {

/// Its size is fixed, so each lane may use its own cells while others use theirs.
template <class T>
class PerLane {
 public:
  PerLane() = default;
  PerLane(std::size_t rows, std::size_t lanes) : lanes_(lanes), cells_(rows * lanes) {}

  std::span<T> operator[](std::size_t row) { return std::span(cells_).subspan(row * lanes_, lanes_); }
  std::span<const T> operator[](std::size_t row) const { return std::span(cells_).subspan(row * lanes_, lanes_); }
  [[nodiscard]] std::span<const T> all() const { return cells_; }

 private:
  std::size_t lanes_ = 0;
  std::vector<T> cells_;
};

}  // namespace weir::detail

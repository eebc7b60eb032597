// What operators have found of the records, which a checkpoint carries from one process to the next. A plain value.
#pragma once

#include <cstdint>

namespace weir::detail {

struct OperatorCounts {
  OperatorCounts& operator+=(const OperatorCounts& more) {
    late += more.late;
    partly_late += more.partly_late;
    rejected += more.rejected;
    return *this;
  }

  std::uint64_t late = 0;
  std::uint64_t partly_late = 0;
  /// By the job's functions. Those that could not be read are counted by their partitions.
  std::uint64_t rejected = 0;
};

}  // namespace weir::detail

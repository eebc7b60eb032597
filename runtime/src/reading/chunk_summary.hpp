// What a lane and the scheduler tell each other about a decoded chunk. Plain values.
#pragma once

#include <cstddef>
#include <optional>

#include "weir/detail/stamp.hpp"

namespace weir::detail {

struct ChunkSummary {
  /// Decoded records, including those that the runtime itself rejects.
  std::size_t decoded = 0;
  std::size_t records = 0;
  std::size_t rejected = 0;
  Time newest = minus_infinity;
  std::optional<Time> promised_watermark;
};

struct ChunkStart {
  Stamp stamp;
  /// The highest event time in the partition before the chunk. Under processing time, the chunk's own time.
  Time newest;
};

}  // namespace weir::detail

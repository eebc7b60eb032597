// The plain values that the parts of the Kafka connector pass to each other.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::detail::kafka {

/// An offset for each partition.
using Offsets = std::map<std::int32_t, std::int64_t>;

struct TopicMetadata {
  /// Empty if the brokers do not tell.
  std::string cluster;
  std::int32_t partitions = 0;

  [[nodiscard]] bool may_be_in(const std::string& other_cluster) const {
    return cluster.empty() || other_cluster.empty() || cluster == other_cluster;
  }
};

/// Borrows its bytes.
struct Message {
  std::optional<std::string_view> key;
  /// A tombstone has none.
  std::optional<std::string_view> value;
  /// The header that says who wrote it, in which commit and in which place; empty if there is none.
  std::string_view mark;
  /// The header, on a transaction's first message, that says which process holds the transactional id; or empty.
  std::string_view owner{};
  /// Those of the job's own encoder. A timestamp of 0 is the time of sending.
  std::vector<std::pair<std::string_view, std::string_view>> headers{};
  std::int64_t timestamp_ms = 0;
};

inline constexpr const char* mark_header = "weir";
inline constexpr const char* owner_header = "weir-owner";

}  // namespace weir::detail::kafka

// Tells a stuck job from a quiet one, by watching its figures change.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/graph.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

struct Health {
  enum class State : std::uint8_t { starting, running, quiet, waiting, stuck, finished, stopped, failed, standby };

  State state = State::starting;
  /// What keeps it stuck, one sentence each.
  std::vector<std::string> problems;
  /// Why a healthy job may be giving no rows.
  std::vector<std::string> notes;

  [[nodiscard]] std::string_view word() const;
};

/// Used by one thread at a time.
class HealthWatch {
 public:
  /// Work that has made no progress for this long is stuck.
  static constexpr double stuck_seconds = 60;
  /// An output or a server that has not answered for this long is named.
  static constexpr double waiting_seconds = 3;
  /// A job or a partition with no record for this long is quiet.
  static constexpr double quiet_seconds = 10;

  /// `now` is in seconds, on any clock that does not jump. Call it every second or so.
  Health observe(const Graph& graph, const Status& status, double now);

 private:
  /// How long a count has stood still while something was expected of it.
  class Stillness {
   public:
    double seconds(std::uint64_t count, bool expected, double now);

   private:
    std::uint64_t count_ = 0;
    double since_ = -1;
  };

  struct PartitionWatch {
    Stillness silent;
    Stillness unanswered;
  };

  /// Returns whether the job is waiting for it.
  bool observe_input(const InputStatus& input, double now, Health& health);

  Stillness records_;
  std::vector<Stillness> operators_;
  std::map<std::pair<std::string, std::uint32_t>, PartitionWatch> partitions_;
};

}  // namespace weir::detail

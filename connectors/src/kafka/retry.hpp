// Waits out an outage, and tells the user about it without flooding the log. For one thread at a time.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "kafka/topic.hpp"

namespace weir::detail::kafka {

class Retry {
 public:
  Retry(Port port, TopicSettings settings);

  /// Calls `attempt` until it does not throw Unavailable.
  template <class Attempt>
  auto retry(Attempt&& attempt) {
    for (;;) {
      try {
        return attempt();
      } catch (const Unavailable& error) {
        pause_after(error.what());
      }
    }
  }

  /// Counts and reports a failure, and sleeps a little. Throws Error if the job is stopping or only being checked.
  void pause_after(const std::string& cause);
  /// Warns of the first failure, and then twice a minute.
  void report(const std::string& cause);
  /// If a failure was reported, says that it is over.
  void recovered();

 private:
  Port port_;
  TopicSettings settings_;
  std::optional<std::chrono::steady_clock::time_point> warned_at_;
  std::chrono::milliseconds pause_{0};
};

}  // namespace weir::detail::kafka

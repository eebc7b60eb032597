// The pages that are watching a job, so that its server can stay until they have seen how it ended. Thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>

namespace weir::detail {

class Viewers {
 public:
  /// A page asks every second. One that has been silent for this long is taken to be gone.
  static constexpr std::chrono::seconds patience{5};

  void note_visit(std::uint64_t viewer);
  void leave(std::uint64_t viewer);
  /// Returns when all have left or fallen silent, and after `patience` at the latest.
  void wait_until_gone();

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  void forget_silent();

  std::mutex mutex_;
  std::condition_variable left_;
  std::map<std::uint64_t, TimePoint> expiries_;
};

}  // namespace weir::detail

// The workers that found nothing to do, so that new work wakes one of them and only one watches the clock.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "weir/internal/task.hpp"

namespace weir::detail {

/// Thread-safe, with no lock. Each worker passes only its own number.
class RestingWorkers {
 public:
  explicit RestingWorkers(std::span<TaskLoop* const> workers);

  /// The worker must look for work once more after this, since some may have come just before.
  void add(std::size_t worker);
  void remove(std::size_t worker);
  void wake_one();

  /// When the worker must look again, given that work is due at `due`. It is never, if another will look by then.
  Uptime deadline(std::size_t worker, Uptime now, Uptime due);

 private:
  std::vector<TaskLoop*> workers_;
  /// A bit for each worker.
  std::vector<std::atomic<std::uint64_t>> resting_;
  /// The worker that set this time wakes at it.
  std::atomic<Uptime> alarm_{Uptime::min()};
  /// The last alarm that each worker set.
  std::vector<Uptime> alarms_set_;
};

}  // namespace weir::detail

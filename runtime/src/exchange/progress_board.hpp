// Where the senders of one operator post their progress, and its lanes read the lowest. So progress costs one post for
// each sender, rather than a message on each edge.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "threads/seq_lock.hpp"
#include "weir/internal/progress.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// Thread-safe once every sender has been added. Reading takes no lock.
class ProgressBoard {
 public:
  /// Returns the sender's number.
  std::size_t add_sender();
  /// All that the sender made before `progress` must be in its edges' queues. Wakes `readers` if the frontier moves.
  void post(std::size_t sender, const Progress& progress, std::span<TaskLoop* const> readers);
  /// The lowest frontier among the senders, and the highest of their other two figures.
  [[nodiscard]] Progress read() const { return published_.load(); }

 private:
  SeqLock<Progress> published_;
  std::mutex mutex_;
  std::vector<Stamp> frontiers_;
  Progress combined_;
};

}  // namespace weir::detail

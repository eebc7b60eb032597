// Deletes the start of one partition, on a thread of its own and no more often than is worth it.
#pragma once

#include <atomic>
#include <thread>

#include "kafka/topic.hpp"

namespace weir::detail::kafka {

/// Any thread may call it.
class Trimmer {
 public:
  Trimmer(TopicSettings settings, Port port, std::int32_t partition);

  /// The last that is asked for is tried even if the trimmer is being destroyed.
  void trim(std::int64_t before) { wanted_ = before; }

 private:
  void trim_if_wanted();

  TopicSettings settings_;
  Port port_;
  std::int32_t partition_;
  std::atomic<std::int64_t> wanted_ = 0;
  /// The rest is the thread's.
  std::int64_t trimmed_ = 0;
  bool has_warned_ = false;
  std::optional<Topic> topic_;
  std::jthread thread_;
};

}  // namespace weir::detail::kafka

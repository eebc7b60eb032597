// Reads one partition from an offset on, for as long as it lives.
#pragma once

#include <functional>

#include "kafka/client.hpp"

namespace weir::detail::kafka {

/// For one thread at a time.
class Follower {
 public:
  /// With no offset, it starts at the first message. `wake`, if any, is called from librdkafka's threads when there is
  /// something to take again.
  Follower(const TopicSettings& settings, const Port& port, std::int32_t partition, std::optional<std::int64_t> from,
           std::function<void()> wake = {});
  ~Follower();

  /// Null if no message comes in that time, or at the partition's end. Throws Error if the partition cannot be read.
  OwnedMessage next(int wait_ms);
  /// All the messages before it have been given.
  [[nodiscard]] std::int64_t offset() const { return offset_; }

 private:
  Client client_;
  OwnedQueue queue_;
  std::int32_t partition_;
  std::int64_t offset_ = 0;
  std::function<void()> wake_;
};

}  // namespace weir::detail::kafka

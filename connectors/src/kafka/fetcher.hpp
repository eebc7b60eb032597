// The client that fetches an input's messages, and the thread that does for its partition queues what a worker must not
// wait for.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "kafka/partition_queue.hpp"

namespace weir::detail::kafka {

/// Any thread may call it.
class Fetcher {
 public:
  /// The memory for reading ahead is shared out among `partitions`. `messages` outlives it.
  Fetcher(const TopicSettings& settings, const SourceStart& start, schemas::MessageInput& messages,
          std::size_t partitions);

  /// The partition queues last as long as the fetcher.
  PartitionQueue& add(std::int32_t partition, Position start);
  [[nodiscard]] std::vector<PartitionQueue*> partition_queues() const;

  /// Keeps what went wrong on one of the input's threads, for `throw_if_failed` to throw on a worker.
  void fail(std::exception_ptr failure);
  void throw_if_failed() const;

 private:
  void ask_for_tending();
  void run(const std::stop_token& stop);
  void tend();

  Client client_;
  Fetching fetching_;
  mutable std::mutex mutex_;
  std::condition_variable_any asked_;
  bool is_asked_ = false;
  std::vector<std::unique_ptr<PartitionQueue>> partition_queues_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::jthread thread_;
};

}  // namespace weir::detail::kafka

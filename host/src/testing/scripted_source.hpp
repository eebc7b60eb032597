// An input that a test feeds by hand, from the thread that also steps the job.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "weir/detail/source.hpp"
#include "weir/message.hpp"

namespace weir::detail {

struct ScriptedMessage {
  Message message;
  /// Its value is a record as JSON, and not what the job's own decoder takes.
  bool is_decoded = false;
  /// Otherwise a bad record is the test's mistake, and fails the job.
  bool may_be_bad = false;
};

/// What a partition has yet to deliver.
struct ScriptedQueue {
  std::deque<ScriptedMessage> messages;
  std::optional<Time> watermark;
  std::uint64_t delivered = 0;
  bool ended = false;
};

/// It has a partition for each queue, and adds to `wakes` when it is opened. Both outlive it.
std::shared_ptr<Source> make_scripted_source(std::vector<ScriptedQueue>& queues,
                                             std::vector<std::function<void()>>& wakes);

}  // namespace weir::detail

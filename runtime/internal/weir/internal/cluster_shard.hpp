// What makes a run one shard of a cluster. The host provides it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "weir/detail/port.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {

struct ShardMessage {
  std::int64_t offset = 0;
  std::string bytes;
};

/// Carries messages between shards. Each shard has an inbox, in which one sender's messages keep their order.
class ShardLink {
 public:
  virtual ~ShardLink() = default;

  // These two are for the coordinator's thread.
  /// It is sent if and only if the next manifest becomes durable.
  virtual void send_with_checkpoint(std::uint32_t shard, std::string message) = 0;
  /// A durable checkpoint has no more use for the inbox before that offset.
  virtual void release_inbox(std::int64_t before) = 0;

  // These two are for one other thread.
  /// With no offset, it starts at the first message. `wake` is called from any thread when more have come.
  virtual void listen(std::optional<std::int64_t> from, std::function<void()> wake) = 0;
  /// Never waits.
  virtual std::optional<ShardMessage> receive() = 0;
  /// `wake` is not called once this has returned.
  virtual void stop_listening() = 0;
};

/// What the first process settles for all the shards.
struct ClusterStart {
  std::string run_id;
  /// The identity of the savepoint that the job began from, if any.
  std::string savepoint;
  /// Where each partition of each input begins, as a checkpoint's header.
  std::string positions;
};

/// Its pointers outlive the run.
struct ClusterShard {
  ClusterStart start;
  ShardOwner owner;
  /// Holds the checkpoint directory.
  FileSystem* files = nullptr;
  ShardLink* link = nullptr;
};

}  // namespace weir::detail

// Copies a checkpoint into a folder that belongs to the user.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "weir/internal/cluster_shard.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {

/// Safe beside the running job. While that has yet to commit the checkpoint's rows, `wait` is called to let some time
/// pass, and returns false to give up. Throws Error, naming any output that still lacks rows.
void take_savepoint(FileSystem& files, const std::string& directory, const std::string& target,
                    const std::function<bool()>& wait);

/// The identity that a run from it remembers. Throws Error if the folder holds no savepoint.
std::string identity_of_savepoint(FileSystem& files, const std::string& folder);

/// A shard that nothing is running.
struct StoppedShard {
  FileSystem* files = nullptr;
  std::string directory;
  /// Calls `visit` for every message in its inbox, from that offset or else from the first.
  std::function<void(std::optional<std::int64_t> from, const std::function<void(const ShardMessage&)>& visit)>
      read_inbox;
};

/// Joins the shards' checkpoints, and the parcels on their way between them, into the savepoint of one whole job.
/// `before_finishing` is called once all has been read, and throws if a shard may have been started meanwhile.
void take_savepoint(std::span<const StoppedShard> shards, FileSystem& files, const std::string& target,
                    const std::function<void()>& before_finishing);

}  // namespace weir::detail

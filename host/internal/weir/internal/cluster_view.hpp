// A cluster as `weir inspect` and `weir savepoint` see it, with no plugin and without joining it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weir/internal/file_system.hpp"
#include "weir/internal/status.hpp"

namespace weir::detail {

/// For one thread. It throws Error where the brokers do not answer, and does not wait for them.
class ClusterView {
 public:
  /// `settings` are as `--set` gives them. Throws Error if there is no such cluster.
  ClusterView(const std::string& address, const std::string& name, const Settings& settings,
              std::function<void(const std::string&)> warn);
  ~ClusterView();

  [[nodiscard]] std::vector<ShardStatus> shards() const;
  /// Fetches each shard's last checkpoint in turn, if it has one, and calls `visit` with a directory that holds it.
  void for_each_checkpoint(const std::function<void(FileSystem&, const std::string& directory)>& visit);
  /// Throws Error unless the cluster is stopped.
  void take_savepoint(const std::string& target);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir::detail

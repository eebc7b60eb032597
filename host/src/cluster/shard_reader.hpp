// A copy of one shard's last checkpoint, for a process that does not run the shard.
#pragma once

#include "cluster/logged_directory.hpp"
#include "weir/internal/savepoint.hpp"

namespace weir::detail {

/// For one thread.
class ShardReader {
 public:
  ShardReader(std::unique_ptr<ShardLog> log, StateLog::MakeCopy make_copy)
      : log_(std::move(log)), state_(*log_, std::move(make_copy), {}), directory_(state_, log_->name()) {}

  [[nodiscard]] std::string name() const { return log_->name(); }
  [[nodiscard]] LoggedDirectory& files() { return directory_; }

  /// It is valid while this lasts.
  StoppedShard as_stopped() {
    return {&directory_, name(), [this](std::optional<std::int64_t> from, const auto& visit) {
              log_->read_inbox(
                  from, [&](std::int64_t offset, std::string_view bytes) { visit({offset, std::string(bytes)}); });
            }};
  }

 private:
  std::unique_ptr<ShardLog> log_;
  StateLog state_;
  LoggedDirectory directory_;
};

}  // namespace weir::detail

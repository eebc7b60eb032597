// One owner's run of one shard: it fences those before it, takes the checkpoint from the log, and goes on from there.
#pragma once

#include <memory>

#include "cluster/logged_directory.hpp"
#include "weir/internal/execution.hpp"

namespace weir::detail {

/// For one thread, but for what `Execution` allows.
class ShardRun final : ShardLink {
 public:
  /// `plan` is that of the whole job. The execution is then ready for its `start`. Throws ShardLost.
  ShardRun(Plan plan, Shard shard, const ClusterStart& start, std::unique_ptr<ShardLog> log,
           StateLog::MakeCopy make_copy, StateLog::Sizes sizes = {});

  [[nodiscard]] Execution& execution() { return execution_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] std::uint64_t owner() const { return owner_; }
  /// Whether the log held nothing at the start.
  [[nodiscard]] bool is_first() const { return is_first_; }
  /// Throws ShardLost unless the shard is still this owner's.
  void confirm_owner() { state_.confirm_owner(); }
  /// After an execution that has ended well: lets the log forget what its last checkpoint has replaced.
  void tidy() { directory_.log_removals(); }

 private:
  Plan plan_of_shard(Plan plan, Shard shard, const ClusterStart& start);

  void send_with_checkpoint(std::uint32_t shard, std::string message) override {
    state_.attach(shard, std::move(message));
  }
  void release_inbox(std::int64_t before) override { log_->trim_inbox(before); }
  void listen(std::optional<std::int64_t> from, std::function<void()> wake) override {
    log_->listen(from, std::move(wake));
  }
  std::optional<ShardMessage> receive() override { return log_->receive(); }
  void stop_listening() override { log_->stop_listening(); }

  std::unique_ptr<ShardLog> log_;
  StateLog state_;
  std::uint64_t owner_;
  LoggedDirectory directory_;
  bool is_first_;
  Execution execution_;
};

}  // namespace weir::detail

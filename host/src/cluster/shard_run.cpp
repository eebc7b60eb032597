#include "cluster/shard_run.hpp"

#include "weir/internal/input_shares.hpp"

namespace weir::detail {

ShardRun::ShardRun(Plan plan, Shard shard, const ClusterStart& start, std::unique_ptr<ShardLog> log,
                   StateLog::MakeCopy make_copy, StateLog::Sizes sizes)
    : log_(std::move(log)),
      state_(*log_, std::move(make_copy), sizes),
      owner_(state_.claim()),
      directory_(state_, log_->name()),
      is_first_(directory_.is_empty()),
      execution_(plan_of_shard(std::move(plan), shard, start)) {}

Plan ShardRun::plan_of_shard(Plan plan, Shard shard, const ClusterStart& start) {
  plan.shard = shard;
  plan.checkpoint_dir = log_->name();
  plan.cluster = ClusterShard{start, {owner_, [this] { confirm_owner(); }}, &directory_, this};
  const std::vector<double> shares = shares_of_inputs(start, shard);
  for (std::size_t input = 0; input < plan.tuning.size(); ++input) {
    if (std::optional<double>& rate = plan.tuning[input].rate) *rate *= shares.at(input);
  }
  return plan;
}

}  // namespace weir::detail

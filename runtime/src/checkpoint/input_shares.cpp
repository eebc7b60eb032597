#include "weir/internal/input_shares.hpp"

#include "checkpoint/saved_job.hpp"

namespace weir::detail {

std::vector<double> shares_of_inputs(const ClusterStart& start, Shard shard) {
  std::vector<double> shares;
  for (const SavedInput& input : decode_header(start.positions).inputs) {
    const auto own = std::ranges::count_if(input.partitions, [&](const auto& one) { return shard.owns(one.number); });
    shares.push_back(std::max(static_cast<double>(own), 1.0) /
                     std::max(static_cast<double>(input.partitions.size()), 1.0));
  }
  return shares;
}

}  // namespace weir::detail

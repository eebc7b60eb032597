// How a cluster's `rate` is divided among its shards.
#pragma once

#include <vector>

#include "weir/internal/cluster_shard.hpp"

namespace weir::detail {

/// For each input: the share of its partitions that the shard has, or that one partition would be.
std::vector<double> shares_of_inputs(const ClusterStart& start, Shard shard);

}  // namespace weir::detail

// `ShardLog` on Kafka.
#pragma once

#include <memory>

#include "kafka/cluster/group.hpp"

namespace weir::detail::kafka {

/// With no `lease` it can fence and read, but not commit.
std::unique_ptr<ShardLog> make_shard_log(const ClusterNames& names, const Port& port, std::uint32_t shard,
                                         std::shared_ptr<const Lease> lease);

}  // namespace weir::detail::kafka

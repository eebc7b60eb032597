// One job's whole life on clusters of changing sizes under faults, compared with one process that had none.
#pragma once

#include "simulation/simulated_cluster.hpp"

namespace weir::simulation {

/// A safeguard that is taken away, to show that the histories need it.
enum class Sabotage : std::uint8_t { none, no_fencing, no_waiting_for_senders };

/// Throws std::logic_error, with the story so far, if a promise is broken. A seed always gives the same history.
void run_cluster_history(std::uint64_t seed, ClusterTally& tally, Sabotage sabotage = Sabotage::none);

}  // namespace weir::simulation

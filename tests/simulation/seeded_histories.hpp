// Runs the histories that WEIR_SIMULATION_SEED and WEIR_SIMULATION_HISTORIES ask for.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <stdexcept>

#include "simulation/dice.hpp"

namespace weir::simulation {

/// Returns how many it ran. Throws at the first that fails, and says how to replay it.
inline std::uint64_t run_seeded_histories(const std::function<void(std::uint64_t seed)>& run) {
  const std::uint64_t first = from_environment("WEIR_SIMULATION_SEED", 1);
  const std::uint64_t count = from_environment("WEIR_SIMULATION_HISTORIES", 1000);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    try {
      run(seed);
    } catch (const std::exception& error) {
      throw std::logic_error(
          fmt::format("{}\nTo replay: WEIR_SIMULATION_SEED={} WEIR_SIMULATION_HISTORIES=1", error.what(), seed));
    }
  }
  return count;
}

}  // namespace weir::simulation

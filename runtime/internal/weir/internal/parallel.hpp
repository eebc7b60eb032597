// Spreads the work of a job's start over the cores, before the workers have them.
#pragma once

#include <cstddef>
#include <functional>

namespace weir::detail {

/// Calls `work(index)` for each index below `count`, about `grain` of them at a time; so up to `grain` run on the
/// calling thread alone. If any throw, it throws what the lowest did, and later ones may not have run.
void for_each_in_parallel(std::size_t count, std::size_t grain, const std::function<void(std::size_t)>& work);

}  // namespace weir::detail

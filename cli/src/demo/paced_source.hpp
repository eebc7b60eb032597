// Plays one input's part of a night to the job.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "demo/generator.hpp"
#include "weir/detail/source.hpp"

namespace weir::cli {

struct DemoClock {
  /// The event time at which the night opens, and the moment at which its playing starts.
  Time opening;
  std::chrono::steady_clock::time_point started;
  /// Seconds of the night in each real one.
  double speed = 1;
};

/// One partition, which gives each event once its arrival is due and fills the input's fields by their names.
std::shared_ptr<detail::Source> make_paced_source(std::vector<DemoEvent> events, const DemoClock& clock);

}  // namespace weir::cli

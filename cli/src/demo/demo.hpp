// The demo: a generated on-sale night, played through the gatepass job.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "weir/internal/assets.hpp"

namespace weir::cli {

struct DemoOptions {
  double seconds = 60;
  std::uint64_t seed = 1;
  /// Empty for no server.
  std::string listen;
};

/// Prints the night as it goes, and returns when it is over or `stop` is requested.
void play_demo(const DemoOptions& demo, const std::stop_token& stop);

/// The operations screen, as a panel of the live page.
std::span<const detail::Asset> operations_screen_assets();

/// The operations screen if `job`, as the command line gives it, is the demo's. Otherwise it is empty.
std::span<const detail::Asset> demo_panel_for(std::string_view job);

}  // namespace weir::cli

// `weir explore`: a page for choosing a window and a delay on a file.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "weir/detail/graph.hpp"
#include "weir/internal/assets.hpp"

namespace weir::cli {

struct ExploreOptions {
  /// Empty for a generated night of ticket sales.
  std::string file;
  /// `--param`, for the `window` job. `window`, `delay` and `lateness` are where the page's controls start.
  detail::Settings params;
  /// `--set`, as ("events.OPTION", value).
  detail::Settings settings;
  /// Empty for a free port on loopback.
  std::string listen;
  /// Is given lines for the user: the page's address once it is served, and warnings. Standard error by default.
  std::function<void(const std::string&)> tell;
};

std::span<const detail::Asset> explorer_assets();

/// Reads the file, then serves the page until `stop` is requested.
void explore(const ExploreOptions& options, std::stop_token stop);

}  // namespace weir::cli

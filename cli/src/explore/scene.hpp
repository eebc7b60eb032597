// Chooses what the page draws of a replay, and writes it; pages/explore.d.ts describes the JSON. Pure functions.
#pragma once

#include <optional>
#include <string>

#include "explore/replay.hpp"
#include "explore/scales.hpp"
#include "weir/internal/json_writer.hpp"

namespace weir::cli {

/// The part of the recording that is drawn. Totals take no notice of it.
struct View {
  /// Arrivals `[from, to)`.
  std::size_t from = 0;
  std::size_t to = 0;
  std::optional<std::string> key;
};

/// Up to `count` of the view's commonest keys, judged by a sample, the commonest first.
std::vector<std::string> common_keys(const Recording& recording, const View& view, std::size_t count);

/// The view's span of event time, outliers apart, and the few keys whose windows are drawn.
WindowFilter visible_windows(const Recording& recording, const Scales& scales, const View& view);

/// Writes fields into an open object.
void write_scene(const Recording& recording, const Choice& choice, const View& view, const WindowFilter& filter,
                 const Replay& replay, detail::JsonWriter& json);

}  // namespace weir::cli

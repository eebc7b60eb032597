// What each delay would lose with one window and lateness; pages/explore.d.ts describes the JSON.
#pragma once

#include "explore/replay.hpp"
#include "explore/scales.hpp"
#include "weir/internal/json_writer.hpp"

namespace weir::cli {

/// Writes fields into an open object. Outliers are left out, since one would make the answer decades.
void write_delay_curve(const Recording& recording, const Scales& scales, const Replayer& replayer, const Choice& choice,
                       detail::JsonWriter& json);

}  // namespace weir::cli

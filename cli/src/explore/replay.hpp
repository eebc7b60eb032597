// Runs the `window` job over a recording, and keeps what the page draws.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "explore/choice.hpp"
#include "explore/recording.hpp"
#include "explore/window_grid.hpp"

namespace weir::cli {

/// A record that both missed some windows and corrected others is `partly_late`.
enum class Fate : std::uint8_t { counted, corrected, partly_late, late };

struct WindowId {
  Time start;
  Time end;
  std::string key;

  friend std::strong_ordering operator<=>(const WindowId&, const WindowId&) = default;
};

/// A window's newest row.
struct WindowState {
  std::uint64_t count = 0;
  std::string sum;
  bool corrected = false;
  bool retracted = false;
};

/// The windows worth keeping: a run may make millions.
struct WindowFilter {
  std::set<std::string, std::less<>> keys;
  Time from = detail::minus_infinity;
  Time to = detail::plus_infinity;
  /// Beyond this many, the earliest are dropped.
  std::size_t limit = 0;
};

/// The job as it stood after some records had arrived.
struct Replay {
  Time watermark;
  /// One for each record that has arrived.
  std::vector<Fate> fates;
  std::optional<WindowGrid> grid;
  /// Rows sent so far, by their `change`.
  std::uint64_t results = 0;
  std::uint64_t corrections = 0;
  std::uint64_t retractions = 0;
  std::uint64_t open_windows = 0;
  std::map<WindowId, WindowState> windows;
  bool windows_dropped = false;
};

/// Serves one request. Runs throw UsageError for a choice that the job refuses, and Error if they are abandoned.
class Replayer {
 public:
  /// Borrows the first three. A run asks `abandoned` every so often, from another thread.
  Replayer(const detail::JobDefinition& job, const detail::Settings& params, const Recording& recording,
           std::function<bool()> abandoned);

  [[nodiscard]] Replay replay(const Choice& choice, std::size_t arrived, const WindowFilter& filter) const;
  /// Every record's fate, except that a correction is only `counted`. Much faster than a replay.
  [[nodiscard]] std::vector<Fate> losses(const Choice& choice) const;

 private:
  /// The run will mark the late records in `fates`, which has one for each record to be read.
  [[nodiscard]] detail::Plan plan(const Choice& choice, std::vector<Fate>& fates) const;
  void run(detail::Plan plan) const;
  void mark_missed_windows(const WindowGrid& grid, Duration delay, std::vector<Fate>& fates) const;
  void throw_if_abandoned() const;

  const detail::JobDefinition& job_;
  const detail::Settings& params_;
  const Recording& recording_;
  std::function<bool()> abandoned_;
};

}  // namespace weir::cli

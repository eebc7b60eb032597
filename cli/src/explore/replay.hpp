// Runs the `window` job over a recording, and keeps what the page draws.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "explore/recording.hpp"

namespace weir::cli {

/// The job's parameters that the page sets.
struct Choice {
  std::string window;
  Duration delay{};
  Duration lateness{};

  /// `params` with these three in place of any there.
  [[nodiscard]] detail::Settings applied_to(detail::Settings params) const;
};

enum class Fate : std::uint8_t { counted, corrected, late };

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
  std::uint64_t partly_late = 0;
  /// Rows sent so far, by their `change`.
  std::uint64_t results = 0;
  std::uint64_t corrections = 0;
  std::uint64_t retractions = 0;
  std::uint64_t open_windows = 0;
  std::map<WindowId, WindowState> windows;
  bool windows_dropped = false;
};

/// Thread-safe. Runs throw UsageError for a choice that the job refuses, and Error if they are stopped.
class Replayer {
 public:
  /// Borrows `recording`.
  Replayer(detail::JobDefinition job, detail::Settings params, const Recording& recording, std::stop_token stop);

  [[nodiscard]] Replay replay(const Choice& choice, std::size_t arrived, const WindowFilter& filter) const;
  /// Over the whole recording.
  [[nodiscard]] std::uint64_t count_late(const Choice& choice) const;

 private:
  [[nodiscard]] detail::Plan plan(const Choice& choice, std::size_t arrived) const;
  [[nodiscard]] detail::Status run(detail::Plan plan) const;

  detail::JobDefinition job_;
  detail::Settings params_;
  const Recording& recording_;
  std::stop_token stop_;
};

}  // namespace weir::cli

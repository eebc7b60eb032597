// An output's latest rows as JSON, for the live page. Its memory and its cost to a fast job are bounded.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "commits/window_ranking.hpp"
#include "weir/detail/graph.hpp"
#include "weir/internal/latest_rows.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

/// Each lane fills a tray of its own, which a reader swaps out, so a worker neither waits nor drops a row for one.
class RecentRows {
 public:
  RecentRows(const OutputSpec& output, std::size_t lanes, const Clock& clock);

  /// For the lane's own thread.
  void add(std::size_t lane, const Rows& rows);
  /// For any thread.
  [[nodiscard]] LatestRows get() const;

 private:
  struct Row {
    /// Rows are ordered by these two. Lanes work off a backlog side by side, so the wall clock alone would mix them.
    Time progress;
    Uptime added_at;
    bool follows_a_gap = false;
    std::string json;
  };

  /// The newest rows that fit the limits, oldest first.
  struct Newest {
    void push(Row row);

    std::deque<Row> rows;
    std::size_t bytes = 0;
  };

  struct Tray {
    Newest newest;
    /// Set if it has changed.
    std::optional<TopKeys> ranking;
  };

  struct alignas(64) Lane {
    ~Lane() { delete tray.load(); }

    /// Owned by whoever last swapped it out. Null while the lane fills it, and once a reader has taken it.
    mutable std::atomic<Tray*> tray = nullptr;
    /// The rest is the lane's own. This is a token bucket, kept as the time at which it would be empty.
    Uptime spent_until = Uptime::min();
    Time progress = minus_infinity;
    TopKeys ranking;
  };

  [[nodiscard]] std::size_t afford(Lane& lane, std::size_t wanted, Uptime now) const;

  const OutputSpec& output_;
  const Clock& clock_;
  std::optional<WindowFields> windows_;
  std::vector<Lane> lanes_;

  /// The readers' own.
  mutable std::mutex mutex_;
  mutable Newest gathered_;
  mutable std::vector<TopKeys> rankings_;
};

}  // namespace weir::detail

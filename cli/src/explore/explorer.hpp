// The requests of the page of `weir explore`; pages/explore.d.ts describes the replies. Thread-safe.
#pragma once

#include <mutex>
#include <string>

#include "explore/explore.hpp"
#include "explore/scene.hpp"
#include "weir/internal/http_server.hpp"

namespace weir::cli {

class Explorer {
 public:
  /// Borrows `recording`, which is not empty. `options.file` is used only as a name.
  Explorer(detail::JobDefinition job, ExploreOptions options, const Recording& recording, bool generated);

  /// They borrow the explorer.
  detail::Routes routes();

 private:
  [[nodiscard]] detail::Reply file() const;
  [[nodiscard]] detail::Reply check_choice(const detail::Query& query) const;
  detail::Reply scene(const detail::Query& query);
  detail::Reply next_straggler(const detail::Query& query);
  detail::Reply curve(const detail::Query& query);
  [[nodiscard]] Replayer replayer_for(const detail::Query& query) const;
  [[nodiscard]] std::string command(const Choice& choice) const;

  detail::JobDefinition job_;
  ExploreOptions options_;
  const Recording& recording_;
  bool generated_;
  Scales scales_;
  /// A run uses every core, so they take turns; but a scene need not wait for a whole curve.
  std::mutex scene_turn_;
  std::mutex curve_turn_;
};

}  // namespace weir::cli

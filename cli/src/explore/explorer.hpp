// The requests of the page of `weir explore`; pages/types.d.ts describes the replies. Thread-safe.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "explore/explore.hpp"
#include "explore/scene.hpp"
#include "weir/internal/http_server.hpp"

namespace weir::cli {

class Explorer {
 public:
  /// Borrows `recording`, which is not empty. `options.file` is used only as a name.
  Explorer(const detail::JobDefinition& job, ExploreOptions options, const Recording& recording, bool generated,
           std::stop_token stop);

  /// They borrow the explorer.
  detail::Routes routes();

 private:
  [[nodiscard]] detail::Reply file() const;
  detail::Reply scene(const detail::Query& query);
  detail::Reply next_straggler(const detail::Query& query);
  detail::Reply curve(const detail::Query& query);
  [[nodiscard]] std::string param(std::string_view name, std::string otherwise) const;
  [[nodiscard]] std::string command(const Choice& choice) const;

  ExploreOptions options_;
  const Recording& recording_;
  bool generated_;
  Replayer replayer_;
  /// Where the sliders stop.
  std::vector<Duration> sizes_;
  std::vector<Duration> delays_;
  Duration first_size_{};
  /// A run uses every core, so they take turns; but a scene need not wait for a whole curve.
  std::mutex scene_turn_;
  std::mutex curve_turn_;
};

}  // namespace weir::cli

// What a running job shows over HTTP: its metrics, its health and its live page.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "monitoring/monitor.hpp"
#include "monitoring/warning_log.hpp"
#include "web/viewers.hpp"
#include "weir/internal/assets.hpp"
#include "weir/internal/http_server.hpp"

namespace weir::detail {

/// Serves `/metrics`, `/healthz` and the live page on threads of its own until it is destroyed.
class JobServer {
 public:
  /// `listen` is `HOST:PORT`, or a bare port for loopback; port 0 takes a free one. Throws UsageError for a bad address
  /// and Error if it cannot be bound. `monitor` and `warnings` must outlive the server. The job need not have started.
  /// The page shows rows only if the plan has `keep_recent_rows`. `panel` is `RunSetup::panel`.
  JobServer(const std::string& listen, const Monitor& monitor, const WarningLog& warnings,
            std::span<const Asset> panel);
  /// Waits a moment for the pages that are open to fetch the job's last figures.
  ~JobServer() { viewers_.wait_until_gone(); }

  /// `http://127.0.0.1:9464/`
  [[nodiscard]] std::string url() const { return server_.url(); }

 private:
  [[nodiscard]] Routes routes();
  [[nodiscard]] Reply metrics() const;
  [[nodiscard]] Reply health() const;
  [[nodiscard]] Reply status(const Query& query);
  [[nodiscard]] Reply leave(const Query& query);
  [[nodiscard]] Reply rows(const std::string& name) const;

  const Monitor& monitor_;
  const WarningLog& warnings_;
  Viewers viewers_;
  std::string page_;
  /// Last, so that its threads end before anything that they use.
  HttpServer server_;
};

}  // namespace weir::detail

// What a running job shows over HTTP: its metrics, its health and its live page.
#pragma once

#include <memory>
#include <string>

#include "weir/internal/execution.hpp"

namespace weir::detail {

/// Serves `/metrics`, `/healthz` and the live page on threads of its own until it is destroyed.
class JobServer {
 public:
  struct Options {
    /// Puts Gatepass's operations screen at the top of the live page.
    bool gatepass_screen = false;
  };

  /// `listen` is `HOST:PORT` (IPv4), or a bare port for loopback; port 0 takes a free one. Throws UsageError
  /// for a bad address and Error if it cannot be bound. `execution` must outlive the server, and need not have
  /// started. The page shows rows only if the plan has `keep_recent_rows`.
  JobServer(const std::string& listen, const Execution& execution, Options options);
  ~JobServer();

  /// `http://127.0.0.1:9464/`
  [[nodiscard]] std::string url() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Throws UsageError unless `listen` is an address that the servers here take. Binds nothing.
void check_listen_address(const std::string& listen);

}  // namespace weir::detail

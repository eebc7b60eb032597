#include "supervise.hpp"

#include <optional>

#include "console.hpp"
#include "process.hpp"
#include "progress_bar.hpp"
#include "weir/error.hpp"
#include "weir/internal/job_server.hpp"

namespace weir::cli {

detail::Status supervise(detail::Plan plan, const Supervision& supervision) {
  const StopSignals signals;
  plan.warn = show_warning;
  plan.keep_recent_rows = !supervision.listen.empty();
  detail::Execution execution(std::move(plan));
  const std::stop_callback on_signal(signals.token(), [&execution] { execution.request_stop(); });

  // Before the start, so that a port in use leaves the outputs untouched.
  std::optional<detail::JobServer> server;
  if (!supervision.listen.empty()) {
    server.emplace(supervision.listen, execution,
                   detail::JobServer::Options{.gatepass_screen = supervision.gatepass_screen});
    standard_error().say("weir: the live page is at " + server->url());
  }
  try {
    execution.start();
  } catch (const Error& error) {
    // A connector that is waiting for its server gives up with an error when the job is told to stop.
    if (!signals.token().stop_requested()) throw;
    show_warning(error.what());
    return execution.status();
  }
  const auto progress = supervision.progress_bar ? show_progress(execution) : std::jthread();
  execution.run();
  return execution.status();
}

}  // namespace weir::cli

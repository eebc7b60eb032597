#include "weir/run.hpp"

#include <optional>
#include <utility>

#include "cluster/cluster_member.hpp"
#include "monitoring/monitor.hpp"
#include "monitoring/monitored_run.hpp"
#include "monitoring/warning_log.hpp"
#include "web/job_server.hpp"
#include "weir/error.hpp"
#include "weir/internal/launch.hpp"
#include "weir/internal/run_plan.hpp"

namespace weir {
namespace detail {
namespace {

/// `plan` has its defaults.
std::unique_ptr<JobRun> make_run(Plan plan, const RunSetup& setup) {
  if (!setup.origin || setup.origin->options.cluster.empty()) return std::make_unique<Execution>(std::move(plan));
  return std::make_unique<ClusterMember>(std::move(plan), setup.origin->job, setup.origin->options);
}

/// Returns false if a stop cut the start short.
bool start_unless_stopped(JobRun& execution, const std::stop_token& stop, const decltype(Plan::warn)& warn) {
  try {
    execution.start();
    return true;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    // A connector that is waiting for its server gives up with an error when the job is told to stop.
    if (!stop.stop_requested()) throw;
    warn(error.what());
    return false;
  }
}

}  // namespace

std::string check_plan(Plan plan, const RunSetup& setup) {
  const std::unique_ptr<JobRun> run = make_run(with_defaults(std::move(plan)), setup);
  run->check();
  return run->status().job;
}

Status run_plan(Plan plan, const RunSetup& setup) {
  const bool serves = !setup.listen.empty();
  plan.keep_recent_rows = serves;
  plan = with_defaults(std::move(plan));
  WarningLog warnings;
  if (serves) {
    plan.warn = [&warnings, show = std::move(plan.warn)](const std::string& text) {
      warnings.add(text);
      show(text);
    };
  }
  const auto warn = plan.warn;
  const std::unique_ptr<JobRun> run = make_run(std::move(plan), setup);
  JobRun& execution = *run;
  const std::stop_callback on_stop(setup.stop, [&execution] { execution.request_stop(); });

  // These come before the start, so that a port in use leaves the outputs untouched.
  std::optional<Monitor> monitor;
  std::optional<JobServer> server;
  std::optional<MonitoredRun::Attachment> attachment;
  if (serves || setup.monitor != nullptr) monitor.emplace(execution);
  if (serves) server.emplace(setup.listen, *monitor, warnings, setup.panel);
  if (setup.monitor != nullptr) attachment.emplace(*setup.monitor, *monitor, serves ? server->url() : "");
  if (serves && setup.on_listening) setup.on_listening(server->url());

  try {
    if (start_unless_stopped(execution, setup.stop, warn)) {
      const std::jthread companion = setup.on_started ? setup.on_started(execution) : std::jthread();
      execution.run();
    }
  } catch (const std::exception& error) {
    if (monitor) monitor->note_end(error.what());
    throw;
  }
  if (monitor) monitor->note_end(std::nullopt);
  return execution.status();
}

Status run_job(const JobDefinition& job, const RunOptions& options,
               std::function<std::jthread(const JobRun&)> on_started) {
  return run_plan(make_plan(build_graph(job, options.params), options, false),
                  {.stop = options.stop,
                   .listen = options.listen,
                   .monitor = options.monitor,
                   .on_started = std::move(on_started),
                   .origin = RunSetup::Origin{job, options}});
}

}  // namespace detail

Summary run(const detail::JobDefinition& job, const RunOptions& options) {
  const detail::Status status = detail::run_job(job, options);
  return {.records_in = status.records_in,
          .records_late = status.records_late,
          .records_rejected = status.records_rejected,
          .checkpoints_completed = status.checkpoints.completed,
          .seconds = status.seconds,
          .finished = status.finished};
}

}  // namespace weir

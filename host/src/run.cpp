#include "weir/run.hpp"

#include "weir/internal/launch.hpp"

namespace weir {

Summary detail::summarise(const Status& status) {
  return {.records_in = status.records_in,
          .records_late = status.records_late,
          .records_rejected = status.records_rejected,
          .checkpoints_completed = status.checkpoints.completed,
          .seconds = status.seconds,
          .finished = status.finished};
}

Summary run(const detail::JobDefinition& job, const RunOptions& options) {
  detail::Execution execution(detail::make_plan(detail::build_graph(job, options.params), options, false));
  const std::stop_callback on_stop(options.stop, [&execution] { execution.request_stop(); });
  execution.start();
  execution.run();
  return detail::summarise(execution.status());
}

}  // namespace weir

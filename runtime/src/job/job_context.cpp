#include "job/job_context.hpp"

namespace weir::detail {

Port JobContext::port(const std::string& name, const Schema& schema, bool check_only) const {
  return {.job = plan.name,
          .name = name,
          .schema = schema,
          .shard = plan.shard,
          .recount = plan.recount,
          .checkpointed = plan.checkpointed(),
          .check_only = check_only,
          .warn = plan.warn,
          .count_failure = [] {},
          .stopping = control.stopping(),
          .owner = plan.cluster ? std::optional(plan.cluster->owner) : std::nullopt};
}

}  // namespace weir::detail

#include "exchange/state_meter.hpp"

#include <fmt/format.h>

namespace weir::detail {
namespace {

constexpr Uptime state_measurement_interval = std::chrono::milliseconds{20};

void enforce_memory_limit(const JobContext& job) {
  std::uint64_t total = 0;
  std::pair<std::uint64_t, std::size_t> largest;
  for (std::size_t node = 0; node < job.graph().nodes.size(); ++node) {
    std::uint64_t bytes = 0;
    for (const NodeMetrics& lane : job.metrics.nodes[node]) bytes += lane.state_bytes.get();
    total += bytes;
    largest = std::max(largest, {bytes, node});
  }
  if (total <= job.plan.memory_limit) return;
  const auto mebibytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
  throw NodeError(
      fmt::format("the job's state has outgrown --memory-limit ({:.1f} MiB of {:.1f} MiB), and operator '{}' holds "
                  "{:.1f} MiB of it.\n"
                  "Raise the limit, or make it keep less: a shorter window, join span, lateness or delay, or fewer "
                  "keys. A recount, "
                  "a file with no delay, or a partition that holds the watermark back keeps every window open.",
                  mebibytes(total), mebibytes(job.plan.memory_limit), job.graph().nodes[largest.second].name,
                  mebibytes(largest.first)));
}

}  // namespace

Uptime StateMeter::refresh() {
  if (stale_ && job_.uptime() >= next_) refresh_now();
  return stale_ ? next_ : Uptime::max();
}

void StateMeter::refresh_now() {
  const StateSize size = measure_();
  metrics_.keys.add(size.entries - reported_.entries);
  metrics_.state_bytes.add(size.bytes - reported_.bytes);
  reported_ = size;
  stale_ = false;
  next_ = job_.uptime() + state_measurement_interval;
  if (job_.plan.memory_limit != 0) enforce_memory_limit(job_);
}

}  // namespace weir::detail

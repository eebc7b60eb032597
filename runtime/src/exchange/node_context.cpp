#include "exchange/node_context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/side_outputs.hpp"

namespace weir::detail {

NodeContext::NodeContext(JobContext& job, const Wiring& wiring, std::size_t node, std::size_t lane,
                         std::function<void(const Rows&)> write_late)
    : job_(job),
      node_(node),
      lateness_(wiring.lateness[node]),
      metrics_(job.metrics.nodes[node][lane]),
      meter_(job, metrics_) {
  if (wiring.outputs[job.graph().output_of(OutputKind::late)].wanted()) write_late_ = std::move(write_late);
}

std::size_t NodeContext::cache_budget() const {
  // What a sender holds is then copied into parcels, so its share must leave room for several of those.
  constexpr std::size_t least = 128 << 10;
  const std::uint64_t limit = job_.plan.memory_limit;
  return limit == 0 ? SIZE_MAX : std::max<std::size_t>(limit / (32 * job_.lanes()), least);
}

bool NodeContext::reaches_upserts(const Graph& graph, std::size_t node) {
  std::vector<bool> reached(graph.nodes.size());
  reached[node] = true;
  for (std::size_t index = node + 1; index < graph.nodes.size(); ++index) {
    const Node& later = graph.nodes[index];
    reached[index] = later.kind != NodeKind::stateful &&
                     std::ranges::any_of(later.parents, [&](StreamId parent) -> bool { return reached[parent.node]; });
    if (!reached[index] || later.kind != NodeKind::output) continue;
    const OutputSpec& output = graph.outputs[later.index];
    if (output.sink && output.sink->upserts() && !output.schema.key_fields.empty()) return true;
  }
  return false;
}

void NodeContext::warn(const std::string& text) {
  job_.plan.warn(fmt::format("operator '{}': {}", job_.graph().nodes[node_].name, text));
}

OriginalRecord NodeContext::describe(const Batch& batch, std::size_t index) {
  if (!write_late_) return {};
  const Meta& meta = batch.meta()[index];
  if (batch.origin == nullptr) return {"an operator's row of " + format_time(meta.time), {}};
  return {batch.origin->where(meta.stamp.place), batch.origin->original_json(meta.stamp.place)};
}

void NodeContext::count_partly_late() {
  ++counts_.partly_late;
  metrics_.partly_late.add(1);
}

void NodeContext::report_late(const Stamp& stamp, OriginalRecord record) {
  ++counts_.late;
  metrics_.late.add(1);
  if (!write_late_) return;
  const Graph& graph = job_.graph();
  const std::size_t input = stamp.place.partition >> partition_bits;
  LateRow row{input < graph.inputs.size() ? graph.inputs[input].name : "",
              std::move(record.where),
              graph.nodes[node_].name,
              stamp.watermark,
              {}};
  if (!record.json.empty()) JsonAccess::text_of(row.record) = std::move(record.json);
  const Meta meta{stamp.watermark, stamp};
  write_late_({reinterpret_cast<const std::byte*>(&row), &meta, 1});
}

}  // namespace weir::detail

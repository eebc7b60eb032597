#include "web/live_json.hpp"

#include <array>
#include <span>

#include "weir/internal/advice.hpp"
#include "weir/internal/json_writer.hpp"

namespace weir::detail {
namespace {

void write_health(const Health& health, JsonWriter& json) {
  const auto text = [&](const std::string& line) { json.value(line); };
  json.field("state", health.word());
  json.list_field("problems", health.problems, text);
  json.list_field("notes", health.notes, text);
}

void write_input(const Status& status, std::size_t index, JsonWriter& json) {
  const InputStatus& input = status.inputs[index];
  json.field("name", input.name);
  json.field("delay", input.delay ? std::optional(format_duration(*input.delay)) : std::nullopt);
  json.field("advice", delay_advice(status, index));
  json.objects_field("partitions", input.partitions, [&](const PartitionStatus& partition) {
    json.field("name", partition.name);
    json.field("records", partition.records);
    json.field("watermark", partition.watermark);
    json.field("idle", partition.idle);
    json.field("ended", partition.ended);
    json.field("paused", partition.paused);
    json.field("waiting", partition.waiting);
    json.field("holdsBack", partition.holds_back);
  });
}

void write_node(const Node& node, const NodeStatus& figures, double rate, JsonWriter& json) {
  constexpr std::array<std::string_view, 5> kinds{"input", "step", "merge", "stateful", "output"};
  json.field("kind", kinds.at(static_cast<std::size_t>(node.kind)));
  json.field("name", node.name);
  json.field("label", node.label);
  json.list_field("parents", node.parents, [&](const StreamId& parent) { json.value(parent.node); });
  json.field("rate", rate);
  json.field("recordsIn", figures.records_in);
  json.field("recordsOut", figures.records_out);
  json.field("late", figures.late);
  json.field("keys", figures.keys);
  json.field("stateBytes", figures.state_bytes);
  json.field("queued", figures.queued);
  json.field("queueCapacity", figures.queue_capacity);
}

void write_checkpoints(const CheckpointStatus& checkpoints, JsonWriter& json) {
  json.field("enabled", checkpoints.enabled);
  json.field("completed", checkpoints.completed);
  json.field("failed", checkpoints.failed);
  json.field("ageSeconds", checkpoints.age_seconds);
  json.field("bytes", checkpoints.directory_bytes);
}

}  // namespace

std::string live_status_json(const Graph& graph, const Status& status, const Observations& seen) {
  JsonWriter json;
  json.object([&] {
    json.field("job", status.job);
    json.field("seconds", status.seconds);
    json.field("records", status.records_in);
    json.field("late", status.records_late);
    json.field("rejected", status.records_rejected);
    json.field("workers", status.workers.size());
    json.field("busy", seen.busy);
    json.field("blocked", seen.blocked);
    json.object_field("health", [&] { write_health(seen.health, json); });
    json.object_field("checkpoints", [&] { write_checkpoints(status.checkpoints, json); });
    json.objects_field("inputs", status.inputs,
                       [&, index = std::size_t{0}](const auto&) mutable { write_input(status, index++, json); });
    json.objects_field("nodes", graph.nodes, [&, index = std::size_t{0}](const Node& node) mutable {
      write_node(node, index < status.nodes.size() ? status.nodes[index] : NodeStatus{},
                 index < seen.node_rates.size() ? seen.node_rates[index] : 0, json);
      ++index;
    });
    json.objects_field("outputs", status.outputs, [&](const OutputStatus& output) {
      json.field("name", output.name);
      json.field("bound", output.bound);
      json.field("rows", output.rows);
      json.field("committed", output.rows_committed);
      json.field("failures", output.commit_failures);
    });
    json.objects_field("history", seen.history, [&](const Sample& sample) {
      json.field("at", sample.at);
      json.field("records", sample.records);
      json.field("late", sample.late);
      json.field("rejected", sample.rejected);
      json.field("checkpoints", sample.checkpoints);
      json.field("checkpointSeconds", sample.checkpoint_seconds);
    });
  });
  return json.take();
}

std::string live_rows_json(const OutputSpec& output, const std::vector<std::string>& rows) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  std::size_t first = rows.size();
  for (std::size_t bytes = 0; first > 0 && bytes < most_bytes;) bytes += rows[--first].size();

  JsonWriter json;
  json.object([&] {
    json.list_field("keyFields", output.schema.key_fields,
                    [&](std::size_t field) { json.value(output.schema.fields.at(field).name); });
    json.list_field("rows", std::span(rows).subspan(first), [&](const std::string& row) { json.raw(row); });
  });
  return json.take();
}

}  // namespace weir::detail

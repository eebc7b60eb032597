#include "web/live_json.hpp"

#include <algorithm>
#include <array>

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

void write_counts(const RecordCounts& counts, JsonWriter& json) {
  json.field("records", counts.records);
  json.field("late", counts.late);
  json.field("partlyLate", counts.partly_late);
  json.field("rejected", counts.rejected);
}

void write_output(const OutputStatus& output, JsonWriter& json) {
  const std::uint64_t inherited_committed = std::min(output.rows_inherited, output.rows_committed);
  json.field("name", output.name);
  json.field("bound", output.bound);
  json.field("rows", output.rows);
  json.field("committed", output.rows_committed - inherited_committed);
  json.field("inherited", output.rows_inherited);
  json.field("inheritedCommitted", inherited_committed);
  json.field("failures", output.commit_failures);
}

void write_input(const Status& status, std::size_t index, JsonWriter& json) {
  const InputStatus& input = status.inputs[index];
  json.field("name", input.name);
  json.field("delay", input.delay ? std::optional(format_duration(*input.delay)) : std::nullopt);
  json.field("advice", delay_advice(status, index));
  json.objects_field("partitions", input.partitions, [&](const PartitionStatus& partition) {
    json.field("name", partition.name);
    json.field("records", partition.records);
    json.field("rejected", partition.rejected);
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
  json.field("partlyLate", figures.partly_late);
  json.field("keys", figures.keys);
  json.field("stateBytes", figures.state_bytes);
  json.field("queued", figures.queued);
  json.field("queueCapacity", figures.queue_capacity);
}

void write_shard(const ShardStatus& shard, JsonWriter& json) {
  json.field("number", shard.number);
  json.field("state", std::string_view(shard.word()));
  json.field("process", shard.process);
  json.field("own", shard.is_own);
  json.field("watermark", shard.watermark);
  json.field("holdsBack", shard.holds_back);
  json.field("records", shard.records);
}

void write_checkpoints(const CheckpointStatus& checkpoints, JsonWriter& json) {
  json.field("enabled", checkpoints.enabled);
  json.field("completed", checkpoints.completed);
  json.field("failed", checkpoints.failed);
  json.field("ageSeconds", checkpoints.age_seconds);
  json.field("bytes", checkpoints.directory_bytes);
}

}  // namespace

std::string live_status_json(const Graph& graph, const Status& status, const Observations& seen,
                             const std::deque<Warning>& warnings) {
  JsonWriter json;
  json.object([&] {
    json.field("job", status.job);
    json.field("seconds", status.seconds);
    json.field("resumed", status.resumed);
    write_counts(RecordCounts::of_process(status), json);
    json.field("lateShare", late_share(status));
    json.object_field("lifetime", [&] { write_counts(RecordCounts::of_whole_life(status), json); });
    json.field("workers", status.workers.size());
    json.field("busy", seen.busy);
    json.field("blocked", seen.blocked);
    json.object_field("health", [&] { write_health(seen.health, json); });
    json.field("failure", seen.failure);
    json.objects_field("warnings", warnings, [&](const Warning& warning) {
      json.field("at", warning.at);
      json.field("text", warning.text);
    });
    json.object_field("checkpoints", [&] { write_checkpoints(status.checkpoints, json); });
    json.objects_field("shards", status.shards, [&](const ShardStatus& shard) { write_shard(shard, json); });
    json.objects_field("inputs", status.inputs,
                       [&, index = std::size_t{0}](const auto&) mutable { write_input(status, index++, json); });
    json.objects_field("nodes", graph.nodes, [&, index = std::size_t{0}](const Node& node) mutable {
      write_node(node, index < status.nodes.size() ? status.nodes[index] : NodeStatus{},
                 index < seen.node_rates.size() ? seen.node_rates[index] : 0, json);
      ++index;
    });
    json.objects_field("outputs", status.outputs, [&](const OutputStatus& output) { write_output(output, json); });
    json.objects_field("history", seen.history, [&](const Sample& sample) {
      json.field("at", sample.at);
      write_counts(sample.counts, json);
      json.field("checkpoints", sample.checkpoints);
      json.field("checkpointSeconds", sample.checkpoint_seconds);
    });
  });
  return json.take();
}

std::string live_rows_json(const LatestRows& latest) {
  JsonWriter json;
  json.object([&] {
    json.list_field("rows", latest.rows, [&](const std::string& row) { json.raw(row); });
    json.field("sampled", latest.sampled);
    json.field("figure", latest.figure);
    json.list_field("keyFields", latest.key_fields, [&](const std::string& name) { json.value(name); });
    json.field("newestEnd", latest.top.window_end);
    json.objects_field("top", latest.top.entries, [&](const TopKeys::Entry& entry) {
      json.field("key", entry.key);
      json.field("figure", entry.figure);
    });
  });
  return json.take();
}

}  // namespace weir::detail

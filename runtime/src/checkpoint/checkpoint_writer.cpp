#include "checkpoint/checkpoint_writer.hpp"

#include "checkpoint/restore.hpp"

namespace weir::detail {
namespace {

class RowsInStore final : public Pending {
 public:
  RowsInStore(std::uint64_t id, const CheckpointStore& store, const std::vector<Segment>& segments)
      : id_(id), store_(store), segments_(segments) {}

  [[nodiscard]] std::uint64_t id() const override { return id_; }
  void read(const std::function<void(std::string_view)>& consume) override {
    for (const Segment& segment : segments_) consume(store_.read(segment));
  }

 private:
  std::uint64_t id_;
  const CheckpointStore& store_;
  const std::vector<Segment>& segments_;
};

}  // namespace

CheckpointWriter::CheckpointWriter(JobContext& job, Outputs& outputs, CheckpointStore& store, SavedJob saved)
    : job_(job),
      outputs_(outputs),
      store_(store),
      saved_(std::move(saved)),
      late_before_start_(saved_.records_late),
      spilled_(outputs.size()) {
  for (const OutputSpec& output : job.graph().outputs) {
    if (!output.sink || find_named(saved_.outputs, output.name) != nullptr) continue;
    saved_.outputs.push_back({output.name, column_names(output.schema), output.sink->state()});
  }
  job.metrics.checkpoints.directory_bytes.set(store.bytes_on_disk());
}

Segment CheckpointWriter::add(std::span<const std::string_view> parts) {
  const Segment segment = store_.add(parts);
  written_bytes_ += segment.size;
  return segment;
}

void CheckpointWriter::spill(std::size_t output) {
  const EncodedRows rows = outputs_[output].take(saved_.id + 1);
  if (rows.blocks.empty()) return;
  Spilled& spilled = spilled_[output];
  spilled.segments.push_back(add(std::vector<std::string_view>(rows.blocks.begin(), rows.blocks.end())));
  spilled.rows += rows.rows;
  spilled.bytes += rows.bytes;
}

bool CheckpointWriter::spill() {
  bool any = false;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (!outputs_[output].half_full(saved_.id + 1)) continue;
    spill(output);
    any = true;
  }
  return any;
}

void CheckpointWriter::publish(Cut cut, const std::vector<LaneReport>& reports) {
  Manifest manifest;
  save_operators(reports, manifest);
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    spill(output);
    Spilled spilled = std::exchange(spilled_[output], {});
    if (spilled.segments.empty()) continue;
    SavedOutput& record = *find_named(saved_.outputs, outputs_[output].name());
    record.pending_rows = spilled.rows;
    record.pending_bytes = spilled.bytes;
    manifest.chains[output_chain(record.name)] = std::move(spilled.segments);
  }

  ++saved_.id;
  saved_.taken_at = job_.plan.clock->now();
  saved_.workers = job_.plan.workers;
  saved_.finished = cut.finished;
  saved_.inputs = std::move(cut.inputs);
  saved_.records_late = late_before_start_;
  for (const LaneReport& report : reports) saved_.records_late += report.late;
  write_manifest(std::move(manifest));
  job_.metrics.checkpoints.written_bytes.set(std::exchange(written_bytes_, 0));

  for (std::size_t input = 0; input < saved_.inputs.size(); ++input) {
    job_.graph().inputs[input].source->checkpointed(source_positions(saved_.inputs[input]));
  }
}

void CheckpointWriter::save_operators(const std::vector<LaneReport>& reports, Manifest& manifest) {
  saved_.operators.clear();
  for (const LaneReport& report : reports) {
    if (report.state == nullptr) continue;
    const Node& node = job_.graph().nodes[report.node];
    SavedOperator* record = find_named(saved_.operators, node.name);
    if (record == nullptr) record = &saved_.operators.emplace_back(describe_operator(node));
    record->watermark = report.watermark;  // Every lane has had the same marks, so they agree.
    record->last_time = std::max(record->last_time, report.last_time);
    record->keys += report.keys;

    const std::string name = state_chain(node.name, report.lane);
    std::vector<Segment> chain = report.everything ? std::vector<Segment>{} : chain_of(*store_.latest(), name);
    if (report.state->entries() > 0) chain.push_back(add(report.state->parts()));
    if (!chain.empty()) manifest.chains[name] = std::move(chain);
    if (report.transient->entries() > 0) {
      manifest.chains[transient_chain(node.name, report.lane)] = {add(report.transient->parts())};
    }
  }
  std::ranges::sort(saved_.operators, {}, &SavedOperator::name);
}

bool CheckpointWriter::commit() {
  if (!has_pending_rows(saved_)) return false;
  for (Output& output : outputs_) {
    SavedOutput* record = find_named(saved_.outputs, output.name());
    if (record == nullptr || record->pending_bytes == 0) continue;
    RowsInStore pending(saved_.id, store_, chain_of(*store_.latest(), output_chain(record->name)));
    output.commit(pending, record->pending_rows);
    record->state = output.sink()->state();
    record->last_commit = saved_.id;
    record->rows_committed += std::exchange(record->pending_rows, 0);
    record->pending_bytes = 0;
  }
  holds_committed_rows_ = true;
  return true;
}

void CheckpointWriter::settle() {
  Manifest manifest = *store_.latest();
  std::erase_if(manifest.chains, [](const auto& chain) { return chain.first.starts_with(output_chain("")); });
  write_manifest(std::move(manifest));
}

void CheckpointWriter::write_manifest(Manifest manifest) {
  manifest.header = encode_header(saved_);
  store_.publish(std::move(manifest));
  holds_committed_rows_ = false;
  job_.metrics.checkpoints.directory_bytes.set(store_.bytes_on_disk());
}

}  // namespace weir::detail

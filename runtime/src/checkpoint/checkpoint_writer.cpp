#include "checkpoint/checkpoint_writer.hpp"

#include <utility>

namespace weir::detail {

CheckpointWriter::CheckpointWriter(JobContext& job, std::span<Committer* const> committers, CheckpointStore& store,
                                   SavedJob saved, Shuffle* shuffle)
    : job_(job),
      store_(store),
      shuffle_(shuffle),
      operators_(job.plan, store),
      saved_(std::move(saved)),
      counts_before_start_(saved_.counts()) {
  for (const Committer* committer : committers) {
    const OutputSpec& output = committer->output().spec();
    if (find_named(saved_.outputs, output.name) != nullptr) continue;
    saved_.outputs.push_back({output.name, column_names(output.schema), output.sink->state()});
  }
  for (Committer* committer : committers) {
    SavedOutput& record = *find_named(saved_.outputs, committer->output().name());
    backlogs_.emplace_back(*committer, store, record, job.plan.sizes.backlog_bytes);
  }
  job.metrics.checkpoints.directory_bytes.set(store.bytes_on_disk());
}

bool CheckpointWriter::write_state(std::vector<StatePiece> pieces) {
  for (StatePiece& piece : pieces) written_bytes_ += operators_.write(std::move(piece));
  return !pieces.empty();
}

bool CheckpointWriter::tend_outputs() {
  bool any = false;
  for (OutputBacklog& backlog : backlogs_) {
    if (backlog.hear_from_sink()) any = outdated_ = true;
    if (backlog.spill(saved_.id + 1)) any = true;
  }
  return any;
}

void CheckpointWriter::publish(Cut cut, const std::vector<LaneReport>& reports) {
  Manifest manifest;
  saved_.operators = operators_.finish(reports, manifest);
  ++saved_.id;
  for (OutputBacklog& backlog : backlogs_) {
    backlog.enqueue(saved_.id, cut.finished);
    written_bytes_ += backlog.take_written_bytes();
  }

  saved_.taken_at = job_.plan.clock->now();
  saved_.workers = job_.plan.workers;
  saved_.finished = cut.finished;
  saved_.inputs = std::move(cut.inputs);
  OperatorCounts counts = counts_before_start_;
  for (const LaneReport& report : reports) counts += report.counts;
  saved_.set_counts(counts);
  if (shuffle_ != nullptr) saved_.shuffle = shuffle_->send(saved_.id, std::move(cut.progress));
  write_manifest(std::move(manifest));
  if (shuffle_ != nullptr) shuffle_->note_durable();
  job_.metrics.checkpoints.written_bytes.set(std::exchange(written_bytes_, 0));

  for (std::size_t input = 0; input < saved_.inputs.size(); ++input) {
    job_.graph().inputs[input].source->checkpointed(source_positions(saved_.inputs[input]));
  }
}

void CheckpointWriter::republish() {
  Manifest manifest = *store_.latest();
  std::erase_if(manifest.chains, [](const auto& chain) { return is_chain_of_rows(chain.first); });
  write_manifest(std::move(manifest));
}

void CheckpointWriter::write_manifest(Manifest manifest) {
  for (const OutputBacklog& backlog : backlogs_) backlog.add_chains(manifest);
  manifest.header = encode_header(saved_);
  store_.publish(std::move(manifest));
  for (OutputBacklog& backlog : backlogs_) backlog.published();
  outdated_ = false;
  job_.metrics.checkpoints.directory_bytes.set(store_.bytes_on_disk());
}

}  // namespace weir::detail

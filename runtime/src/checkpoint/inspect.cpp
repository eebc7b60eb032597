#include "weir/internal/inspect.hpp"

#include "checkpoint/saved_checkpoint.hpp"

namespace weir::detail {

CheckpointReport inspect_checkpoint(FileSystem& files, const std::string& directory) {
  const SavedCheckpoint checkpoint(files, directory);
  const auto& [is_savepoint, store, saved] = checkpoint;
  const Manifest& manifest = checkpoint.manifest();
  for (const auto& [name, chain] : manifest.chains) {
    for (const Segment& segment : chain) (void)store.read(segment);
  }

  CheckpointReport report{
      saved.name, saved.id, saved.taken_at, saved.workers, saved.finished, store.bytes_on_disk(), {},
      {},         {},       is_savepoint};
  for (const SavedInput& input : saved.inputs) {
    report.inputs.push_back({input.name, {}});
    for (const SavedPartition& partition : input.partitions) {
      report.inputs.back().partitions.push_back(
          {partition.name, partition.records, partition.ended ? plus_infinity : partition.watermark});
    }
  }
  for (const SavedOperator& record : saved.operators) {
    std::uint64_t bytes = 0;
    for (const auto lifetime : {StatePart::Lifetime::lasting, StatePart::Lifetime::transient}) {
      for (const Segment& segment : operator_segments(manifest, saved, record.name, lifetime)) bytes += segment.size;
    }
    report.operators.push_back({record.name, record.settings, record.watermark, record.keys, bytes});
  }
  for (const SavedOutput& output : saved.outputs)
    report.outputs.push_back({output.name, output.rows_committed, output.pending_rows});
  return report;
}

}  // namespace weir::detail

#include "weir/internal/inspect.hpp"

#include <fmt/format.h>

#include "checkpoint/restore.hpp"

namespace weir::detail {

CheckpointReport inspect_checkpoint(FileSystem& files, const std::string& directory) {
  const CheckpointStore store(files, directory, CheckpointStore::Access::read_only);
  if (!store.latest()) throw Error(fmt::format("'{}' holds no checkpoint", directory));
  const Manifest& manifest = *store.latest();
  for (const auto& [name, chain] : manifest.chains) {
    for (const Segment& segment : chain) (void)store.read(segment);
  }

  const SavedJob saved = decode_header(manifest.header);
  CheckpointReport report{
      saved.name, saved.id, saved.taken_at, saved.workers, saved.finished, store.bytes_on_disk(), {}, {}, {}};
  for (const SavedInput& input : saved.inputs) {
    report.inputs.push_back({input.name, {}});
    for (const SavedPartition& partition : input.partitions) {
      report.inputs.back().partitions.push_back(
          {partition.name, partition.records, partition.ended ? plus_infinity : partition.watermark});
    }
  }
  for (const SavedOperator& record : saved.operators) {
    std::uint64_t bytes = 0;
    for (std::size_t lane = 0; lane < saved.workers; ++lane) {
      for (const auto lifetime : {StatePart::Lifetime::lasting, StatePart::Lifetime::transient}) {
        for (const Segment& segment : chain_of(manifest, operator_chain(record.name, lane, lifetime)))
          bytes += segment.size;
      }
    }
    report.operators.push_back({record.name, record.settings, record.watermark, record.keys, bytes});
  }
  for (const SavedOutput& output : saved.outputs)
    report.outputs.push_back({output.name, output.rows_committed, output.pending_rows});
  return report;
}

}  // namespace weir::detail

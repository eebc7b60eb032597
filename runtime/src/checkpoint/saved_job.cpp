#include "checkpoint/saved_job.hpp"

#include <fmt/format.h>

#include "weir/error.hpp"
#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {

std::string encode_header(const SavedJob& job) {
  return to_bytes(std::pair{encode_shape(shape_of<SavedJob>()), to_bytes(job)});
}

SavedJob decode_header(std::string_view header) {
  const auto [shape_bytes, value] = from_bytes<std::pair<std::string, std::string>>(header);
  const Shape saved = decode_shape(shape_bytes);
  const Shape wanted = shape_of<SavedJob>();
  if (const auto reason = misfit(saved, wanted)) throw Error("it was written by a later version of weir: " + *reason);
  return from_bytes<SavedJob>(convert_values(value, saved, wanted));
}

std::string state_chain(const std::string& operator_name, std::size_t lane) {
  return fmt::format("state/{}/{}", operator_name, lane);
}

std::string transient_chain(const std::string& operator_name, std::size_t lane) {
  return fmt::format("transient/{}/{}", operator_name, lane);
}

std::string output_chain(const std::string& output_name) { return "output/" + output_name; }

std::vector<PartitionPosition> source_positions(const SavedInput& input) {
  std::vector<PartitionPosition> positions;
  positions.reserve(input.partitions.size());
  for (const SavedPartition& partition : input.partitions) {
    positions.push_back({partition.number, partition.name, partition.position, partition.ended});
  }
  return positions;
}

bool has_pending_rows(const SavedJob& job) {
  return std::ranges::any_of(job.outputs, [](const SavedOutput& output) { return output.pending_bytes > 0; });
}

}  // namespace weir::detail

#include "checkpoint/lane_loader.hpp"

#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {

void for_each_run(std::string_view segment, const std::function<void(std::size_t, std::string_view)>& visit) {
  ByteReader entries(segment);
  const std::uint64_t runs = entries.take_length();
  ByteReader contents = entries;
  for (std::uint64_t run = 0; run < runs; ++run) {
    entries.take_length();
    entries.take_length();
  }
  for (std::uint64_t run = 0; run < runs; ++run) {
    const std::size_t group = contents.take_length();
    if (group >= key_groups) ByteReader::malformed();
    visit(group, entries.take(contents.take_length()));
  }
  if (!entries.done()) ByteReader::malformed();
}

void LaneLoader::load_next(OperatorState& state, std::size_t lane, std::size_t lanes) {
  const Part part = std::move(parts.front());
  parts.pop_front();
  std::string segment;
  part.segment.read(segment);
  for_each_run(segment, [&](std::size_t group, std::string_view entries) {
    if (lane_of_group(group, lanes) != lane) return;
    if (!part.conversion) return state.load(entries, part.lifetime);
    state.load(convert_values(entries, part.conversion->first, part.conversion->second), part.lifetime);
  });
}

}  // namespace weir::detail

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

void LaneLoader::load_next(const OperatorFactory& factory, Operator& loaded, OperatorState& state, const Plan& plan,
                           std::size_t lane) {
  const Part part = std::move(parts.front());
  parts.pop_front();
  std::string segment;
  part.segment.read(segment);
  const std::unique_ptr<Parcel> parcel = part.inlet ? factory.make_parcel(*part.inlet) : nullptr;
  const auto load = [&](std::string_view entries) {
    parcel ? parcel->load(entries) : state.load(entries, part.lifetime);
  };
  for_each_run(segment, [&](std::size_t group, std::string_view entries) {
    if (plan.lane_of(group) != lane) return;
    part.conversion ? load(convert_values(entries, part.conversion->first, part.conversion->second)) : load(entries);
  });
  if (parcel) loaded.set_aside(*part.inlet, *parcel);
}

}  // namespace weir::detail

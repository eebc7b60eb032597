#include "weir/detail/state/operator_state.hpp"

#include <algorithm>

#include "weir/detail/assert.hpp"
#include "weir/detail/codec.hpp"

namespace weir::detail {

void StateWriter::hand_on() {
  end_run();
  if (piece_.runs == 0) return;
  const bool more_to_come = is_full();
  run_start_ = 0;
  take(std::exchange(piece_, {}));
  if (more_to_come) piece_.entries.reserve(piece_bytes_ + piece_bytes_ / 8);
}

StatePart::StatePart(OperatorState& state, Lifetime lifetime)
    : group_(state.group(lifetime)), number_(static_cast<std::uint8_t>(group_.parts.size())) {
  group_.parts.push_back(this);
}

void OperatorState::save_to(StateWriter& lasting, StateWriter& transient) {
  assert_that(lasting_.parts.empty(), "a table knows from its start whether to track changes");
  lasting_.writer = &lasting;
  transient_.writer = &transient;
}

std::size_t OperatorState::entries() const {
  std::size_t total = 0;
  for (const StatePart* part : lasting_.parts) total += part->entries();
  return total;
}

std::size_t OperatorState::changed_entries() const {
  std::size_t total = 0;
  for (const StatePart* part : lasting_.parts) total += part->changed_entries();
  return total;
}

std::vector<Time> OperatorState::kept_from() const {
  std::vector<Time> times(lasting_.parts.size());
  std::ranges::transform(lasting_.parts, times.begin(), &StatePart::kept_from);
  return times;
}

void OperatorState::begin_save(bool everything) {
  for (StatePart* part : lasting_.parts) part->begin_save(everything);
  for (StatePart* part : transient_.parts) part->begin_save(true);
  may_change_ = false;
}

bool OperatorState::save_some() {
  may_change_ = may_change_ || std::ranges::all_of(lasting_.parts, &StatePart::save_first);
  return may_change_ && std::ranges::all_of(lasting_.parts, &StatePart::save_some);
}

void OperatorState::load(std::string_view entries, StatePart::Lifetime lifetime) {
  const std::vector<StatePart*>& parts = group(lifetime).parts;
  for (ByteReader in(entries); !in.done();) {
    const std::size_t number = parts.size() > 1 ? detail::load<std::uint8_t>(in) : 0;
    if (number >= parts.size()) ByteReader::malformed();
    parts[number]->load_entry(in);
  }
}

}  // namespace weir::detail

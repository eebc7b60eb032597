#include "weir/detail/state/change_flags.hpp"

#include <cstring>
#include <numeric>

#include "weir/detail/assert.hpp"

namespace weir::detail {

void ChangeFlags::truncate(std::size_t count) {
  assert_that(!saving(), "a table keeps its entries' numbers while a checkpoint writes it");
  flags_.resize(count);
  flags_.shrink();
}

std::size_t ChangeFlags::count_changed() const {
  return std::transform_reduce(flags_.begin(), flags_.end(), std::size_t{0}, std::plus{},
                               [](Flag flags) -> std::size_t { return flags & changed; }) /
         changed;
}

void ChangeFlags::begin_save(bool everything) {
  assert_that(!saving(), "one checkpoint is written before the next begins");
  const std::uint8_t wanted = everything ? live : changed;
  for (Flag& flags : flags_) flags = (flags & wanted) != 0 ? Flag{live | saved | owed} : flags;
  next_owed_ = 0;
  owed_end_ = static_cast<std::uint32_t>(flags_.size());
}

bool ChangeFlags::skip_to_owed() {
  constexpr std::uint64_t in_any_byte = 0x0101'0101'0101'0101 * owed;
  for (std::uint64_t word = 0; next_owed_ + sizeof word <= owed_end_; next_owed_ += sizeof word) {
    std::memcpy(&word, &flags_[next_owed_], sizeof word);
    if ((word & in_any_byte) != 0) break;
  }
  while (saving() && (get(next_owed_) & owed) == 0) ++next_owed_;
  return saving();
}

}  // namespace weir::detail

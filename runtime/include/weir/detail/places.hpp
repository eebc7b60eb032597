// The places of records that are made from others. Pure functions.
#pragma once

#include <bit>

#include "weir/detail/stamp.hpp"
#include "weir/detail/state/key_hash.hpp"

namespace weir::detail {

/// Different for any two places, but for one chance in 2^64.
inline std::uint64_t identity_of(const Place& place) {
  const std::uint64_t origin = std::uint64_t{place.partition} << 32 | (place.branch & UINT32_MAX);
  const std::uint64_t identity = absorb(absorb(root_three_bits, origin), place.position);
  return place.branch <= UINT32_MAX ? identity : absorb(identity, place.branch >> 32);
}

/// For a row that is not made from one record. `identity` orders it among rows of the same time, so it must not depend
/// on timing.
inline Meta derived_meta(Time time, std::uint64_t identity, std::uint32_t branch = 0) {
  return {time, {minus_infinity, {derived_partition, branch, identity}}};
}

/// The place of the record number `index` among those that were made from one. They sort by `index`, and stand where
/// their parent stood.
///
/// A branch is the path of such indexes, from its top bit down, ended by a 1. An index is written as Elias's gamma code
/// with the bits of its length inverted, so that paths sort as numbers and small indexes are short. A path that does
/// not fit, after a billion records or 32 operators, goes on from a hash of itself: its order is then arbitrary, but
/// still the same on every run.
inline Place child_place(Place parent, std::uint64_t index) {
  constexpr std::uint64_t root = std::uint64_t{1} << 63;
  constexpr std::uint64_t most_in_path = std::uint64_t{1} << 30;
  if (index >= most_in_path) parent = {derived_partition, 0, absorb(identity_of(parent), index / most_in_path)};
  const std::uint64_t number = index % most_in_path + 1;
  const int digits = static_cast<int>(std::bit_width(number)) - 1;
  const int length = 2 * digits + 1;
  const std::uint64_t code = ((std::uint64_t{1} << digits) - 1) << (digits + 1) | (number ^ std::uint64_t{1} << digits);

  // A branch below 2^32 is a plain number, as a join's rows and the first checkpoint format have.
  std::uint64_t path = parent.branch == 0 ? root : parent.branch;
  if (path <= UINT32_MAX || std::countr_zero(path) < length) {
    parent = {derived_partition, 0, identity_of(parent)};
    path = root;
  }
  parent.branch = (path & (path - 1)) | (code << 1 | 1) << (std::countr_zero(path) - length);
  return parent;
}

}  // namespace weir::detail

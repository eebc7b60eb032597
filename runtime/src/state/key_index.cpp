#include "weir/detail/state/key_index.hpp"

#include "weir/error.hpp"

namespace weir::detail {

void KeyIndex::reset(std::size_t room) {
  // At 8 a bucket, one in 16 overflows. While it fits the cache, those mispredicted branches are the main cost.
  const auto room_of = [](std::size_t buckets) { return buckets * (buckets <= 4096 ? 6 : 8); };
  std::size_t bucket_count = 1;
  while (room_of(bucket_count) < room) bucket_count *= 2;
  if (bucket_count > std::size_t{1} << 28) throw Error("more than 2^31 keys on one worker");
  bucket_count == buckets_.size() ? buckets_.clear() : buckets_.release();
  buckets_.resize(bucket_count);
  mask_ = static_cast<std::uint32_t>(bucket_count - 1);
  size_ = 0;
  limit_ = static_cast<std::uint32_t>(room_of(bucket_count));
}

}  // namespace weir::detail

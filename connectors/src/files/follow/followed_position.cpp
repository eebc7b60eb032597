#include "files/follow/followed_position.hpp"

#include <algorithm>

#include "weir/detail/codec.hpp"
#include "weir/record.hpp"

namespace weir::detail::decoding {

// These lists are the stored form, so a change to one needs a new version.
WEIR_RECORD(FileId, inode, born_ns)
WEIR_RECORD(Signature, hashes)
WEIR_RECORD(GenerationMark, id, signature)
WEIR_RECORD(TextPlace, offset, lines, head_fingerprint, tail_fingerprint, single_lines_until, in_long_line)
WEIR_RECORD(SavedGeneration, mark, place, drained, gone, header, problem)
WEIR_RECORD(KnownGeneration, mark, was_read)
WEIR_RECORD(RotationHabits, shape, header)
WEIR_RECORD(FollowedPosition, started_ns, habits, unwritten, current, retiring, known)

bool Signature::agrees_with(const Signature& other) const {
  const auto common = std::min(std::ssize(hashes), std::ssize(other.hashes));
  return common > 0 && std::equal(hashes.begin(), hashes.begin() + common, other.hashes.begin());
}

std::string FollowedPosition::encode() const { return std::string(followed_position_version) + to_bytes(*this); }

std::optional<FollowedPosition> FollowedPosition::decode(std::string_view bytes) {
  if (!bytes.starts_with(followed_position_version)) return std::nullopt;
  return from_bytes<FollowedPosition>(bytes.substr(followed_position_version.size()));
}

}  // namespace weir::detail::decoding

#include "files/follow/followed_position.hpp"

#include <algorithm>
#include <type_traits>

#include "weir/detail/bytes.hpp"

namespace weir::detail::decoding {
namespace {

/// Visits the members of a stored value, in their stored order.
template <class Value, class Visit>
void for_each_member(Value& value, const Visit& visit) {
  using Plain = std::remove_const_t<Value>;
  const auto all = [&](auto&... members) { (visit(members), ...); };
  if constexpr (std::is_same_v<Plain, FileId>) {
    all(value.inode, value.born_ns);
  } else if constexpr (std::is_same_v<Plain, GenerationMark>) {
    all(value.id, value.signature.hashes);
  } else if constexpr (std::is_same_v<Plain, TextPlace>) {
    all(value.offset, value.lines, value.head_fingerprint, value.tail_fingerprint, value.single_lines_until,
        value.in_long_line);
  } else if constexpr (std::is_same_v<Plain, SavedGeneration>) {
    all(value.mark, value.place, value.drained, value.gone, value.header, value.problem);
  } else if constexpr (std::is_same_v<Plain, KnownGeneration>) {
    all(value.mark, value.was_read);
  } else {
    all(value.started_ns, value.habits.shape, value.habits.header, value.unwritten, value.current, value.retiring,
        value.known);
  }
}

template <class Value>
void write_stored(const Value& value, ByteWriter& out) {
  if constexpr (std::is_integral_v<Value>) {
    out.append_length(static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    out.append_length(value.size());
    out.append(value);
  } else if constexpr (requires { value.has_value(); }) {
    out.append_length(value ? 1 : 0);
    if (value) write_stored(*value, out);
  } else if constexpr (requires { value.size(); }) {
    out.append_length(value.size());
    for (const auto& item : value) write_stored(item, out);
  } else {
    for_each_member(value, [&](const auto& member) { write_stored(member, out); });
  }
}

template <class Value>
void read_stored(Value& value, ByteReader& in) {
  if constexpr (std::is_integral_v<Value>) {
    value = static_cast<Value>(in.take_length());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = in.take(in.take_length());
  } else if constexpr (requires { value.has_value(); }) {
    if (in.take_length() != 0) read_stored(value.emplace(), in);
  } else if constexpr (requires { value.size(); }) {
    for (std::uint64_t count = in.take_length(); count > 0; --count) read_stored(value.emplace_back(), in);
  } else {
    for_each_member(value, [&](auto& member) { read_stored(member, in); });
  }
}

}  // namespace

bool Signature::agrees_with(const Signature& other) const {
  const auto common = std::min(std::ssize(hashes), std::ssize(other.hashes));
  return common > 0 && std::equal(hashes.begin(), hashes.begin() + common, other.hashes.begin());
}

std::string FollowedPosition::encode() const {
  ByteWriter out;
  out.append(followed_position_version);
  write_stored(*this, out);
  return std::string(out.view());
}

std::optional<FollowedPosition> FollowedPosition::decode(std::string_view bytes) {
  if (!bytes.starts_with(followed_position_version)) return std::nullopt;
  ByteReader in(bytes.substr(followed_position_version.size()));
  FollowedPosition position;
  read_stored(position, in);
  return position;
}

}  // namespace weir::detail::decoding

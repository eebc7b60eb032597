#include "files/input/file_position.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "weir/detail/bytes.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

/// Version 1. It is a letter so that it differs from the first byte of other sources' positions.
constexpr std::string_view file_position_version = "F";

}  // namespace

std::uint64_t fingerprint(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void extend_tail(std::string& tail, std::string_view bytes) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), fingerprint_bytes));
  tail.erase(0, tail.size() - std::min(tail.size(), fingerprint_bytes - bytes.size()));
  tail += bytes;
}

std::string FilePosition::encode() const {
  ByteWriter out;
  out.append(file_position_version);
  for (const std::uint64_t number : {place.offset, place.lines, place.head_fingerprint, place.tail_fingerprint,
                                     place.single_lines_until, std::uint64_t{place.in_long_line}, file_bytes, inode,
                                     static_cast<std::uint64_t>(written_ns), std::uint64_t{finished.size()}}) {
    out.append_length(number);
  }
  for (const std::uint64_t mark : finished) out.append_length(mark);
  return std::string(out.view());
}

FilePosition FilePosition::decode(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with(followed_position_version)) {
    throw Error(fmt::format("cannot resume {} without following it: it has been rotated, or is no regular file", name));
  }
  if (!bytes.starts_with(file_position_version)) {
    throw Error(
        fmt::format("cannot resume {}: the checkpoint was made by a newer weir, or its input was not a file", name));
  }
  ByteReader in(bytes.substr(file_position_version.size()));
  FilePosition position;
  TextPlace& saved = position.place;
  for (std::uint64_t* number :
       {&saved.offset, &saved.lines, &saved.head_fingerprint, &saved.tail_fingerprint, &saved.single_lines_until}) {
    *number = in.take_length();
  }
  saved.in_long_line = in.take_length() != 0;
  position.file_bytes = in.take_length();
  position.inode = in.take_length();
  position.written_ns = static_cast<std::int64_t>(in.take_length());
  for (std::uint64_t count = in.take_length(); count > 0; --count) position.finished.push_back(in.take_length());
  return position;
}

}  // namespace weir::detail::decoding

#include "storage/manifest_file.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <charconv>

#include "weir/detail/codec.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

constexpr std::string_view manifest_magic = "weirckpt";
/// Version 1 differs only in what the header and the state's shapes describe, so it needs no reader of its own.
constexpr std::uint32_t manifest_version = 2;
constexpr std::string_view data_file_prefix = "data-";

void write_segment_list(ByteWriter& out, const std::vector<Segment>& segments) {
  out.append_length(segments.size());
  for (const Segment& segment : segments) {
    out.append_length(segment.file);
    out.append_length(segment.offset);
    out.append_length(segment.size);
    save(out, segment.checksum);
  }
}

std::vector<Segment> read_segment_list(ByteReader& in, std::uint64_t next_file) {
  std::vector<Segment> segments;
  for (std::uint64_t left = in.take_length(); left > 0; --left) {
    const Segment segment{in.take_length(), in.take_length(), in.take_length(), load<std::uint64_t>(in)};
    if (segment.file >= next_file || (segment.file == 0) != (segment.size == 0) ||
        segment.offset > UINT64_MAX - segment.size) {
      ByteReader::malformed();
    }
    segments.push_back(segment);
  }
  return segments;
}

ManifestFile read_manifest_body(ByteReader& in) {
  ManifestFile manifest;
  manifest.next_file = in.take_length();
  if (manifest.next_file == 0 || manifest.next_file > UINT64_MAX / 2) ByteReader::malformed();
  if (load<bool>(in)) {
    Manifest& checkpoint = manifest.checkpoint.emplace();
    load(in, checkpoint.header);
    for (std::uint64_t left = in.take_length(); left > 0; --left) {
      auto name = load<std::string>(in);
      checkpoint.chains[std::move(name)] = read_segment_list(in, manifest.next_file);
    }
    manifest.unused = read_segment_list(in, manifest.next_file);
  }
  if (!in.done()) ByteReader::malformed();
  return manifest;
}

}  // namespace

std::string data_file_name(std::uint64_t number) { return fmt::format("{}{:010}.weir", data_file_prefix, number); }

std::optional<std::uint64_t> data_file_number(std::string_view name) {
  if (!name.starts_with(data_file_prefix)) return std::nullopt;
  std::uint64_t number = 0;
  std::from_chars(name.data() + data_file_prefix.size(), name.data() + name.size(), number);
  if (number == 0 || name != data_file_name(number)) return std::nullopt;
  return number;
}

std::string encode_manifest_file(const ManifestFile& manifest) {
  ByteWriter out;
  out.append(manifest_magic);
  save(out, manifest_version);
  out.append_length(manifest.next_file);
  save(out, manifest.checkpoint.has_value());
  if (manifest.checkpoint) {
    save(out, manifest.checkpoint->header);
    out.append_length(manifest.checkpoint->chains.size());
    for (const auto& [name, segments] : manifest.checkpoint->chains) {
      save(out, name);
      write_segment_list(out, segments);
    }
    write_segment_list(out, manifest.unused);
  }
  save<std::uint64_t>(out, XXH3_64bits(out.view().data(), out.size()));
  return std::string(out.view());
}

ManifestFile decode_manifest_file(std::string_view bytes, const std::string& path) {
  constexpr std::size_t checksum_size = sizeof(std::uint64_t);
  if (bytes.size() < manifest_magic.size() + sizeof manifest_version + checksum_size ||
      !bytes.starts_with(manifest_magic)) {
    throw_damaged_checkpoint(path, "it does not begin as a manifest does");
  }
  // Every version ends in this checksum, so a flipped version byte is not mistaken for a later release.
  const std::string_view covered = bytes.substr(0, bytes.size() - checksum_size);
  if (XXH3_64bits(covered.data(), covered.size()) != from_bytes<std::uint64_t>(bytes.substr(covered.size()))) {
    throw_damaged_checkpoint(path, "it does not match its checksum");
  }
  ByteReader in(covered.substr(manifest_magic.size()));
  if (const auto version = load<std::uint32_t>(in); version == 0 || version > manifest_version) {
    throw Error(fmt::format("{} has checkpoint format version {}, and this release of weir reads up to version {}",
                            path, version, manifest_version));
  }
  try {
    return read_manifest_body(in);
  } catch (const Error&) {
    throw_damaged_checkpoint(path, "its contents are malformed");
  }
}

void throw_damaged_checkpoint(const std::string& path, std::string_view how) {
  throw Error(fmt::format("the checkpoint file {} is damaged: {}", path, how));
}

}  // namespace weir::detail

// An Avro container is a header with the schema and a marker, and then blocks of records, each ended by that marker.
#define ZLIB_CONST
#include <absl/strings/escaping.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <map>
#include <optional>

#include "files/input/converting_stream.hpp"
#include "formats/binary/avro_lines.hpp"
#include "formats/binary/avro_reader.hpp"
#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::size_t avro_marker_bytes = 16;
constexpr std::size_t most_avro_block_bytes = std::size_t{256} << 20;

void check_block_size(std::size_t bytes) {
  if (bytes > most_avro_block_bytes)
    throw Malformed(fmt::format("a block is over the limit of {} MiB", most_avro_block_bytes >> 20));
}

/// `step` fills the room that it is given as far as it can, and returns how far and whether it has ended.
template <class Step>
std::string expand_in_steps(std::size_t first_guess, const Step& step) {
  std::string block(first_guess, '\0');
  for (std::size_t size = 0;; block.resize(2 * size)) {
    const auto [made, has_ended] = step(std::span(block).subspan(size));
    check_block_size(size += made);
    if (has_ended) return block.erase(size);
    if (size < block.size()) throw Malformed("a block's compressed data ends too soon");
  }
}

std::string inflate_block(std::string_view packed) {
  z_stream state{};
  if (inflateInit2(&state, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&state, inflateEnd);
  state.next_in = reinterpret_cast<const Bytef*>(packed.data());
  state.avail_in = static_cast<uInt>(packed.size());
  return expand_in_steps(4 * packed.size() + 64, [&](std::span<char> room) {
    state.next_out = reinterpret_cast<Bytef*>(room.data());
    state.avail_out = static_cast<uInt>(room.size());
    const int result = inflate(&state, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      throw Malformed("a block's deflate data is wrong");
    return std::pair(room.size() - state.avail_out, result == Z_STREAM_END);
  });
}

std::string unzstd_block(std::string_view packed) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer from{.src = packed.data(), .size = packed.size(), .pos = 0};
  return expand_in_steps(4 * packed.size() + 64, [&](std::span<char> room) {
    ZSTD_outBuffer to{.dst = room.data(), .size = room.size(), .pos = 0};
    const std::size_t result = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(result) != 0)
      throw Malformed(fmt::format("a block's zstandard data is wrong: {}", ZSTD_getErrorName(result)));
    return std::pair(to.pos, result == 0);
  });
}

/// The data is followed by its CRC-32, big-endian.
std::string unsnappy_block(std::string_view packed) {
  const std::string_view data = packed.substr(0, packed.size() - std::min<std::size_t>(packed.size(), 4));
  std::size_t size = 0;
  std::string block;
  const bool is_whole = snappy::GetUncompressedLength(data.data(), data.size(), &size) &&
                        snappy::IsValidCompressedBuffer(data.data(), data.size());
  if (is_whole) check_block_size(size);
  if (!is_whole || !snappy::Uncompress(data.data(), data.size(), &block) ||
      __builtin_bswap32(AvroReader(packed.substr(data.size())).take_fixed<std::uint32_t>()) !=
          crc32_z(0, reinterpret_cast<const Bytef*>(block.data()), block.size())) {
    throw Malformed("a block's snappy data is wrong");
  }
  return block;
}

class AvroStream final : public ConvertingStream {
 public:
  AvroStream(std::string name, Lookahead input) : ConvertingStream(std::move(name), "Avro", std::move(input)) {}

 private:
  std::size_t convert(std::string_view& input, std::span<char> into) override {
    if (given_ == lines_.size()) {
      lines_.clear();
      given_ = 0;
      try {
        // Files that were joined with `cat` are not one container, and their second header is found damaged.
        schema_ ? read_block(input) : read_header(input);
      } catch (const Malformed& error) {
        fail(fmt::format("cannot be read: {}", error.what()));
      }
    }
    const std::size_t count = lines_.copy(into.data(), into.size(), given_);
    given_ += count;
    return count;
  }

  [[nodiscard]] bool at_boundary() const override { return schema_.has_value(); }

  void add_line(std::string_view bytes) { lines_.append(absl::Base64Escape({bytes.data(), bytes.size()})) += '\n'; }

  void read_header(std::string_view& input) {
    std::map<std::string_view, std::string_view> metadata{{"avro.codec", "null"}};
    AvroReader in(input);
    try {
      in.take(avro_container_magic.size());
      in.for_each_item([&] {
        const std::string_view name = in.take_bytes();
        metadata[name] = in.take_bytes();
      });
      marker_ = in.take(avro_marker_bytes);
    } catch (const CutShort&) {
      return check_block_size(input.size());
    }
    const std::string_view codec = metadata["avro.codec"];
    expand_ = codec == "deflate"     ? inflate_block
              : codec == "zstandard" ? unzstd_block
              : codec == "snappy"    ? unsnappy_block
                                     : nullptr;
    if (expand_ == nullptr && codec != "null")
      throw Malformed(fmt::format("its codec is {}, and weir reads null, deflate, snappy and zstandard",
                                  quoted_excerpt(as_utf8(codec))));
    schema_.emplace(SchemaText{"AVRO", std::string(metadata["avro.schema"])});
    lines_ = avro_lines_mark;
    add_line(metadata["avro.schema"]);
    input = in.rest();
  }

  void read_block(std::string_view& input) {
    AvroReader in(input);
    std::int64_t count = 0;
    std::string_view block;
    try {
      count = in.take_long();
      block = in.take_bytes();
      if (in.take(avro_marker_bytes) != marker_) throw Malformed("a block does not end in the file's marker");
    } catch (const CutShort&) {
      return check_block_size(input.size());
    }
    const std::string expanded = expand_ != nullptr ? expand_(block) : std::string();
    AvroReader records(expand_ != nullptr ? expanded : block);
    for (; count > 0; --count) {
      const std::string_view rest = records.rest();
      records.skip(*schema_, schema_->root());
      if (records.rest().size() == rest.size()) throw Malformed("its records hold nothing");
      add_line(rest.substr(0, rest.size() - records.rest().size()));
    }
    if (count < 0 || !records.rest().empty())
      throw Malformed("a block does not hold the number of records that it says");
    input = in.rest();
  }

  std::optional<AvroSchema> schema_;
  std::string marker_;
  std::string (*expand_)(std::string_view) = nullptr;
  /// Of the last block, and how many of their bytes have been passed on.
  std::string lines_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> make_avro_stream(std::string name, Lookahead input) {
  return std::make_unique<AvroStream>(std::move(name), std::move(input));
}

}  // namespace weir::detail::decoding

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "files/input/converting_stream.hpp"
#include "formats/text.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

class GzipStream final : public ConvertingStream {
 public:
  GzipStream(std::string name, Lookahead input) : ConvertingStream(std::move(name), "gzip", std::move(input)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&state_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state_); }

 private:
  std::size_t convert(std::string_view& input, std::span<char> into) override {
    if (member_ended_) {
      // Another member may follow, or the zeros that tape formats pad with.
      while (input.starts_with('\0')) input.remove_prefix(1);
      if (input.empty()) return 0;
      inflateReset(&state_);
    }
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(into.data());
    state_.avail_out = static_cast<uInt>(into.size());
    const int result = inflate(&state_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      fail(fmt::format("is damaged: {}", state_.msg != nullptr ? state_.msg : zError(result)));
    }
    member_ended_ = result == Z_STREAM_END;
    input.remove_prefix(input.size() - state_.avail_in);
    return into.size() - state_.avail_out;
  }

  [[nodiscard]] bool at_boundary() const override { return member_ended_; }

  z_stream state_{};
  bool member_ended_ = false;
};

class ZstdStream final : public ConvertingStream {
 public:
  ZstdStream(std::string name, Lookahead input) : ConvertingStream(std::move(name), "zstd", std::move(input)) {
    if (!context_) throw std::bad_alloc();
  }

 private:
  std::size_t convert(std::string_view& input, std::span<char> into) override {
    if (frame_ended_ && input.empty()) return 0;
    ZSTD_inBuffer from{.src = input.data(), .size = input.size(), .pos = 0};
    ZSTD_outBuffer to{.dst = into.data(), .size = into.size(), .pos = 0};
    // The library gives up after some calls that make no progress, as they would while a pipe is quiet.
    if (input.empty() && starved_) return 0;
    const std::size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(result) != 0) fail(fmt::format("cannot be read: {}", ZSTD_getErrorName(result)));
    frame_ended_ = result == 0;
    starved_ = to.pos < to.size;
    input.remove_prefix(from.pos);
    return to.pos;
  }

  [[nodiscard]] bool at_boundary() const override { return frame_ended_; }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  bool frame_ended_ = false;
  bool starved_ = false;
};

class Utf16Stream final : public ConvertingStream {
 public:
  Utf16Stream(std::string name, Lookahead input, bool big_endian)
      : ConvertingStream(std::move(name), "UTF-16", std::move(input)), high_byte_(big_endian ? 0 : 1) {}

 private:
  [[nodiscard]] char32_t unit_at(std::string_view input, std::size_t offset) const {
    return char32_t{static_cast<unsigned char>(input[offset + high_byte_])} << 8 |
           static_cast<unsigned char>(input[offset + 1 - high_byte_]);
  }

  std::size_t convert(std::string_view& input, std::span<char> into) override {
    while (input.size() >= 2 && converted_.size() < into.size()) {
      char32_t code = unit_at(input, 0);
      if (code >= 0xD800 && code < 0xDC00) {
        if (input.size() < 4) break;
        if (const char32_t low = unit_at(input, 2); low >= 0xDC00 && low < 0xE000) {
          code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
          input.remove_prefix(2);
        }
      }
      input.remove_prefix(2);
      append_code_point(code >= 0xD800 && code < 0xE000 ? U'\uFFFD' : code, converted_);
    }
    const std::size_t copied = converted_.copy(into.data(), into.size());
    converted_.erase(0, copied);
    return copied;
  }

  [[nodiscard]] bool at_boundary() const override { return true; }

  std::size_t high_byte_;
  /// Between calls, the end of a character that did not fit.
  std::string converted_;
};

}  // namespace

std::unique_ptr<ByteStream> make_gzip_stream(std::string name, Lookahead input) {
  return std::make_unique<GzipStream>(std::move(name), std::move(input));
}

std::unique_ptr<ByteStream> make_zstd_stream(std::string name, Lookahead input) {
  return std::make_unique<ZstdStream>(std::move(name), std::move(input));
}

std::unique_ptr<ByteStream> make_utf16_stream(std::string name, Lookahead input, bool big_endian) {
  return std::make_unique<Utf16Stream>(std::move(name), std::move(input), big_endian);
}

}  // namespace weir::detail::decoding

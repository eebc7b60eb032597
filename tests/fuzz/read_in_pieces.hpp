// Reads a text as a pipe would deliver it.
#pragma once

#include <simdjson.h>

#include <memory>
#include <optional>
#include <string_view>

#include "files/input/record_reader.hpp"
#include "fuzz/fuzzing.hpp"
#include "support/sale_records.hpp"
#include "weir/error.hpp"

namespace weir::test {

/// Runs dry after each piece.
class PieceStream final : public detail::decoding::ByteStream {
 public:
  PieceStream(std::string_view text, std::size_t piece_bytes) : rest_(text), piece_bytes_(piece_bytes) {}

  detail::decoding::Fetched read(std::span<char> into) override {
    if (rest_.empty()) return {.poll = Poll::ended};
    if (std::exchange(dry_, !dry_)) return {.poll = Poll::caught_up};
    const std::size_t count = rest_.copy(into.data(), std::min(into.size(), piece_bytes_));
    rest_.remove_prefix(count);
    return {.bytes = count};
  }

 private:
  std::string_view rest_;
  std::size_t piece_bytes_;
  bool dry_ = false;
};

struct Pieces {
  std::size_t bytes = 1 << 20;
  std::size_t records = 4096;
  /// Decode each chunk with decoders that have seen nothing.
  bool forget = false;
};

/// Nothing if the input as a whole is refused.
inline std::optional<Reading> read_in_pieces(std::string_view text, std::string_view format, Pieces pieces) {
  using namespace detail::decoding;
  detail::PortOptions options("events");
  FileInput input;
  input.port.schema = priced_sale_schema("t", "a.b", "p");
  input.fields = make_field_readers(input.port.schema, time_reader_option(options));
  input.accounted_for = std::vector<std::atomic<bool>>(input.fields.size());
  static const detail::FormatRegistry formats(detail::FormatUse::file_input);
  RecordReader reader(input, "in", formats.named(format), std::make_unique<PieceStream>(text, pieces.bytes), false);
  std::optional<FileChunk> chunk;
  PricedSales records;
  Reading reading;
  try {
    for (Poll poll = Poll::waiting; poll != Poll::ended;) {
      if (!chunk || pieces.forget) chunk.emplace(input);
      poll = reader.take(FileChunk::records_of(*chunk), pieces.records).poll;
      if (poll == Poll::records) reading.add(*chunk, records);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const std::string& city : reading.cities) require(simdjson::validate_utf8(city), "text is UTF-8");
  simdjson::dom::parser parser;
  for (const std::string& original : reading.originals) {
    // The DOM parser also refuses numbers that are too large for it.
    const auto error = parser.parse(original).error();
    require(error == simdjson::SUCCESS || error == simdjson::NUMBER_ERROR, "a good record is JSON");
  }
  return reading;
}

}  // namespace weir::test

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
  std::size_t records = 32;
  /// Decode each chunk with decoders that have seen nothing.
  bool forget = false;
};

/// An input's options, read once. It is used for text after text.
class FuzzedInput {
 public:
  explicit FuzzedInput(std::map<std::string, std::string> values,
                       detail::Schema schema = priced_sale_schema("t", "a.b", "p")) {
    detail::PortOptions options("events", std::move(values));
    format_ = detail::FormatRegistry(detail::FormatUse::file_input, options).chosen();
    input_.port.schema = std::move(schema);
    input_.fields = detail::decoding::make_field_readers(input_.port.schema, read_value_rules(options));
    input_.accounted_for = std::vector<std::atomic<bool>>(input_.fields.size());
  }

  /// Nothing if the input as a whole is refused.
  std::optional<Reading> read(std::string_view text, Pieces pieces);

 private:
  detail::Format format_;
  detail::decoding::FileInput input_;
  /// It keeps its decoder from one text to the next, as it does from file to file.
  std::optional<detail::decoding::FileChunk> chunk_;
  PricedSales records_;
  simdjson::dom::parser parser_;
};

inline std::optional<Reading> FuzzedInput::read(std::string_view text, Pieces pieces) {
  using namespace detail::decoding;
  RecordReader reader(input_, "in", format_, std::make_unique<PieceStream>(text, pieces.bytes), false);
  Reading reading;
  try {
    for (Poll poll = Poll::waiting; poll != Poll::ended;) {
      if (!chunk_) chunk_.emplace(input_);
      poll = reader.take(FileChunk::records_of(*chunk_), pieces.records).poll;
      if (poll == Poll::records) reading.add(*chunk_, records_);
      if (poll == Poll::records && pieces.forget) chunk_.reset();
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const std::string& city : reading.cities) require(simdjson::validate_utf8(city), "text is UTF-8");
  for (const std::string& original : reading.originals) {
    // The DOM parser also refuses numbers that are too large for it.
    const auto error = parser_.parse(original).error();
    require(error == simdjson::SUCCESS || error == simdjson::NUMBER_ERROR, "a good record is JSON");
  }
  return reading;
}

}  // namespace weir::test

// Any split of any bytes into reads and chunks gives the same records and the same faults as none.
#include "fuzz/read_in_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  if (size < 2) return 0;
  static std::array inputs{FuzzedInput({{"format", "csv"}}),
                           FuzzedInput({{"format", "csv"}, {"quotes", "backslash"}, {"trim", "true"}}),
                           FuzzedInput({{"format", "tsv"}, {"quotes", "none"}}, priced_sale_schema("t", "a.b+t", "p")),
                           FuzzedInput({{"format", "csv"}, {"columns", "t,a.b,p"}})};
  constexpr std::array<std::string_view, 4> headers{"", "t,a.b,p\n", "p; a.b;x;t\r\n", "t\ta.b\tp\r1"};
  const std::string_view header = headers[data[1] / 4 % headers.size()];
  FuzzedInput& input = inputs[data[1] / 16 % inputs.size()];
  std::string text = std::string(header).append(fuzzed_text(data + 2, size - 2));
  // The search for a header starts again with each piece, so a text that may have none gets few.
  std::size_t piece_bytes = std::max<std::size_t>(data[0] + 1U, header.empty() ? size / 2 : 8);
  std::size_t piece_records = data[1] % 4 + 1U;
  // No fuzzer would guess enough whole records in a row to prove a quote stray.
  if (data[1] >= 0xC0 && header == headers[1] && text.find('"') != std::string::npos) {
    for (std::size_t line = 0; line <= weir::detail::decoding::RecordCutter::lines_that_prove_a_stray; ++line)
      text += "\n1773489600,,";
    piece_bytes += 256;
    piece_records *= 32;
  }
  const auto whole = input.read(text, {});
  const auto split = input.read(text, {.bytes = piece_bytes, .records = piece_records});
  require(header.empty() || (whole && split), "after a good header there are only bad records");
  require(!whole || !split || whole == split, "a split changes nothing");
  return 0;
}

// Any split of any bytes into reads and chunks gives the same records and the same faults as none.
#include "fuzz/read_in_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  if (size < 2) return 0;
  const Pieces pieces{.bytes = data[0] + 1U, .records = data[1] % 4 + 1U};
  const std::string_view body = fuzzed_text(data + 2, size - 2);
  constexpr std::array<std::string_view, 4> headers{"", "t,a.b,p\n", "p; a.b;x;t\r\n", "t\ta.b\tp\r1"};
  const std::string_view header = headers[data[1] / 4 % headers.size()];
  const std::string text = std::string(header).append(body);
  const auto whole = read_in_pieces(text, "csv", {});
  const auto split = read_in_pieces(text, "csv", pieces);
  require(header.empty() || (whole && split), "after a good header there are only bad records");
  require(!whole || !split || whole == split, "a split changes nothing");
  return 0;
}

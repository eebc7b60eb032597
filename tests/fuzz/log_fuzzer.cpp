// Any bytes are lines of a log, good or bad, and the same ones however they are split.
#include "fuzz/read_in_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  if (size < 2) return 0;
  static std::array inputs{FuzzedInput({{"format", "access"}}, priced_sale_schema("time", "path+agent", "bytes")),
                           FuzzedInput({{"format", "lines"}, {"pattern", R"(^(?P<t>\S+) (?P<a>.*?)(?: (?P<p>\S+))?$)"}},
                                       priced_sale_schema("t", "a", "p"))};
  constexpr std::array<std::string_view, 2> starts{"one line\n",
                                                   "one line\n192.0.2.7 - - [14/May/2024:11:30:05 +0200] \""};
  FuzzedInput& input = inputs[data[1] % inputs.size()];
  const std::string text = std::string(starts[data[1] / 2 % starts.size()]).append(fuzzed_text(data + 2, size - 2));
  const auto whole = input.read(text, {});
  require(whole && whole == input.read(text, {.bytes = data[0] + 8U, .records = 2}), "a split changes nothing");
  return 0;
}

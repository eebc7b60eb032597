// Lines that match a known layout read just as they do through simdjson, however the input is split.
#include "fuzz/read_in_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  if (size < 1) return 0;
  const std::string text = R"({"t":1773489600,"a":{"b":"x"},"p":1.5,"z":[true]})"
                           "\n" +
                           std::string(fuzzed_text(data + 1, size - 1));
  const auto with_layouts = read_in_pieces(text, "jsonl", {});
  const auto without = read_in_pieces(text, "jsonl", {.bytes = data[0] + 64U, .records = 1, .forget = true});
  require(with_layouts && with_layouts == without, "layouts and splits change nothing");
  return 0;
}

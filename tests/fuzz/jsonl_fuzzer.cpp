// Objects that match a known layout read just as they do through simdjson, however they stand in the file and however
// that is split.
#include "fuzz/read_in_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  if (size < 2) return 0;
  static FuzzedInput remembering({{"format", "jsonl"}});
  static FuzzedInput forgetting({{"format", "jsonl"}});
  const std::string object = R"({"t":1773489600,"a":{"b":"x"},"p":1.5,"z":[true]})";
  const std::array<std::string, 4> starts{object + "\n", "[" + object + ",", object + object, ""};
  const std::string_view start = starts[data[1] % starts.size()];
  const std::string text = std::string(start).append(fuzzed_text(data + 2, size - 2));
  const auto with_layouts = remembering.read(text, {});
  const auto without = forgetting.read(text, {.bytes = data[0] + 16U, .records = 1, .forget = true});
  require(start.empty() || with_layouts, "after a good object there are only bad records");
  require(!with_layouts || !without || with_layouts == without, "layouts and splits change nothing");
  return 0;
}

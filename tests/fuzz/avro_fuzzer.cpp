// Any message, schema or container file is read or refused, within bounds.
#include "fuzz/decode_message.hpp"
#include "fuzz/read_in_pieces.hpp"

namespace {

const std::string example_schema =
    R"({"type":"record","name":"a.R","fields":[{"name":"t","aliases":["u"],"type":["null","R","float",)"
    R"({"type":"long","logicalType":"timestamp-nanos"},{"type":"bytes","logicalType":"big-decimal"},)"
    R"({"type":"fixed","name":"F","size":12,"logicalType":"duration"},{"type":"bytes","logicalType":"decimal","scale":2},)"
    R"({"type":"map","values":{"type":"array","items":{"type":"enum","name":"E","symbols":["x"]}}}]}]})";

void read_container(std::uint8_t choice, std::string_view blocks) {
  using namespace weir::test;
  static FuzzedInput input({{"format", "avro"}});
  constexpr std::array<std::string_view, 4> codecs{"\x08null",
                                                   "\x0e"
                                                   "deflate",
                                                   "\x0csnappy", "\x12zstandard"};
  const std::string marker(16, 'm');
  const std::string schema = R"({"type":"record","name":"R","fields":[{"name":"t","type":"long"}]})";
  std::string file =
      "Obj\x01\x04\x16"
      "avro.schema\x84\x01" +
      schema +
      "\x14"
      "avro.codec" +
      std::string(codecs[choice % 4]) + '\0' + marker;
  // Half of the time, the input is the data of one block of two records.
  if (choice % 8 < 4 && blocks.size() < 64) (file += '\x04') += static_cast<char>(2 * blocks.size());
  file.append(blocks) += marker;
  const auto whole = input.read(file, {});
  require(whole == input.read(file, {.bytes = choice / 2U + 1, .records = 1}), "a split changes nothing");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  static FuzzedMessages messages("avro");
  if (size < 2) return 0;
  const std::string_view rest = fuzzed_text(data + 1, size - 1);
  if (data[0] % 3 == 0) messages.read_changed_sample(rest);
  if (data[0] % 3 == 1) messages.read_under_changed_schema(example_schema, rest);
  if (data[0] % 3 == 2) read_container(data[0], rest);
  return 0;
}

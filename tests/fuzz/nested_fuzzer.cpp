// Any JSON is a nested record or a bad one, and what is read is written as it reads back.
#include "fuzz/decode_message.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static weir::test::FuzzedMessages messages("jsonl");
  messages.read_changed_sample(weir::test::fuzzed_text(data, size));
  return 0;
}

// Any message or schema is read or refused, within bounds.
#include "fuzz/decode_message.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::test;
  static FuzzedMessages messages("protobuf");
  static const std::string example_schema =
      R"(syntax = "proto3"; import "google/protobuf/struct.proto"; import "google/type/money.proto";)"
      R"(import "google/type/timeofday.proto"; import "confluent/type/decimal.proto"; message M { enum E { X = 0; })"
      R"(oneof o { M m = 1; E e = 2; } repeated sint32 s = 3; map<bool, M> k = 4; google.protobuf.Value v = 5;)"
      R"(google.type.Money y = 6; google.type.TimeOfDay c = 7; confluent.type.Decimal d = 8; repeated double r = 9; })";
  if (size < 2) return 0;
  const std::string_view rest = fuzzed_text(data + 1, size - 1);
  data[0] % 2 == 0 ? messages.read_changed_sample(rest) : messages.read_under_changed_schema(example_schema, rest);
  return 0;
}

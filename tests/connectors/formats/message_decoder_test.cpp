#include <cstdint>
#include <optional>

#include "format_rig.hpp"

namespace weir::test {
namespace {

using testing::HasSubstr;

TEST(MessageDecoder, ReadsEachTypeOfFieldWithinItsRange) {
  struct Row {
    std::uint8_t small = 0;
    std::optional<std::int64_t> large;
    bool flag = false;
    double ratio = 0;
    Duration wait{};
  };
  using detail::FieldType;
  detail::Schema schema;
  schema.fields = {{"small", FieldType::uint8, false, offsetof(Row, small)},
                   {"large", FieldType::int64, true, offsetof(Row, large)},
                   {"flag", FieldType::boolean, false, offsetof(Row, flag)},
                   {"ratio", FieldType::float64, false, offsetof(Row, ratio)},
                   {"wait", FieldType::duration, false, offsetof(Row, wait)}};
  const auto decoded = [&](std::string_view format, std::string_view message) {
    Row row;
    std::string json;
    const auto reason = decode_one(*message_decoder(format, schema), message, &row);
    append_json_record(schema, &row, json);
    return reason.value_or(json);
  };
  const std::string json = R"({"small":255,"large":-9223372036854775808,"flag":true,"ratio":0.1,"wait":"5s"})";
  EXPECT_EQ(decoded("jsonl", "\n" + json + "\n"), json);
  EXPECT_EQ(decoded("csv", "2.55e2,-9223372036854775808,TRUE,.1,5s\r\n"), json);
  EXPECT_THAT(decoded("csv", "256,,true,1,0"), HasSubstr("from 0 to 255"));
  EXPECT_THAT(decoded("csv", "1,1.5,true,1,0"), HasSubstr("whole number"));
  EXPECT_THAT(decoded("csv", "NA,NA,true,1,0"), HasSubstr("field 'small'"));
  EXPECT_THAT(decoded("csv", "1,,true,1,0\n1,,true,1,0"), HasSubstr("one whole row"));
  EXPECT_THAT(decoded("jsonl", ""), HasSubstr("JSON object"));
}

}  // namespace
}  // namespace weir::test

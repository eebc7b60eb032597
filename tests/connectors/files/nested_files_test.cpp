// Files that hold more than flat text: Avro containers, and lines for a job's own decoder.
#include "file_rig.hpp"
#include "support/hex.hpp"
#include "weir/message.hpp"

namespace weir::test {
namespace {

class AvroFiles : public FileTest {
 protected:
  static std::string number(std::uint64_t value) {
    std::string bytes;
    for (value *= 2; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
  }
  static std::string counted(const std::string& bytes) { return number(bytes.size()) + bytes; }

  static std::string header(const std::string& codec = "null") {
    const std::string schema =
        R"({"type":"record","name":"S","fields":[{"name":"time","type":"long"},{"name":"city","type":"string"}]})";
    return "Obj\x01" + number(2) + counted("avro.schema") + counted(schema) + counted("avro.codec") + counted(codec) +
           number(0) + marker;
  }

  /// A record for each letter, whose time is wrong if it is `!`.
  static std::string block(const std::string& letters) {
    std::string records;
    for (const char letter : letters) records += number(letter == '!' ? 1 : 1'773'489'600) + counted({letter});
    return number(letters.size()) + counted(records) + marker;
  }

  static inline const std::string marker = "0123456789abcdef";
};

TEST_F(AvroFiles, AreReadByRecordNumberAndResumedWithinABlock) {
  write("a.avro", header() + block("ab!c") + block("") + block("d"));
  OpenInput first({.addresses = {"a.avro"}});
  first.take_when_ready(0, 1);
  EXPECT_THAT(first.read.originals, ElementsAre(R"({"time":1773489600,"city":"a"})"));
  const auto saved = first.checkpoint();
  // The position is an offset into the converted text, with its fingerprints, so this holds that text to its form.
  EXPECT_EQ(saved[0].position, bytes_of_hex("469c0101a8cdeab0fa98c499e401a8cdeab0fa98c499e4010000ee01000000"));

  OpenInput rest({.addresses = {"a.avro"}, .saved = saved});
  EXPECT_THAT(rest.drain().places, ElementsAre("a.avro:2", "a.avro:4", "a.avro:5"));
  EXPECT_THAT(rest.read.bad, ElementsAre(StartsWith("a.avro:3: field 'time'")));
}

TEST_F(AvroFiles, AreFollowedAsTheyGrow) {
  write("a.avro", "");
  OpenInput input({.addresses = {"a.avro"}, .options = {{"follow", "true"}}});
  for (const char byte : header() + block("ab") + block("c")) {
    append("a.avro", {&byte, 1});
    input.drain();
  }
  EXPECT_THAT(input.read.cities, ElementsAre("a", "b", "c"));
}

TEST_F(AvroFiles, WhatCannotBeReadIsNamed) {
  const auto failure = [](const std::string& name, const std::string& bytes) -> std::string {
    write(name, bytes);
    try {
      OpenInput({.addresses = {name}}).drain();
    } catch (const Error& error) {
      return error.what();
    }
    return "none";
  };
  const std::string whole = header() + block("ab");
  EXPECT_EQ(failure("a.avro", header()), "none");
  EXPECT_THAT(failure("a.avro", whole.substr(0, whole.size() - 1)), HasSubstr("a.avro: the Avro data is cut off"));
  EXPECT_THAT(failure("a.avro", whole.substr(0, whole.size() - 1) + "x"), HasSubstr("marker"));
  EXPECT_THAT(failure("a.avro", header("xz")), HasSubstr("its codec is 'xz'"));
  for (const char* codec : {"deflate", "snappy", "zstandard"})
    EXPECT_THAT(failure("a.avro", header(codec) + block("ab")), HasSubstr("a block's")) << codec;
  EXPECT_THAT(failure("a.avro", "time,city\n"), HasSubstr("not an Avro container"));
  EXPECT_THAT(failure("a.csv", whole), HasSubstr("events.format=avro"));
}

TEST_F(AvroFiles, CountInAFolderOnlyWhereItHasNoText) {
  std::filesystem::create_directory("in");
  write("in/a.avro", header() + block("a"));
  write("in/a.avsc", "{}");
  EXPECT_THAT(OpenInput({.addresses = {"in"}}).drain().cities, ElementsAre("a"));
  write("in/b.csv", csv_header + csv_rows("b"));
  EXPECT_THAT(OpenInput({.addresses = {"in"}}).drain().cities, ElementsAre("b"));
}

using OwnDecoder = FileTest;

TEST_F(OwnDecoder, GetsEachLineOfAFile) {
  InputSetup setup{.addresses = {"a.txt"}, .options = {{"format", "jsonl"}}};
  setup.schema.decoder = [](const InputMessage& message, const detail::NextRecord& next) {
    if (message.value == "bad") throw Error("no good");
    for (const char letter : message.value == "none" ? "" : *message.value)
      *static_cast<PricedSale*>(next()) = {Time(), {letter}, std::nullopt};
  };
  write("a.txt", "ab\r\n\nbad\nnone\ncde");
  OpenInput input(setup);
  EXPECT_THAT(input.drain().places, ElementsAre("a.txt:1", "a.txt:1", "a.txt:5", "a.txt:5", "a.txt:5"));
  EXPECT_THAT(input.read.cities, ElementsAre("a", "b", "c", "d", "e"));
  EXPECT_THAT(input.read.bad, ElementsAre("a.txt:3: the job's decoder refused it: no good"));
}

}  // namespace
}  // namespace weir::test

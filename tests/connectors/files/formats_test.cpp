#include <random>

#include "file_rig.hpp"
#include "formats/byte_masks.hpp"
#include "weir/internal/formats.hpp"

namespace weir::test {
namespace {

using Formats = FileTest;

const std::string noon_text = "2026-03-14T12:00:00.000Z";

TEST_F(Formats, FilesAsPeopleSaveThemGiveTheCleanResult) {
  const std::vector<std::string> forms{
      "time,city,price\n1773489600,São Paulo,10.5\n",
      "\xEF\xBB\xBFtime,city,price\r\n1773489600,São Paulo,10.5\r\n",
      "time,city,price\r1773489600,São Paulo,10.5\r",
      "time,city,price\n\n,,\n \n\"\",\"\",\"\"\n1773489600,São Paulo,10.5",
      "sep=;\ntime;city;price\n1773489600;São Paulo;10,5\n",
      "time\tcity\tprice\n1773489600\tSão Paulo\t1.05e1\n",
      "Sales by city, March\nprice,list\n\nprice,x,city,time\n10.5,5\" nail,São Paulo,1773489600\n",
      "Time, City , PRICE\n1773489600, \"São Paulo\" , 10.5\n",
      "time, city, price\n1773489600, São Paulo, 10.5\n",
      "time,city,price,\n1773489600,S\xE3o Paulo,10.5,,\n",
      "\"time\",\"city\",\"price\"\n\"1773489600\",\"São Paulo\",\"10.5\"\n",
      utf16_bytes(u"\uFEFFtime,city,price,😀\n1773489600,São Paulo,10.5,😀\n"),
      utf16_bytes(u"time,city,price\n1773489600,São Paulo,10.5\n", true),
      gzipped("time,city,price\n1773489600,") + gzipped("São Paulo,10.5\n"),
      zstd_packed("time,city,price\n1773489600,") + zstd_packed("São Paulo,10.5\n"),
  };
  for (const std::string& form : forms) {
    const Reading reading = read("a.csv", form);
    EXPECT_THAT(reading.rows, ElementsAre(noon_text + "|São Paulo|10.5")) << form;
    EXPECT_THAT(reading.bad, IsEmpty()) << form;
  }
}

TEST_F(Formats, AWrongHeaderIsRefusedWithTheColumnsFound) {
  write("a.csv", "A title\ntime;city;amount\n1;2;3\n");
  EXPECT_EQ(failure({{"a.csv"}}), "a.csv: no column is named 'price'; the columns are 'time', 'city', 'amount'");
  write("a.csv", "time,city,Price,PRICE\n");
  EXPECT_THAT(failure({{"a.csv"}}), HasSubstr("more than one column is named 'price'"));
  EXPECT_THAT(read("a.csv", "time,city,PRICE,price\n1773489600,a,1,2\n").rows, ElementsAre(noon_text + "|a|2"));
  EXPECT_THAT(read("a.csv", "").rows, IsEmpty());
  EXPECT_THAT(OpenInput({{"a.csv"}}).warnings, ElementsAre("a.csv is empty"));
  write("a.csv", "\"" + csv_header);
  EXPECT_THAT(failure({{"a.csv"}}), HasSubstr("no header"));
  write("a.csv", "PK\x03\x04 and so on");
  EXPECT_THAT(failure({{"a.csv"}}), HasSubstr("workbook"));
}

TEST_F(Formats, ASchemaMayHaveNoFieldsOrNameAColumnTwice) {
  write("a.csv", "A title\n\n" + csv_header + csv_rows("ab"));
  detail::Schema none = priced_sale_schema();
  none.fields.clear();
  EXPECT_THAT(OpenInput({.addresses = {"a.csv"}, .schema = none}).drain().places, ElementsAre("a.csv:4", "a.csv:5"));
  EXPECT_THAT(OpenInput({.addresses = {"a.csv"}, .schema = priced_sale_schema("time", "price")}).drain().cities,
              ElementsAre("1", "1"));
}

TEST_F(Formats, BadCsvRecordsSayWhereAndWhy) {
  const Reading reading = read("a.csv", csv_header +
                                            "1773489600,\"two\nlines\",NA\n"
                                            "1773489600,a,two\n"
                                            ",a,1\n"
                                            "1773489600,a\n"
                                            "1773489600,\"stray,1\n1773489600,\"b\",1\n"
                                            "1773489600,\"open,1\n" +
                                            csv_rows("z"));
  EXPECT_THAT(reading.places, ElementsAre("a.csv:2", "a.csv:8", "a.csv:10"));
  EXPECT_EQ(reading.originals[0], R"({"time":"1773489600","city":"two\nlines","price":"NA"})");
  EXPECT_THAT(reading.bad,
              ElementsAre(StartsWith("a.csv:4: field 'price': found 'two', expected a number"),
                          StartsWith("a.csv:5: field 'time': found nothing"), StartsWith("a.csv:6: found 2 cells"),
                          AllOf(StartsWith("a.csv:7:"), HasSubstr("open quote")),
                          AllOf(StartsWith("a.csv:9:"), HasSubstr("open quote"))));
  EXPECT_EQ(reading.bad_texts[0], "1773489600,a,two");
}

TEST_F(Formats, GroupedNumbersAreReadOnlyWhenTheyAreUnambiguous) {
  const auto price = [](char separator, const std::vector<std::string>& cells, const char* decimal = nullptr) {
    std::string text = fmt::format("time{0}city{0}price\n", separator);
    for (const std::string& cell : cells) text += fmt::format("1773489600{0}{0}\"{1}\"\n", separator, cell);
    const Reading reading = decimal != nullptr ? read("a.csv", text, {{"decimal", decimal}}) : read("a.csv", text);
    return reading.bad.empty() ? reading.rows[0].substr(noon_text.size() + 2) : reading.bad[0];
  };
  EXPECT_EQ(price(',', {"1,234.5"}), "1234.5");
  EXPECT_EQ(price(',', {"12,34,567"}), "1234567");
  EXPECT_EQ(price(',', {"1.234"}), "1.234");
  EXPECT_EQ(price(';', {"−1 234,5"}), "-1234.5");
  EXPECT_EQ(price(';', {"1,234"}), "1.234");
  EXPECT_EQ(price(';', {"1.234", "0,5"}), "1234");
  EXPECT_EQ(price(';', {"1.234", "0.5"}), "1.234");
  EXPECT_EQ(price(';', {"1.234"}, "point"), "1.234");
  EXPECT_THAT(price(';', {"1.234"}), HasSubstr("decimal=point"));
  EXPECT_THAT(price(',', {"1,234"}), HasSubstr("decimal=point"));
  EXPECT_THAT(price(',', {"1,23,4"}), HasSubstr("expected a number"));
}

TEST_F(Formats, TimesAreReadAlikeInEveryFormat) {
  const auto time = [](const std::string& text, const std::map<std::string, std::string>& options = {}) {
    const Reading csv = read("a.csv", csv_header + text + ",,\n", options);
    EXPECT_EQ(csv.rows, read("a.jsonl", R"({"time":")" + text + "\"}\n", options).rows) << text;
    return csv.bad.empty() ? csv.rows[0].substr(0, csv.rows[0].size() - 2) : csv.bad[0];
  };
  for (const char* text : {"1773489600", "1773489600000", "1773489600000000", "1773489600000000999", "1.7734896e12"}) {
    EXPECT_EQ(time(text), noon_text);
  }
  EXPECT_EQ(time("1773489600.25"), "2026-03-14T12:00:00.250Z");
  EXPECT_EQ(time("-1", {{"time_unit", "ns"}}), "1969-12-31T23:59:59.999999Z");
  EXPECT_EQ(time("1773489600", {{"time_unit", "ms"}}), "1970-01-21T12:38:09.600Z");
  EXPECT_EQ(time("2026-03-14 17:30", {{"zone", "Asia/Kolkata"}}), noon_text);
  EXPECT_EQ(time("2026-03-14 12:00Z", {{"zone", "-05:00"}}), noon_text);
  EXPECT_EQ(time("2026-11-01 01:30", {{"zone", "America/New_York"}}), "2026-11-01T05:30:00.000Z");
  EXPECT_EQ(time("14/03/2026 08:00:00.25", {{"time_format", "%d/%m/%Y %H:%M:%S.%f"}, {"zone", "America/New_York"}}),
            "2026-03-14T12:00:00.250Z");
  EXPECT_EQ(time("14/Mar/2026:13:00:00 +0100", {{"time_format", "%d/%b/%Y:%T %z"}}), noon_text);
  EXPECT_EQ(time("3/14/26 12:00 PM", {{"time_format", "%m/%d/%y %I:%M %p"}}), noon_text);
  EXPECT_EQ(time("20260314120000", {{"time_format", "%Y%m%d%H%M%S"}}), noon_text);
  EXPECT_THAT(time("63"), HasSubstr("events.time_unit"));
  EXPECT_THAT(time("03/04/2026 12:00"), HasSubstr("events.time_format"));
  EXPECT_THAT(time("30/02/2026", {{"time_format", "%d/%m/%Y"}}), HasSubstr("fits events.time_format"));
  EXPECT_THAT(time("1773489600000", {{"time_unit", "s"}}), HasSubstr("years 1 to 9999"));
  EXPECT_THAT(failure({{"a.csv"}, {{"zone", "Mars/Olympus"}}}), HasSubstr("events.zone"));
}

TEST_F(Formats, JsonValuesAreFoundByPathAndReadExactly) {
  write("a.jsonl", R"({"at":{"time":1773489600,"city":"x"},"at.city":"\u00e9\n","price":18014398509481985.1})"
                   "\n"
                   R"({"at.time":1773489600,"list":[{"price":1}],"at":{"city":1.50}})"
                   "\r\n\n"
                   R"( { "at" : { "time" : "1773489600" , "city" : null } , "price" : "2e3" } )");
  OpenInput input({.addresses = {"a.jsonl"}, .schema = priced_sale_schema("at.time", "at.city")});
  EXPECT_THAT(input.drain().rows,
              ElementsAre(noon_text + "|é\n|18014398509481985.1", noon_text + "|1.50|", noon_text + "||2000"));
  EXPECT_EQ(input.read.originals[2], R"({"at":{"time":"1773489600","city":null},"price":"2e3"})");
  EXPECT_EQ(input.read.places[2], "a.jsonl:4");
  EXPECT_THAT(input.warnings, IsEmpty());
}

TEST_F(Formats, BrokenJsonIsRejectedEvenInFieldsThatAreNotRead) {
  const std::string start = R"({"time":1773489600,"other":)";
  const std::string deep = std::string(200, '[') + std::string(200, ']') + "}";
  for (const std::string end :
       {"01}",  "1.}", "-}",  "1e}",  "tru}", "nulls}", "NaNa}", "\"a\tb\"}", "\"\\x\"}", "\xFF}",
        "\"a}", "1",   "1}}", "1} x", "1,}",  "[1,]}",  "[1}",   "{\"a\"}}",  "}",        deep.c_str()}) {
    // The good line first teaches the decoder the layout.
    const Reading reading = read("a.jsonl", fmt::format("{0}1}}\n{0}{1}\n{0}2}}\n", start, end));
    EXPECT_THAT(reading.places, ElementsAre("a.jsonl:1", "a.jsonl:3")) << end;
    EXPECT_THAT(reading.bad, ElementsAre(StartsWith("a.jsonl:2: found"))) << end;
  }
  EXPECT_THAT(read("a.jsonl", start + "None}").bad, ElementsAre(HasSubstr("the value of 'other'")));
  EXPECT_THAT(read("a.jsonl", start + deep).bad, ElementsAre(HasSubstr("limit of 128")));
  EXPECT_THAT(read("a.jsonl", R"({"time":1773489600,"city":[]})").bad, ElementsAre(HasSubstr("found a list")));
}

TEST_F(Formats, AMistypedJsonFieldIsPointedOut) {
  write("a.jsonl", "{\"time\":1773489600,\"town\":\"a\",\"price\":1}\n{\"when\":1}\n");
  OpenInput input({{"a.jsonl"}});
  EXPECT_THAT(input.drain().bad, ElementsAre(AllOf(HasSubstr("field 'time'"), HasSubstr("fields are 'when'"))));
  EXPECT_THAT(input.warnings, ElementsAre(AllOf(HasSubstr("'city'"), HasSubstr("'time', 'town', 'price'"))));
}

TEST_F(Formats, ARecordOverTheLimitCostsOnlyItself) {
  const std::string start = "1773489600,a,1";
  const std::string longest = start + std::string(detail::max_record_bytes - start.size(), ',');
  const Reading reading = read("a.csv", csv_header + csv_rows("b") + longest + ",,,\n" + csv_rows("c"));
  EXPECT_THAT(reading.places, ElementsAre("a.csv:2", "a.csv:4"));
  EXPECT_THAT(reading.bad, ElementsAre(AllOf(StartsWith("a.csv:3"), HasSubstr("limit of 16 MiB"))));

  const std::string wide = "1773489600," + std::string(detail::max_record_bytes - 13, 'x') + ",1\n";
  const Reading after_quote = read("a.csv", csv_header + "\"open\n" + wide + csv_rows("c"));
  EXPECT_THAT(after_quote.places, ElementsAre("a.csv:3", "a.csv:4"));
  EXPECT_THAT(after_quote.bad, ElementsAre(AllOf(StartsWith("a.csv:2"), HasSubstr("limit of 16 MiB"))));
}

std::string random_text(std::mt19937& random, const std::vector<std::string>& pieces, std::size_t most) {
  std::string text;
  for (std::size_t count = random() % (most + 1); count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST_F(Formats, WhatTheEncoderWritesReadsBackInChunksOfAnySize) {
  const std::vector<std::string> pieces{"a", "é", ",", "\"", "\n", "\r\n", " ", "\t", ";", "\\", std::string(70, 'x')};
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const std::string path = std::array{"a.csv", "a.tsv", "a.jsonl"}[seed % 3];
    detail::PortOptions options("rows", {{"formulas", "keep"}});
    const detail::FormatRegistry formats(detail::FormatUse::file_output, options);
    const auto encoder = formats.of_extension(path)->make_row_encoder(priced_sale_schema());
    std::string text = encoder->header() + "\n";
    Reading expected;
    for (int row = 0; row < 150; ++row) {
      const PricedSale sale{Time(Duration(random())), random_text(random, pieces, 9), Decimal::from_units(random())};
      expected.places.push_back(fmt::format("{}:{}", path, std::ranges::count(text, '\n') + 1));
      expected.rows.push_back(fmt::format("{}|{}|{}", format_time(sale.time), sale.city, sale.price->to_string()));
      encoder->append(&sale, text);
      text += '\n';
    }
    write(path, text);
    OpenInput input({{path}});
    while (input.take(0, 1 + random() % 40) == Poll::records) {
    }
    ASSERT_EQ(input.read.rows, expected.rows) << "seed " << seed;
    ASSERT_EQ(input.read.places, expected.places) << "seed " << seed;
  }
}

TEST_F(Formats, AnySplitOfEvenBrokenCsvReadsTheSameAsNone) {
  const std::vector<std::string> pieces{
      "\n1773489600,", "\n1773489600,\"",   ",1\n", "\",1\n", "\"", "\"\"", ",", "\n", "\r\n", " ",
      "\xE9",          std::string(50, 'x')};
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const Reading whole = read("a.csv", csv_header + random_text(random, pieces, 400));
    // Each take is by a new source, resumed from the last.
    Reading split;
    std::vector<detail::PartitionPosition> saved;
    while (saved.empty() || !saved[0].ended) {
      OpenInput input({.addresses = {"a.csv"}, .saved = saved});
      input.read = std::move(split);
      input.take(0, 1 + random() % 9);
      split = std::move(input.read);
      saved = input.checkpoint();
    }
    ASSERT_TRUE(split == whole) << "seed " << seed;
  }
}

TEST(ByteMasks, ThePortableMaskEqualsTheNativeOne) {
  for (std::uint32_t bits = 0; bits < 1U << 16; bits += 7) {
    detail::decoding::Matches16 matches{};
    for (int index = 0; index < 16; ++index) matches[index] = (bits >> index & 1) != 0 ? -1 : 0;
    ASSERT_EQ(detail::decoding::portable_mask_of(matches), bits);
    ASSERT_EQ(detail::decoding::mask_of(matches), bits);
  }
}

}  // namespace
}  // namespace weir::test

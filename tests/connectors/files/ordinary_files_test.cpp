// Exports and logs as other programs write them.
#include "file_rig.hpp"
#include "weir/internal/formats.hpp"

namespace weir::test {
namespace {

class OrdinaryFiles : public FileTest {
 protected:
  /// `city|price` for each record. It leaves the rest in `reading` and `warned`.
  std::string rows(const std::string& path, const std::string& text, std::map<std::string, std::string> options = {},
                   detail::Schema schema = priced_sale_schema()) {
    write(path, text);
    const InputSetup setup{.addresses = {path}, .options = std::move(options), .schema = std::move(schema)};
    OpenInput input(setup);
    reading = input.drain();
    warned = fmt::to_string(fmt::join(input.warnings, "\n"));
    EXPECT_TRUE(read_with_restarts(setup) == reading) << text;
    std::string found;
    for (const std::string& row : reading.rows) found += (found.empty() ? "" : " ") + row.substr(row.find('|') + 1);
    return found;
  }

  static std::string object(const std::string& city, const std::string& more = "") {
    return fmt::format(R"({{"time":1773489600,"city":"{}","price":1{}}})", city, more);
  }

  Reading reading;
  std::string warned;

 private:
  /// One record at a time, and for the first few by a new source each.
  static Reading read_with_restarts(InputSetup setup) {
    Reading so_far;
    for (int restarts = 0; setup.saved.empty() || !setup.saved[0].ended; ++restarts) {
      OpenInput input(setup);
      input.read = std::move(so_far);
      restarts < 12 ? void(input.take(0, 1)) : void(input.drain(1));
      so_far = std::move(input.read);
      setup.saved = input.checkpoint();
    }
    return so_far;
  }
};

TEST_F(OrdinaryFiles, ColumnsAreNumberedOrNamedWhereThereIsNoHeader) {
  const std::string text = "# export\n1773489600;a;1,5\n1773489600;b;2\n";
  EXPECT_EQ(rows("a.csv", text, {{"header", "false"}}, priced_sale_schema("1", "2", "3")), "a|1.5 b|2");
  EXPECT_EQ(rows("a.csv", text, {{"columns", "time,city"}}, priced_sale_schema("time", "city", "3")), "a|1.5 b|2");
  EXPECT_THAT(reading.places, ElementsAre("a.csv:2", "a.csv:3"));
  EXPECT_THAT(failure({{"a.csv"}}), AllOf(HasSubstr("look like data"), HasSubstr("events.header=false")));
  EXPECT_THAT(failure({{"a.csv"}, {{"header", "false"}}}), HasSubstr("the columns are '1', '2', '3'"));
  EXPECT_EQ(rows("a.csv", "x,y,z\n" + csv_rows("a"), {{"header", "true"}, {"columns", "time,city,price"}}), "a|1");
}

TEST_F(OrdinaryFiles, JoinedFilesMayRepeatTheirHeadings) {
  const std::string heading = "Sales\n" + csv_header;
  EXPECT_EQ(rows("a.csv", heading + csv_rows("a") + "\xEF\xBB\xBF" + csv_header + heading + "\"TIME\",City,price\r\n" +
                              csv_rows("b")),
            "a|1 b|1");
  EXPECT_THAT(reading.bad, IsEmpty());
  EXPECT_EQ(rows("a.csv", csv_header + "time,price,city\n"), "");
  EXPECT_THAT(reading.bad, ElementsAre(StartsWith("a.csv:2")));

  detail::Schema only_text = priced_sale_schema();
  only_text.fields = {only_text.fields[1]};
  EXPECT_EQ(rows("a.csv", csv_header + csv_rows("a") + csv_header, {}, only_text), "a|");
}

TEST_F(OrdinaryFiles, ALineThatStartsWithAHashIsACommentUnlessItIsARecord) {
  std::string comments;
  for (int line = 0; line < 80; ++line) comments += "# a note\n";
  EXPECT_EQ(rows("a.csv", comments + "#city,time,price\n#1,1773489600,1\n# restarted, \"at last\n#2,1773489600,two\n"),
            "#1|1");
  EXPECT_THAT(reading.bad, ElementsAre(HasSubstr("'two'")));
  EXPECT_EQ(warned, "");
  EXPECT_EQ(rows("a.csv", csv_header + "#1773489600,a,1\n"), "");
  EXPECT_THAT(warned, AllOf(StartsWith("a.csv:2"), HasSubstr("skipped as a comment")));
}

TEST_F(OrdinaryFiles, AmountsMayHaveACurrencyButTwoAreWarnedOf) {
  const auto prices = [&](const std::vector<std::string>& cells) {
    std::string text = csv_header;
    for (const std::string& cell : cells) text += fmt::format("1773489600,,\"{}\"\n", cell);
    return rows("a.csv", text);
  };
  EXPECT_EQ(prices({"$12.50", "-$1", "$-2", "($3.00)", "$ 1,200", "4"}), "|12.5 |-1 |-2 |-3 |1200 |4");
  EXPECT_EQ(warned, "");
  EXPECT_EQ(prices({"12,50 €", "€3", "1.200\u00A0€"}), "|12.5 |3 |1200");
  EXPECT_EQ(warned, "");
  EXPECT_EQ(prices({"Rs.5", "US$ 6", "7 CHF", "₹1,23,456"}), "|5 |6 |7 |123456");
  EXPECT_THAT(warned, AllOf(StartsWith("a.csv:3: field 'price'"), HasSubstr("'US$', but others are in 'Rs.'")));
  EXPECT_EQ(prices({"\\N", "-", "NaN", "#N/A"}), "| | | |");
  EXPECT_EQ(prices({"$", "5 apples", "$1€", "(5)", "#DIV/0!", "inf"}), "");
}

TEST_F(OrdinaryFiles, SpacesAroundTextAreKeptWithOneWarningOrTrimmed) {
  const std::string text = csv_header + "1773489600,é,1\n1773489600, a ,1\n1773489600,b\u00A0,1\n";
  EXPECT_EQ(rows("a.csv", text), "é|1  a |1 b\u00A0|1");
  EXPECT_EQ(warned,
            "a.csv:3: field 'city': ' a ' has spaces around it, which are kept. --set events.trim=true drops them");
  EXPECT_EQ(rows("a.csv", text, {{"trim", "false"}}), "é|1  a |1 b\u00A0|1");
  EXPECT_EQ(warned, "");
  EXPECT_EQ(rows("a.csv", text, {{"trim", "true"}}), "é|1 a|1 b|1");
}

TEST_F(OrdinaryFiles, BackslashEscapesAreReadOrNamed) {
  const std::string text = csv_header + R"(1773489600,"The \"Old\" Mill",1
1773489600,"C:\new\",2
1773489600,"a \"b, c\"",3
)";
  EXPECT_EQ(rows("a.csv", text), R"(The "Old" Mill|1 C:\new\|2)");
  EXPECT_THAT(reading.bad, ElementsAre(HasSubstr("events.quotes=backslash")));
  EXPECT_EQ(rows("a.csv", csv_header + R"(1773489600,"a \"b, c\"",3
1773489600,d\,e\\,\N
1773489600,f\
g\th,4
)",
                 {{"quotes", "backslash"}}),
            "a \"b, c\"|3 d,e\\| f\ng\th|4");
}

TEST_F(OrdinaryFiles, AnEscapedReturnAtTheEndOfARowIsText) {
  EXPECT_EQ(rows("a.csv", "time,price,city\r1773489600,1,a\\\r\rnever,2,b\r", {{"quotes", "backslash"}}), "a\r|1");
  EXPECT_THAT(reading.bad, ElementsAre(StartsWith("a.csv:4")));
}

TEST_F(OrdinaryFiles, DittoMarksThatSwallowARowAreNamed) {
  const std::string text = "time\tcity\tprice\n1773489600\t\"\t1\n1773489600\t\"\t2\n1773489600\t\"a\"\t3\n";
  rows("a.tsv", text);
  EXPECT_THAT(warned, AllOf(StartsWith("a.tsv:2"), HasSubstr("events.quotes=none")));
  EXPECT_EQ(rows("a.tsv", text, {{"quotes", "none"}}), "\"|1 \"|2 \"a\"|3");
}

TEST_F(OrdinaryFiles, AStrayQuoteCostsOneRecordAndARealCellMayHaveManyLines) {
  const std::string stray = "1773489600,\"oops,1\n";
  EXPECT_EQ(rows("a.csv", csv_header + stray + csv_rows("a") + "1773489600,\"b, c\",1\n"), "a|1 b, c|1");
  EXPECT_THAT(reading.bad, ElementsAre(AllOf(StartsWith("a.csv:2"), HasSubstr("at the end of a cell"))));

  // The inch mark would close it well.
  const auto before_inch_mark = [&](std::size_t records) {
    rows("a.csv", csv_header + stray + csv_rows(std::string(records, 'a')) + "1773489600,5\",1\n");
    return reading.rows.size();
  };
  EXPECT_EQ(before_inch_mark(100), 101);
  EXPECT_THAT(reading.bad, ElementsAre(HasSubstr("before the 100 records")));
  EXPECT_EQ(before_inch_mark(99), 1);
  EXPECT_THAT(warned, HasSubstr("reads as a record of its own"));

  std::string prose;
  for (int line = 0; line < 500; ++line) prose += "one, \"\"two\"\", three\n";
  rows("a.csv", csv_header + "1773489600,\"" + prose + "\" ,1\n" + csv_rows("b"));
  EXPECT_THAT(reading.places, ElementsAre("a.csv:2", "a.csv:503"));
}

TEST_F(OrdinaryFiles, NulBytesBeforeARecordAreSkipped) {
  const std::string hole(300'000, '\0');
  EXPECT_EQ(rows("a.csv", hole + csv_header + csv_rows("a") + hole + csv_rows("b") + hole), "a|1 b|1");
  EXPECT_EQ(rows("a.jsonl", hole + object("a") + "\n" + hole + object("b") + "\n" + hole), "a|1 b|1");
  EXPECT_THAT(reading.bad, IsEmpty());
}

TEST_F(OrdinaryFiles, JsonObjectsNeedNoLineEach) {
  const std::string a = object("a");
  const std::string b = object("b", R"(,"x":[{"y":"}\"{"},{}])");
  const std::string pretty = "{\r\n \"time\": 1773489600,\r\n \"city\": \"a\",\r\n \"price\": 1\r\n}";
  for (const std::string& text : {"[" + a + "," + b + "]", "[\n" + pretty + ",\n" + b + "\n]\n",
                                  "[" + a + "]\n[]\n[" + b + "]\n", a + b, a + " " + b + "\n", a + "\r" + b + "\r",
                                  a + ",\n" + b + ",\n", pretty + "\n" + b, "\n" + a + "\n\xEF\xBB\xBF" + b}) {
    EXPECT_EQ(rows("a.json", text), "a|1 b|1") << text;
    EXPECT_THAT(reading.bad, IsEmpty()) << text;
  }
  EXPECT_EQ(rows("a.jsonl", a + "\n" + b + a + b + "\n" + a), "a|1 b|1 a|1 b|1 a|1");
  rows("a.json", "[\n" + pretty + ",\n" + pretty + "]");
  EXPECT_THAT(reading.places, ElementsAre("a.json:2", "a.json:7"));
  EXPECT_EQ(reading.originals[1], a);
}

TEST_F(OrdinaryFiles, DamageToOneJsonObjectCostsOnlyThat) {
  const std::string a = object("a");
  const std::string cut = a.substr(0, 25);
  for (const std::string& text :
       {cut + "\n" + a + "\n" + a, "[" + a + ",\n" + cut + "\n" + a + "]", "[" + a + ", 7, " + a + "]",
        "[" + a + "," + a + "," + cut, "[" + a + "," + a.substr(0, a.size() - 1) + "," + a + "]"}) {
    EXPECT_EQ(rows("a.json", text), "a|1 a|1") << text;
    EXPECT_EQ(reading.bad.size(), 1) << text;
  }
  EXPECT_EQ(rows("a.json", a + "\n[[[\n,\n[]\n"), "a|1");
  EXPECT_EQ(reading.bad.size(), 2);
  // Objects span lines only if the first does.
  EXPECT_EQ(rows("a.json", a + "\n{\n" + a.substr(1) + "\n"), "a|1");

  const std::string huge = object("b", R"(,"x":")" + std::string(detail::max_record_bytes, 'x') + "\"");
  reading = read("a.json", "[" + a + "," + huge + "," + a + "]");
  EXPECT_EQ(letters_of(reading), "aa");
  EXPECT_THAT(reading.bad, ElementsAre(HasSubstr("limit of 16 MiB")));
}

TEST_F(OrdinaryFiles, AFoldersJsonFilesCountOnlyWhereItHasNoOthers) {
  std::filesystem::create_directory("in");
  write("in/README", "notes");
  write("in/a.json", object("a"));
  EXPECT_EQ(letters_of(OpenInput({{"in"}}).drain()), "a");
  write("in/b.csv", csv_header + csv_rows("b"));
  EXPECT_EQ(letters_of(OpenInput({{"in"}}).drain()), "b");
}

TEST_F(OrdinaryFiles, FaultsInJsonValuesThatAreNotReadCostNothing) {
  std::string text;
  for (const char* value : {"NaN", "-Infinity", R"("a \ud83d")", R"("\ude00\\ud83d")", "\"caf\xE9\""})
    text += object("é", std::string(",\"x\":") + value) + "\n";
  EXPECT_EQ(rows("a.jsonl", text), "é|1 é|1 é|1 é|1 é|1");
  EXPECT_THAT(reading.originals,
              ElementsAre(object("é", ",\"x\":null"), object("é", ",\"x\":null"), HasSubstr("a \\ufffd"),
                          HasSubstr(R"("\ufffd\\ud83d")"), HasSubstr("café")));
  EXPECT_EQ(rows("a.jsonl", object("\\ud83d") + "\n" + object("caf\xE9") + "\n" + object("a", ",\"price\":Infinity") +
                                "\n" + object("b", ",\"price\":NaN")),
            "b|");
}

TEST_F(OrdinaryFiles, ANameReachesIntoListsAndStringsOfJson) {
  const std::string line =
      R"({"time":{"$date":1773489600},"log":"{\"city\":\"a\"}\n","items":[{"price":1},{"price":2}]})"
      "\n";
  const std::string plain = R"({"time":{"$date":1773489600},"log":"started","items":[{"price":1},{"price":3}]})"
                            "\n";
  EXPECT_EQ(rows("a.jsonl", plain + line + line, {}, priced_sale_schema("time.$date", "log.city", "items.1.price")),
            "|3 a|2 a|2");
  rows("a.jsonl", line);
  EXPECT_THAT(reading.bad,
              ElementsAre(HasSubstr("found an object, expected a single value; name one in it, such as 'time.$date'")));
  rows("a.jsonl", line, {}, priced_sale_schema("time.$date", "city", "items"));
  EXPECT_THAT(reading.bad, ElementsAre(HasSubstr("'items.0.price'")));
  rows("a.jsonl", line, {}, priced_sale_schema("log"));
  EXPECT_THAT(reading.bad, ElementsAre(AllOf(HasSubstr("a string of JSON"), HasSubstr("'log.city'"))));
}

const std::string access_lines = R"(192.0.2.7 - - [14/Mar/2026:13:00:00 +0100] "GET /a?b=1 HTTP/1.1" 200 512
2001:db8::1 - jo doe [14/Mar/2026:12:00:00 +0000] "POST /a b HTTP/2.0" 404 - "-" "Kit \"7\" \xC3\xA9" 0.003
example.org:443 192.0.2.8 - - [2026-03-14T12:00:00+00:00] "\x16\x03" 400 0 "-" "-"
192.0.2.9, 10.0.0.1 - - [14/Mar/2026:12:00:00 +0000] "GET /" 200 1
)";

TEST_F(OrdinaryFiles, AnAccessLogGivesItsFields) {
  const auto column = [&](const std::string& name) {
    return rows("access.log", access_lines + "not a request\n", {{"format", "access"}},
                priced_sale_schema("time", name, "bytes"));
  };
  EXPECT_EQ(column("client"), "192.0.2.7|512 2001:db8::1| 192.0.2.8|0 192.0.2.9|1");
  EXPECT_EQ(column("method+path"), "GET /a?b=1|512 POST /a b| |0 GET /|1");
  EXPECT_THAT(reading.rows, testing::Each(StartsWith("2026-03-14T12:00:00.000Z")));
  EXPECT_EQ(
      reading.originals[1],
      R"({"client":"2001:db8::1","user":"jo doe","time":"2026-03-14T12:00:00+00:00","method":"POST","path":"/a b",)"
      R"("status":"404","bytes":"-","referrer":"-","agent":"Kit \"7\" é"})");
  EXPECT_THAT(reading.bad,
              ElementsAre(StartsWith("access.log:5: found 'not a request', expected a line of an access log")));
  EXPECT_THAT(failure({{"access.log"}, {{"format", "access"}}}),
              HasSubstr("no column is named 'city', 'price'; the columns are 'client'"));
}

TEST_F(OrdinaryFiles, LinesGiveTheNamedGroupsOfAPattern) {
  const std::map<std::string, std::string> options{
      {"format", "lines"}, {"pattern", R"((?P<time>\S+ \S+) (\w+) \[(?<city>.*)\](?: took (?P<price>\d+))?)"}};
  EXPECT_EQ(rows("app.log",
                 "2026-03-14 12:00:00,120 INFO [caf\xE9] took 7\r\n\n\tat Main\n2026-03-14 12:00:01 WARN [b]", options),
            "café|7 b|");
  EXPECT_THAT(reading.bad, ElementsAre(AllOf(StartsWith("app.log:3"), HasSubstr("events.pattern"))));
  EXPECT_THAT(failure({{"app.log"}, {{"format", "lines"}}}), HasSubstr("named groups of events.pattern"));
  EXPECT_THAT(failure({{"app.log"}, {{"format", "lines"}, {"pattern", "("}}}), HasSubstr("RE2"));
}

TEST_F(OrdinaryFiles, WhoeverPointsAtALogIsToldItsFormat) {
  for (const auto& [text, format] : std::map<std::string, std::string>{
           {access_lines, "events.format=access"}, {"May 14 09:30:05 host cron: started\n", "events.format=lines"}}) {
    for (const std::string path : {"a.log", "a.log.gz", "a.csv"}) {
      write(path, path.ends_with(".gz") ? gzipped(text) : text);
      EXPECT_THAT(failure({{path}}), HasSubstr(format)) << path;
    }
    EXPECT_THAT(read("a.jsonl", text).bad.at(0), HasSubstr(format));
  }
}

}  // namespace
}  // namespace weir::test

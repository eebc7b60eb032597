#include "file_rig.hpp"

namespace weir::test {
namespace {

class Times : public FileTest {
 protected:
  using Options = std::map<std::string, std::string>;

  /// The time that `text` is read as, or why it is refused. It leaves any warnings in `warned`.
  std::string time(const std::string& text, const Options& options = {}) {
    write("a.csv", fmt::format("{}\"{}\",a,1\n", csv_header, text));
    OpenInput input({.addresses = {"a.csv"}, .options = options});
    input.drain();
    warned = fmt::to_string(fmt::join(input.warnings, "\n"));
    return input.read.bad.empty() ? input.read.rows.at(0).substr(0, input.read.rows[0].find('|')) : input.read.bad[0];
  }

  std::string by_pattern(const std::string& text, const std::string& pattern, Options options = {}) {
    options["time_format"] = pattern;
    return time(text, options);
  }

  std::string warned;
};

const std::string half_past_nine = "2024-05-14T09:30:00.000Z";

TEST_F(Times, EveryItemOfAPatternTakesEffect) {
  for (const auto& [text, pattern] :
       std::vector<std::pair<std::string, std::string>>{{"2024-135 09:30", "%Y-%j %R"},
                                                        {"2024-W20-2 09:30", "%G-W%V-%u %H:%M"},
                                                        {"24 20 Tuesday 9:30", "%g %V %A %k:%M"},
                                                        {"2024 19 2 09:30", "%Y %U %w %H:%M"},
                                                        {"2024 20 Tue 09:30", "%Y %W %a %H:%M"},
                                                        {"Tue May 14 09:30:00 2024", "%c"},
                                                        {"20 24 MAY 14th 9:30 a.m.", "%C %y %b %dth %-I:%M %p"},
                                                        {"5/14/24, 9:30\u202FAM", "%D, %l:%M %p"},
                                                        {"2024-05-14T11:30:00+02", "%Y-%m-%d%ET%H:%M:%E*S%Ez"},
                                                        {"1715679000000", "%s%3N"},
                                                        {"100% 2024-05-14 15:00 +0530 IST", "100%% %F %R %z %Z"}}) {
    EXPECT_EQ(by_pattern(text, pattern), half_past_nine) << pattern;
    EXPECT_EQ(warned, "") << pattern;
  }
  EXPECT_EQ(by_pattern("2020-W53-5", "%G-W%V-%u"), "2021-01-01T00:00:00.000Z");
  EXPECT_THAT(by_pattern("2021-W53-5", "%G-W%V-%u"), HasSubstr("real date"));
  EXPECT_THAT(by_pattern("2023-366", "%Y-%j"), HasSubstr("real date"));
  for (const char* pattern : {"%F %T,%3N", "%F %T,%L", "%F %T,%f", "%F %T"}) {
    EXPECT_EQ(by_pattern("2024-05-14 09:30:05,120", pattern), "2024-05-14T09:30:05.120Z") << pattern;
  }
  EXPECT_EQ(by_pattern("Mon 2024-05-14 09:30", "%a %F %R"), half_past_nine);
  EXPECT_THAT(warned, HasSubstr("another date"));
}

TEST_F(Times, APatternThatCannotTakeEffectIsRefused) {
  write("a.csv", csv_header);
  for (const auto& [pattern, words] : std::map<std::string, std::string>{{"%Y-%Q", "'%Q'"},
                                                                         {"%Y-%", "'%'"},
                                                                         {"%G-%m-%d", "%Y for"},
                                                                         {"%Y-W%V", "%G for"},
                                                                         {"yyyy-MM-dd", "strptime"}}) {
    EXPECT_THAT(failure({{"a.csv"}, {{"time_format", pattern}}}),
                AllOf(HasSubstr("events.time_format"), HasSubstr(words)));
  }
}

TEST_F(Times, TheAfternoonIsNotLost) {
  EXPECT_EQ(by_pattern("2024-05-14 01:30 PM", "%F %H:%M %p"), "2024-05-14T13:30:00.000Z");
  EXPECT_EQ(by_pattern("2024-05-14 13:30 PM", "%F %H:%M %p"), "2024-05-14T13:30:00.000Z");
  EXPECT_EQ(by_pattern("2024-05-14 12:30 AM", "%F %H:%M %p"), "2024-05-14T00:30:00.000Z");
  EXPECT_THAT(by_pattern("2024-05-14 13:30 AM", "%F %H:%M %p"), HasSubstr("expected a time"));
  EXPECT_EQ(by_pattern("2024-05-14 12:30", "%F %I:%M"), "2024-05-14T12:30:00.000Z");
  EXPECT_THAT(warned, HasSubstr("no %p"));
}

TEST_F(Times, AZonesNameIsReadOrRefused) {
  const auto named = [&](const std::string& text, const std::string& zone) {
    return by_pattern("2024-05-14 " + text, "%F %R %Z", zone.empty() ? Options{} : Options{{"zone", zone}});
  };
  for (const char* text : {"09:30 UTC", "09:30 gmt", "09:30 Z", "05:30 -04:00", "11:30 UTC+2", "11:30 Europe/Rome"}) {
    EXPECT_EQ(named(text, "Asia/Tokyo"), half_past_nine) << text;
  }
  EXPECT_EQ(named("11:30 CEST", "Europe/Rome"), half_past_nine);
  EXPECT_EQ(named("10:30 CET", "Europe/Rome"), half_past_nine);
  EXPECT_EQ(warned, "");
  EXPECT_THAT(named("11:30 CEST", ""), AllOf(HasSubstr("which 'CEST' is"), HasSubstr("events.zone")));
  EXPECT_THAT(named("11:30 CEST", "Asia/Tokyo"), HasSubstr("there is no 'CEST'"));
  for (const auto& [text, zone] : Options{{"11:30 CEST", "+02:00"}, {"13:30 GST", "Asia/Dubai"}}) {
    EXPECT_EQ(named(text, zone), half_past_nine);
    EXPECT_THAT(warned, HasSubstr("cannot be checked"));
  }
}

TEST_F(Times, AnHourThatOccursTwiceIsCountedUnlessItsZoneIsNamed) {
  write("a.csv",
        csv_header +
            "2024-10-27 01:30:00,a,1\n2024-10-27 02:00:00,a,1\n2024-10-27 02:30,a,$1\n2024-10-27 02:30:00 CET,a,1\n");
  OpenInput input({.addresses = {"a.csv"}, .options = {{"zone", "Europe/Vienna"}}});
  EXPECT_THAT(input.drain().rows, ElementsAre(StartsWith("2024-10-26T23:30"), StartsWith("2024-10-27T00:00"),
                                              StartsWith("2024-10-27T00:30"), StartsWith("2024-10-27T01:30")));
  EXPECT_THAT(input.warnings,
              ElementsAre(AllOf(StartsWith("a.csv:3: field 'time'"), HasSubstr("twice"), HasSubstr("(2 so far)"))));
}

TEST_F(Times, WhatAPatternLacksComesFromTheBase) {
  const Options base{{"time_base", "2023-12-01 12:00"}, {"zone", "Asia/Kolkata"}};
  EXPECT_EQ(by_pattern("Dec 31 23:30", "%b %d %R", base), "2023-12-31T18:00:00.000Z");
  EXPECT_EQ(by_pattern("Jan  1 05:30", "%b %d %R", base), "2024-01-01T00:00:00.000Z");
  EXPECT_EQ(by_pattern("Feb 29 05:30", "%b %d %R", {{"time_base", "2024-03-01"}}), "2028-02-29T05:30:00.000Z");
  EXPECT_EQ(by_pattern("12:00", "%R", base), "2023-12-01T06:30:00.000Z");
  EXPECT_EQ(by_pattern("11:59", "%R", base), "2023-12-02T06:29:00.000Z");
  EXPECT_EQ(by_pattern("Mon 05:30", "%a %R", base), "2023-12-04T00:00:00.000Z");
  EXPECT_EQ(by_pattern("31 05:30", "%d %R", {{"time_base", "2024-02-01"}}), "2024-03-31T05:30:00.000Z");
  EXPECT_EQ(warned, "");
  EXPECT_EQ(by_pattern("Dec 31 23:30", "%b %d %R"), "1970-12-31T23:30:00.000Z");
  EXPECT_THAT(warned, AllOf(HasSubstr("no year"), HasSubstr("events.time_base")));
}

TEST_F(Times, ALiveInputTakesTheNearestInstant) {
  const auto now = std::chrono::floor<std::chrono::minutes>(std::chrono::system_clock::now());
  for (const int hours : {-24 * 150, -11, 11, 24 * 150}) {
    const std::string written = format_time(now + std::chrono::hours(hours));
    const bool has_date = std::abs(hours) > 12;
    EXPECT_EQ(by_pattern(has_date ? written.substr(5, 11) : written.substr(11, 5), has_date ? "%m-%dT%R" : "%R",
                         {{"follow", "true"}}),
              written);
  }
}

TEST_F(Times, DigitsThatAreNoEpochNumberAreNamed) {
  const auto names_both = AllOf(HasSubstr("time_unit"), HasSubstr("time_format"));
  EXPECT_THAT(time("202405140930"), StartsWith("1976"));
  EXPECT_THAT(warned, AllOf(HasSubstr("'202405140930'"), HasSubstr("time_format=%Y%m%d%H%M'"), names_both));
  EXPECT_THAT(time("133601526000000000"), StartsWith("1974"));
  EXPECT_THAT(warned, AllOf(HasSubstr("time_unit=filetime"), names_both));
  EXPECT_THAT(time("20240514093000"), AllOf(HasSubstr("'20240514093000'"), HasSubstr("=%Y%m%d%H%M%S'"), names_both));
  EXPECT_THAT(time("45426.375"), AllOf(HasSubstr("'45426.375'"), HasSubstr("time_unit=excel"), names_both));

  EXPECT_EQ(time("133601526000000000", {{"time_unit", "filetime"}}), half_past_nine);
  EXPECT_EQ(time("45426.39583333", {{"time_unit", "excel"}}), half_past_nine);
  EXPECT_EQ(time("45426,479166667", {{"time_unit", "excel"}, {"zone", "Europe/Rome"}}), half_past_nine);
  EXPECT_THAT(time("500000000", {{"time_unit", "s"}}), StartsWith("1985"));
  EXPECT_EQ(warned, "");
}

TEST_F(Times, TheSpellingsOfJavaAndGoAreRead) {
  for (const char* text :
       {"2024-05-14T11:30+02:00[Europe/Rome]", "2024-05-14T09:30:00Z[UTC]", "2024-05-14T11:30[Europe/Rome]",
        "2024-05-14 09:30:00 +0000 UTC m=+0.004", "2024-05-14 12:30:00 +0300 +03", "2024-05-14 11:30:00 +0200 CEST"}) {
    EXPECT_EQ(time(text), half_past_nine) << text;
  }
  EXPECT_EQ(time("2024-05-14T24:00"), "2024-05-15T00:00:00.000Z");
  EXPECT_EQ(by_pattern("14.05.2024 24:00:00", "%d.%m.%Y %T"), "2024-05-15T00:00:00.000Z");
  EXPECT_THAT(time("2024-05-14T24:00:01"), HasSubstr("expected"));
}

TEST_F(Times, ThePatternThatAMessageOffersReadsTheTime) {
  for (const char* text :
       {"14/05/2024 09:30", "5/14/24 9:30:00 AM", "14/May/2024:11:30:00 +0200", "Tue, 14 May 2024 09:30:00 GMT",
        "2024-05-14 09:30:00 AM", "May 14, 2024, 9:30 AM", "20240514093000"}) {
    const std::string message = time(text);
    const std::size_t start = message.find("time_format=") + std::string_view("time_format=").size();
    EXPECT_EQ(by_pattern(text, message.substr(start, message.find('\'', start) - start)), half_past_nine) << message;
  }
  EXPECT_THAT(time("04/05/2024 09:30"), AllOf(HasSubstr("=%d/%m/%Y %H:%M' or"), HasSubstr("=%m/%d/%Y %H:%M'")));
  EXPECT_THAT(time("May 14 09:30:00"), AllOf(HasSubstr("=%b %d %H:%M:%S'"), HasSubstr("time_base")));
}

TEST_F(Times, ADateAndATimeAreJoinedAndSuggestedByTheFilesOwnNames) {
  write("a.csv", "Day,Clock,city,price\n2024-05-14,09:30:00,a,1\n");
  write("a.jsonl", R"({"Day":"2024-05-14","Clock":"09:30:00","city":"a","price":1})"
                   "\n");
  for (const char* path : {"a.csv", "a.jsonl"}) {
    const auto said = [&](const std::string& field, Options options = {}) {
      OpenInput input({.addresses = {path, path}, .options = std::move(options), .schema = priced_sale_schema(field)});
      input.drain();
      return fmt::format("{}{}", fmt::join(input.read.bad, ""), fmt::join(input.warnings, "")) +
             (input.read.rows.empty() ? "" : input.read.rows[0]);
    };
    EXPECT_EQ(said("Day+Clock"), half_past_nine + "|a|1");
    EXPECT_THAT(said("Day"), HasSubstr("'Day+Clock'"));
    EXPECT_THAT(said("Clock"), HasSubstr("'Day+Clock'"));
    EXPECT_THAT(said("Clock", {{"time_format", "%T"}}), AllOf(HasSubstr("'Day+Clock'"), HasSubstr("time_base")));
  }
  write("a.csv", "a+b,a,b,city,price\n2024-05-14,1,2,x,1\n");
  OpenInput input({.addresses = {"a.csv"}, .schema = priced_sale_schema("a+b")});
  EXPECT_THAT(input.drain().rows, ElementsAre(StartsWith("2024-05-14T00:00")));
  EXPECT_THAT(input.warnings, IsEmpty());
}

}  // namespace
}  // namespace weir::test

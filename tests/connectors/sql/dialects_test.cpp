// What each database does in its own way: addresses, types, rights and files. Also the stored forms.
#include <cmath>
#include <limits>

#include "connectors/sql/table_harness.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

struct Everything {
  std::string text = "a";
  bool flag = true;
  std::int8_t tiny = -128;
  std::uint16_t small = 65535;
  std::int64_t big = INT64_MIN;
  std::uint64_t huge = UINT64_MAX;
  float narrow = 0.1F;
  double wide = 1.0 / 4;
  Decimal money = Decimal::from_units(12'340'000'000);
  Time when = noon(1ms);
  Duration wait = -(100h + 61s + 5us);
  std::optional<std::int32_t> absent;
  Change change = Change::correction;
  Time at = noon(-1us);
};

Schema everything_schema() {
  using E = Everything;
  return {{{"text", FieldType::text, false, offsetof(E, text)},
           {"flag", FieldType::boolean, false, offsetof(E, flag)},
           {"tiny", FieldType::int8, false, offsetof(E, tiny)},
           {"small", FieldType::uint16, false, offsetof(E, small)},
           {"big", FieldType::int64, false, offsetof(E, big)},
           {"huge", FieldType::uint64, false, offsetof(E, huge)},
           {"narrow", FieldType::float32, false, offsetof(E, narrow)},
           {"wide", FieldType::float64, false, offsetof(E, wide)},
           {"money", FieldType::decimal, false, offsetof(E, money)},
           {"when", FieldType::time, false, offsetof(E, when)},
           {"wait", FieldType::duration, false, offsetof(E, wait)},
           {"absent", FieldType::int32, true, offsetof(E, absent)},
           {"change", FieldType::change, false, offsetof(E, change)}},
          sizeof(E),
          {},
          {0, 9}};
}

constexpr const char* everything_in_sqlite =
    "a|1|-128|65535|-9223372036854775808|18446744073709551615|0.1|0.25|12.34|2026-03-14T12:00:00.001Z|-360061000005|"
    "NULL|correction|2026-03-14T11:59:59.999999Z";

std::string table_fixture(const std::string& name) {
  return file_bytes(WEIR_SOURCE_DIR "/tests/connectors/sql/fixtures/" + name);
}

TEST_F(Sqlite, EveryTypeHasItsColumn) {
  commit<Everything>(*opened(fresh(everything_schema())), 1, {{}});
  EXPECT_THAT(sql("SELECT * FROM t"), ElementsAre(everything_in_sqlite));
  EXPECT_THAT(sql("SELECT typeof(flag), typeof(huge), typeof(narrow), typeof(money), typeof(wait), "
                  "datetime(event_time, '-1 hour') LIKE '2026-03-14 1%' FROM t"),
              ElementsAre("integer|text|real|real|integer|1"));
  EXPECT_THAT(sql("SELECT name FROM pragma_table_info('t') WHERE pk"), ElementsAre("text", "when"));
  EXPECT_EQ(refusal(resumed(fresh(everything_schema()), 1)), "no error");
}

TEST_F(Postgres, EveryTypeHasItsColumn) {
  commit<Everything>(*opened(fresh(everything_schema())), 1, {{}});
  EXPECT_THAT(
      sql("SELECT * FROM t"),
      ElementsAre("a|t|-128|65535|-9223372036854775808|18446744073709551615|0.1|0.25|12.34|"
                  "2026-03-14 12:00:00.001+00|-100:01:01.000005|NULL|correction|2026-03-14 11:59:59.999999+00"));
  EXPECT_THAT(
      sql("SELECT string_agg(udt_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns "
          "WHERE table_name = 't'"),
      ElementsAre("text bool int2 int4 int8 numeric float4 float8 numeric timestamptz interval int4 text timestamptz"));
  EXPECT_EQ(refusal(resumed(fresh(everything_schema()), 1)), "no error");
}

// The fixtures stand for users' data: never regenerate them. A new form gets a new pair of files.
TEST_F(Sqlite, TheFirstStoredFormsStillResume) {
  sql(table_fixture("tables-1.sql"));
  HeldRows pending(9);
  pending.blocks.push_back(table_fixture("pending-1.bin"));
  const auto sink = opened(resumed(fresh(everything_schema()), 4, 9));
  sink->commit(pending);
  EXPECT_THAT(sql("SELECT * FROM t"), ElementsAre(everything_in_sqlite, ::testing::StartsWith("kept|")));
  EXPECT_EQ(sink->state(), "table 1");
}

TEST_F(Sqlite, DamagedPendingRowsAreAnError) {
  const std::string bytes = table_fixture("pending-1.bin");
  ASSERT_GT(bytes.size(), 100U);
  std::string later = bytes;
  later[0] = 2;
  for (const auto& [block, message] :
       {std::pair(bytes.substr(0, bytes.size() - 1), "cut short"), {later, "later release"}}) {
    HeldRows pending(1);
    pending.blocks.push_back(block);
    EXPECT_THAT(error_of([&] { opened(fresh(everything_schema()))->commit(pending); }), HasSubstr(message));
    EXPECT_THAT(sql("SELECT * FROM t"), IsEmpty());
  }
}

TEST_F(Sqlite, CheckingAndResumingLeaveTheFileAsItIs) {
  EXPECT_EQ(refusal(fresh()), "no error");
  EXPECT_TRUE(std::filesystem::is_empty(folder()));

  commit(*opened(fresh()), 1, {{"a", 1}});
  const std::string before = file_bytes(file());
  EXPECT_THAT(refusal(resumed(fresh(), 7)), HasSubstr("behind"));
  commit(*opened(resumed(fresh(), 0, 1)), 1, {{"a", 1}});
  EXPECT_TRUE(file_bytes(file()) == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder()), {}), 1);
}

TEST_F(Sqlite, AReaderDoesNotHoldUpACommit) {
  const auto sink = opened(fresh());
  SqliteClient reader(file());
  reader.query("BEGIN; SELECT * FROM t");
  stop.request_stop();
  commit(*sink, 1, {{"a", 1}});
  EXPECT_THAT(tallies(), ElementsAre("a|1"));
}

TEST_F(Sqlite, AFileThatCannotTakeRowsIsNamed) {
  EXPECT_THAT(refusal(fresh(), "sqlite:" + file() + "/x.db?table=t"),
              AllOf(HasSubstr(file()), HasSubstr("No such file")));
  std::ofstream(file()) << std::string(200, 'x');
  EXPECT_THAT(refusal(fresh()), AllOf(HasSubstr(file()), HasSubstr("not a database")));

  reset();
  const auto sink = opened(fresh());
  std::filesystem::remove(file());
  EXPECT_THAT(error_of([&] { commit(*sink, 1, {{"a", 1}}); }), HasSubstr("deleted or moved"));
}

TEST_F(Sqlite, NamesMatchWhateverTheirCase) {
  sql("CREATE TABLE T (Show TEXT PRIMARY KEY, TICKETS INT, Change, Event_Time DATETIME)");
  commit(*opened(fresh()), 1, {{"a", 1}, {"a", 2}});
  EXPECT_THAT(tallies(), ElementsAre("a|2"));
  Schema schema = tally_schema(true);
  schema.fields[1].name = "SHOW";
  EXPECT_THAT(refusal(fresh(schema), address("u")), HasSubstr("two fields need the column \"SHOW\""));
}

TEST_F(Sqlite, NoColumnRoundsADecimalOrLosesANan) {
  for (const std::string type : {"NUMERIC", "TEXT"}) {
    sql(fmt::format("CREATE TABLE as_{0} (value {0}, event_time TEXT)", type));
    commit<Single<Decimal>>(*opened(fresh(Single<Decimal>::schema(FieldType::decimal)), address("as_" + type)), 1,
                            {{Decimal::parse("12345678901.123456789")}, {Decimal::parse("2.5")}});
    EXPECT_THAT(sql("SELECT value FROM as_" + type), ElementsAre("12345678901.123456789", "2.5"));
  }
  commit<Single<double>>(*opened(fresh(Single<double>::schema(FieldType::float64))), 1, {{NAN}, {-INFINITY}});
  EXPECT_THAT(sql("SELECT value FROM t"), ElementsAre("-Inf", "NaN"));
  EXPECT_THAT(refusal(fresh(Single<Decimal>::schema(FieldType::decimal))), HasSubstr("\"value\" has the type REAL"));
}

TEST_F(Postgres, ValuesAtTheEdgesAreKept) {
  commit<Single<double>>(*opened(fresh(Single<double>::schema(FieldType::float64))), 1,
                         {{-NAN}, {-INFINITY}, {std::numeric_limits<double>::denorm_min()}});
  EXPECT_THAT(sql("SELECT value FROM t"), ElementsAre("-Infinity", "5e-324", "NaN"));
  commit<Single<Time>>(*opened(fresh(Single<Time>::schema(FieldType::time)), address("times")), 1,
                       {{detail::earliest_time - 1s}, {detail::latest_time + 1us}, {detail::plus_infinity}});
  EXPECT_THAT(sql("SELECT value FROM times"),
              ElementsAre("0001-12-31 23:59:59+00 BC", "10000-01-01 00:00:00+00", "infinity"));
}

TEST_F(Postgres, KeysTooLongToIndexAreCutAndStayDistinct) {
  std::string noise;
  for (std::uint64_t state = 1; noise.size() < 20'000; state = (state * 6364136223846793005U) + 1) {
    noise += fmt::format("{:x}", state >> 32);
  }
  std::string accents;
  while (accents.size() < 3000) accents += "é";
  const auto sink = opened(fresh());
  commit(*sink, 1, {{noise + "a", 1}, {noise + "b", 2}, {noise + "c", 3}, {noise.substr(0, 2568), 4}, {accents, 5}});
  commit(*sink, 2, {{noise + "a", 6}, {noise + "b", 2, Change::retraction}});
  EXPECT_THAT(sql("SELECT tickets, octet_length(show), show ~ '[.]{3}[0-9a-f]{32}$' FROM t"),
              ElementsAre("3|2568|t", "4|2568|f", "5|2567|t", "6|2568|t"));
  EXPECT_THAT(warnings, HasSubstr("too long"));
}

TEST_F(Postgres, AColumnThatWouldRoundOrOverflowIsRefused) {
  const auto takes = [&](FieldType type, const std::string& column) {
    sql(fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t (value {}, event_time timestamptz)", column));
    return refusal(fresh(Single<int>::schema(type))) == "no error";
  };
  sql("CREATE DOMAIN amount AS numeric(38, 9)");
  EXPECT_TRUE(takes(FieldType::decimal, "amount"));
  EXPECT_TRUE(takes(FieldType::int32, "bigint"));
  EXPECT_FALSE(takes(FieldType::decimal, "numeric(40, 2)"));
  EXPECT_FALSE(takes(FieldType::decimal, "numeric(38, 9)[]"));
  EXPECT_FALSE(takes(FieldType::int64, "integer"));
  EXPECT_FALSE(takes(FieldType::text, "varchar(10)"));
  EXPECT_FALSE(takes(FieldType::time, "timestamptz(3)"));

  sql("DROP TABLE t; CREATE TABLE t (value text UNIQUE, event_time timestamptz)");
  Schema nullable_key = Single<std::string>::schema(FieldType::text);
  nullable_key.key_fields = {0};
  EXPECT_THAT(refusal(fresh(nullable_key)), HasSubstr("NULLS NOT DISTINCT"));
}

TEST_F(Postgres, NamesThatTheServerWouldCutOrRefuseAreRefusedFirst) {
  for (const std::string& name : {std::string(64, 'n'), std::string("xmin")}) {
    Schema schema = tally_schema(true);
    schema.fields[1].name = name;
    EXPECT_THAT(refusal(fresh(schema)), HasSubstr("column \"" + name));
  }
  EXPECT_THAT(refusal(fresh(), address(std::string(64, 't'))), HasSubstr("longer than the 63 bytes"));
  EXPECT_EQ(refusal(fresh(), address(std::string(63, 't'))), "no error");
  EXPECT_THAT(table_names(), IsEmpty());
}

TEST_F(Postgres, TheCommitTableLivesInTheTablesSchema) {
  EXPECT_THAT(refusal(fresh(), address("Night.t")), HasSubstr("schema \"Night\" does not exist"));
  sql("CREATE SCHEMA \"Night\"");
  commit(*opened(fresh(), address("Night.t")), 1, {{"a", 1}});
  const std::string by_search_path = address() + "&options=-csearch_path%3Dpublic,%22Night%22";
  commit(*opened(resumed(fresh(), 1), by_search_path), 2, {{"b", 2}});
  EXPECT_THAT(sql("SELECT show, commit_id FROM \"Night\".t, \"Night\".weir_commits"), ElementsAre("a|2", "b|2"));
  EXPECT_THAT(table_names(), IsEmpty());
  sql("DROP SCHEMA \"Night\" CASCADE");
}

TEST_F(Postgres, AMissingRightIsFoundByCheck) {
  sql("DROP ROLE IF EXISTS clerk; CREATE ROLE clerk LOGIN PASSWORD 'p@ss/w?rd'; GRANT USAGE ON SCHEMA public TO clerk");
  const std::string where =
      fmt::format("postgres://clerk:p%40ss%2Fw%3Frd@127.0.0.1:{}/postgres?table=t", postgres_server().port());
  EXPECT_THAT(refusal(fresh(), where), HasSubstr("right to CREATE"));
  static_cast<void>(opened(fresh()));
  sql("GRANT SELECT, INSERT, UPDATE ON t TO clerk; GRANT ALL ON weir_commits TO clerk");
  EXPECT_THAT(refusal(fresh(), where), HasSubstr("right to DELETE"));
  sql("GRANT DELETE ON t TO clerk");
  commit(*opened(fresh(), where), 1, {{"a", 1}});
  EXPECT_THAT(tallies(), ElementsAre("a|1"));
}

TEST_F(Postgres, AWrongPasswordFailsTheStartAndIsNotShown) {
  const std::string server = fmt::format("127.0.0.1:{}/postgres?table=t", postgres_server().port());
  for (const std::string& where :
       {"postgresql://nobody:hunter2@" + server, "postgresql://" + server + "&user=nobody&password=hunter2"}) {
    EXPECT_THAT(refusal(fresh(), where), AllOf(HasSubstr("authentication failed"), Not(HasSubstr("hunter2"))));
  }
  EXPECT_EQ(failures, 0);
}

TEST(TableAddresses, AWrongOneIsAUsageErrorThatShowsNoPassword) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"postgresql://u:hunter2@h/db", "add ?table=NAME"},
      {"postgresql://u:hunter2%zz@h/db?table=t", "invalid percent-encoded token"},
      {"postgresql://u:hunter2%00@h/db?table=t", "forbidden value"},
      {"postgresql://u:hunter2@[::1/db?table=t", "not a PostgreSQL URL"},
      {"postgresql://u:a@hunter2@h/db?table=t", "%40"},
      {"postgresql://u:hunter2/a@h/db?table=t", "%2F"},
      {"postgresql://u:hunter2/db?table=t", "port is not a number"},
      {"postgresql://h/db?table=t&password=a&hunter2", "not a PostgreSQL URL"},
      {"postgresql://h/db?table=t&password=a&hunter2=b", "invalid URI query parameter"},
      {"postgresql://u:hunter2@h/db?table=.t", "SCHEMA.NAME"},
      {"postgresql:u:hunter2@h?table=t", "expected postgresql://"},
      {"sqlite:?table=t", "sqlite:FILE"},
      {"sqlite:a.db?table=t&mode=ro", "sqlite:FILE"},
      {"sqlite:a.db?table=t&table=u", "more than one"},
      {"sqlite:a.db?table=t%0", "%25"},
      {"sqlite:a.db?table=t%00", "NUL"},
      {"sqlite:a.db?table=Weir_Commits", "choose another"},
      {"sqlite:a.db?table=sqlite_x", "choose another"}};
  for (const auto& [where, expected] : cases) {
    const auto make = [&address = where] {
      detail::PortOptions options("results");
      return address.starts_with("sqlite") ? make_sqlite_sink(address, options)
                                           : make_postgresql_sink(address, options);
    };
    EXPECT_THAT(make, ::testing::ThrowsMessage<UsageError>(
                          AllOf(HasSubstr("results"), HasSubstr(expected), Not(HasSubstr("hunter2")))))
        << where;
  }
}

}  // namespace
}  // namespace weir::test

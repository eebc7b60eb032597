// What a table promises, whichever database holds it.
#include <future>
#include <map>
#include <random>

#include "connectors/sql/table_harness.hpp"
#include "weir/detail/schema_of.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

using Tables = EitherDatabase;
INSTANTIATE_TEST_SUITE_P(Both, Tables, ::testing::Values(Engine::sqlite, Engine::postgres),
                         ::testing::PrintToStringParamName());

TEST_P(Tables, RandomUpsertsAndRetractionsApplyInOrder) {
  std::mt19937 random(7);
  std::map<std::string, std::int64_t> model;
  const auto sink = opened(fresh());
  for (std::uint64_t id = 1; id < 60; id += 3) {
    std::vector<Tally> rows(1 + (random() % 40));
    for (Tally& row : rows) {
      row = {fmt::format("k{}", random() % 9), static_cast<std::int64_t>(random()), static_cast<Change>(random() % 3)};
      model[row.show] = row.tickets;
      if (row.change == Change::retraction) model.erase(row.show);
    }
    commit(*sink, id, rows);
    Lines expected;
    for (const auto& [show, tickets] : model) expected.push_back(fmt::format("{}|{}", show, tickets));
    ASSERT_EQ(tallies(), expected) << "after commit " << id;
  }
}

TEST_P(Tables, WithoutAKeyEveryRowIsAppended) {
  commit(*opened(fresh(tally_schema(false))), 1, {{"a", 1}, {"a", 1}, {"a", 1, Change::retraction}});
  EXPECT_THAT(sql("SELECT show, change FROM t"), ElementsAre("a|result", "a|result", "a|retraction"));
}

TEST_P(Tables, AnAbsentKeyIsAKeyOfItsOwn) {
  struct Row {
    std::optional<std::string> show;
    std::int64_t tickets;
    Change change;
    Time at = noon();
  };
  const Schema schema{{{"show", FieldType::text, true, offsetof(Row, show)},
                       {"tickets", FieldType::int64, false, offsetof(Row, tickets)},
                       {"change", FieldType::change, false, offsetof(Row, change)}},
                      sizeof(Row),
                      {},
                      {0}};
  commit<Row>(*opened(fresh(schema)), 1, {{{}, 1, Change::result}, {"", 2, Change::result}, {{}, 3, Change::result}});
  const auto sink = opened(resumed(fresh(schema), 1));
  commit<Row>(*sink, 2, {{{}, 4, Change::correction}});
  EXPECT_THAT(tallies(), ElementsAre("NULL|4", "|2"));
  commit<Row>(*sink, 3, {{{}, 4, Change::retraction}});
  EXPECT_THAT(tallies(), ElementsAre("|2"));
}

TEST_P(Tables, NamesAndValuesStayText) {
  Schema schema = tally_schema(true);
  schema.fields[0].name = "a \"b\"; $1 ?";
  const Lines shows{"'); DROP TABLE t; --", "007", "NULL", "\\.", "\\N", "a\tb\r\nc\\1", "नमस्ते"};
  std::vector<Tally> rows;
  rows.reserve(shows.size());
  for (const std::string& show : shows) rows.push_back({show});
  const std::string where = address("X%22;%20drop%20table%20y%26'");
  commit(*opened(fresh(schema), where), 1, rows);
  EXPECT_EQ(refusal(resumed(fresh(schema), 1), where), "no error");
  EXPECT_EQ(sql(R"(SELECT "a ""b""; $1 ?" FROM "X""; drop table y&'")"), shows);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_P(Tables, BytesThatAreNotTextAreEscapedAndStayDistinct) {
  commit(*opened(fresh()), 1, {{"a\0b"s, 1}, {"caf\xe9", 2}, {"caf\xe8", 3}, {"café", 4}});
  EXPECT_THAT(tallies(), ElementsAre("a\\x00b|1", "caf\\xe8|3", "caf\\xe9|2", "café|4"));
  EXPECT_THAT(warnings, HasSubstr("\\xNN"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

TEST_P(Tables, DecimalsAndUnsignedNumbersAreExact) {
  Lines numbers{"-0.5",
                "-99999999999999999999.999999999",
                "0.3",
                "1234567.123456789",
                "5000",
                "9223372036854775808",
                "999999.999999999"};
  std::vector<Single<Decimal>> rows;
  rows.reserve(numbers.size());
  for (const std::string& number : numbers) rows.push_back({Decimal::parse(number)});
  commit(*opened(fresh(Single<Decimal>::schema(FieldType::decimal))), 1, rows);
  EXPECT_EQ(sql("SELECT value FROM t"), numbers);
  EXPECT_THAT(sql("SELECT value FROM t WHERE value BETWEEN 0.3 AND 10000"), ElementsAre("0.3", "5000"));

  using Unsigned = Single<std::uint64_t>;
  commit<Unsigned>(*opened(fresh(Unsigned::schema(FieldType::uint64)), address("u")), 1, {{UINT64_MAX}, {7}, {}});
  EXPECT_THAT(sql("SELECT value FROM u"), ElementsAre("18446744073709551615", "7", "NULL"));
}

enum class Grade : std::uint8_t { low, high };
WEIR_ENUM(Grade, low, high)

struct Graded {
  Grade grade{};
  std::optional<Grade> earlier;
  Time at{};
};
WEIR_RECORD(Graded, grade, earlier)

TEST_P(Tables, AnEnumIsStoredByName) {
  commit<Graded>(*opened(fresh(detail::schema_of<Graded>())), 1,
                 {{Grade::high, Grade::low}, {Grade::low, std::nullopt}});
  EXPECT_THAT(sql("SELECT grade, earlier FROM t"), ElementsAre("high|low", "low|NULL"));
}

TEST_P(Tables, JsonFieldsAreStoredAsJson) {
  Schema schema = tally_schema(false);
  schema.fields[0].type = FieldType::json;
  // A weir::Json is nothing but its text.
  static_assert(sizeof(Json) == sizeof(std::string));
  schema.fields[0].describe = detail::nested_type_of<Json>;
  commit(*opened(fresh(schema)), 1, {{R"(["a\u0000b"])", 1}, {R"(["\\u0000"])", 2}, {"null", 3}});
  EXPECT_THAT(sql("SELECT tickets, show ->> 0, show IS NULL AND tickets = 3 FROM t"),
              ElementsAre(::testing::StartsWith("1|a\\x00b|"), ::testing::StartsWith("2|\\u0000|"),
                          on_postgres() ? "3|NULL|t" : "3|NULL|1"));
}

TEST_P(Tables, AFieldCalledEventTimeKeepsItsColumn) {
  Schema schema = tally_schema(false);
  schema.fields[0].name = "event_time";
  commit(*opened(fresh(schema)), 1, {{"matinee", 1, {}, noon(-1s)}, {"evening", 2}});
  opened(replacing(fresh(schema), noon(), noon(1s)))->close(true);
  EXPECT_THAT(sql("SELECT event_time FROM t WHERE weir_event_time IS NOT NULL"), ElementsAre("matinee"));
}

TEST_P(Tables, ATableThatDoesNotFitIsRefusedByColumn) {
  sql("CREATE TABLE t (show TEXT, tickets REAL, seat TEXT NOT NULL, note TEXT, "
      "change TEXT GENERATED ALWAYS AS (note) STORED, UNIQUE (show, seat))");
  EXPECT_THAT(refusal(fresh()),
              AllOf(HasSubstr("table \"t\""), HasSubstr("\"tickets\" has the type"), HasSubstr("\"seat\" is NOT NULL"),
                    HasSubstr("\"change\" is generated"), HasSubstr("\"event_time\" is missing"),
                    HasSubstr("on exactly (\"show\")"), Not(HasSubstr("note"))));
  sql("CREATE TABLE strict_values (value BIGINT NOT NULL, event_time TIMESTAMP); CREATE VIEW v AS SELECT 1");
  EXPECT_THAT(refusal(fresh(Single<std::int64_t>::schema(FieldType::int64)), address("strict_values")),
              HasSubstr("\"value\" cannot be NULL"));
  EXPECT_THAT(refusal(fresh(), address("v")), HasSubstr(on_postgres() ? "not a table" : "existing view"));
  EXPECT_THAT(table_names(), ElementsAre("strict_values", "t"));
}

TEST_P(Tables, AUsersOwnTableKeepsItsOtherColumns) {
  sql("CREATE TABLE t (note TEXT NOT NULL DEFAULT 'new', event_time TIMESTAMP, change VARCHAR, tickets NUMERIC, "
      "show TEXT); CREATE UNIQUE INDEX by_show ON t (show); INSERT INTO t (note, show) VALUES ('mine', 'a')");
  commit(*opened(fresh()), 1, {{"a", 1}, {"b", 2}});
  EXPECT_THAT(sql("SELECT show, tickets, note FROM t"), ElementsAre("a|1|mine", "b|2|new"));
}

TEST_P(Tables, ARowThatTheTableRejectsFailsTheWholeCommit) {
  sql("CREATE TABLE t (show TEXT, tickets BIGINT CONSTRAINT few CHECK (tickets < 9), change TEXT, event_time "
      "TIMESTAMP)");
  const SinkStart start = fresh(tally_schema(false));
  const auto sink = opened(start);
  EXPECT_THAT(error_of([&] { commit(*sink, 1, {{"a", 1}, {"b", 10}}); }),
              AllOf(HasSubstr("table \"t\""), HasSubstr("few")));
  EXPECT_THAT(tallies(), IsEmpty());
  EXPECT_THAT(sql("SELECT commit_id FROM weir_commits"), ElementsAre("0"));
  EXPECT_EQ(failures, 0);
}

TEST_P(Tables, ACheckpointThatDisagreesIsRefused) {
  const SinkStart start = fresh();
  commit(*opened(start), 5, {{"a", 1}});
  EXPECT_EQ(refusal(resumed(start, 5)), "no error");
  EXPECT_EQ(refusal(resumed(start, 5, 8)), "no error");
  EXPECT_EQ(refusal(resumed(start, 0, 5)), "no error");
  EXPECT_THAT(refusal(resumed(start, 2, 3)), HasSubstr("ahead of the checkpoint"));
  EXPECT_THAT(refusal(resumed(start, 0)), HasSubstr("ahead of the checkpoint"));
  EXPECT_THAT(refusal(resumed(start, 6, 8)), HasSubstr("behind the checkpoint"));
  EXPECT_THAT(refusal(resumed(fresh(tally_schema(true), "second"), 5)), HasSubstr("another run"));
  EXPECT_THAT(refusal(resumed(fresh(tally_schema(true), "second"), 0, 5)), HasSubstr("another run"));
  EXPECT_THAT(refusal(resumed(start, 5), address("other")), HasSubstr("does not exist"));

  SinkStart renamed = resumed(start, 5);
  renamed.port.job = "other";
  EXPECT_THAT(refusal(renamed), HasSubstr("no commit of the job 'other'"));
  sql("DROP TABLE t");
  EXPECT_THAT(refusal(resumed(start, 5)), HasSubstr("does not exist"));
  EXPECT_THAT(refusal(resumed(start, 0, 5)), HasSubstr("does not exist"));
}

TEST_P(Tables, ACheckAllowsATableThatHasMovedOnOnlyBesideTheLiveJob) {
  const auto live = opened(fresh());
  commit(*live, 5, {{"a", 1}});
  SinkStart start = resumed(fresh(), 2, 3);
  start.port.check_only = true;
  EXPECT_THAT(refusal(start), ::testing::AllOf(HasSubstr("ahead of the checkpoint"), HasSubstr("--from")));
  start.port.beside_live_job = true;
  EXPECT_EQ(refusal(start), "no error");
  commit(*live, 6, {{"a", 2}});
  EXPECT_THAT(tallies(), ElementsAre("a|2"));
}

TEST_P(Tables, AFreshStartFencesTheEarlierRun) {
  const auto earlier = opened(fresh());
  commit(*earlier, 1, {{"a", 1}});
  const auto later = opened(fresh(tally_schema(true), "second"));
  EXPECT_THAT(error_of([&] { commit(*earlier, 2, {{"b", 2}}); }), HasSubstr("another run"));
  commit(*later, 1, {{"c", 3}});
  EXPECT_THAT(tallies(), ElementsAre("a|1", "c|3"));
}

TEST_F(Postgres, AShardsFormerOwnerCanNeitherCommitNorOpen) {
  const auto owned_by = [](SinkStart start, std::uint64_t owner) {
    start.port.owner = detail::ShardOwner{owner, [] {}};
    return start;
  };
  const auto former = opened(owned_by(fresh(), 7));
  commit(*former, 1, {{"a", 1}});
  const auto present = opened(owned_by(resumed(fresh(), 1), 9));
  EXPECT_THAT(error_of([&] { commit(*former, 2, {{"b", 2}}); }), HasSubstr("a later owner"));
  EXPECT_THAT(error_of([&] { (void)opened(owned_by(fresh(), 8)); }), HasSubstr("a later owner"));
  commit(*present, 2, {{"c", 3}});
  EXPECT_THAT(tallies(), ElementsAre("a|1", "c|3"));
}

TEST_P(Tables, ADatabaseThatLostACommitStopsTheJob) {
  const auto sink = opened(fresh());
  commit(*sink, 2, {{"a", 1}});
  sql("UPDATE weir_commits SET commit_id = 1");
  EXPECT_THAT(error_of([&] { commit(*sink, 3, {{"b", 2}}); }), HasSubstr("behind the checkpoint"));
}

TEST_P(Tables, ShardsAndOutputsStartTogetherAndKeepTheirOwnRecords) {
  std::vector<std::future<void>> writers;
  for (std::uint32_t index = 0; index < 4; ++index) {
    SinkStart start = fresh(tally_schema(false), fmt::format("run{}", index));
    start.port.shard = {index % 2, 2};
    start.port.name = index < 2 ? "left" : "right";
    writers.push_back(std::async(std::launch::async, [this, start] {
      const auto sink = opened(start);
      for (std::uint64_t id = 1; id <= 5; ++id) commit(*sink, id, {{start.run_id, 1}});
    }));
  }
  for (auto& writer : writers) writer.get();
  EXPECT_THAT(sql("SELECT show, count(*) FROM t GROUP BY show"), ElementsAre("run0|5", "run1|5", "run2|5", "run3|5"));
  EXPECT_THAT(sql("SELECT output, shard, commit_id FROM weir_commits"),
              ElementsAre("left|0/2|5", "left|1/2|5", "right|0/2|5", "right|1/2|5"));
}

TEST_P(Tables, ARecountDeletesNothingAndLeavesTheLiveRecord) {
  const auto live = opened(fresh());
  commit(*live, 1, {{"a", 1}, {"b", 1}});
  SinkStart start = fresh(tally_schema(true), "nightly");
  start.port.recount = true;
  commit(*opened(start), 1, {{"b", 2}});
  const auto unsaved = opened(without_checkpoints(start));
  commit(*unsaved, 1, {{"c", 3}});
  unsaved->close(true);
  commit(*live, 2, {{"d", 4}});
  EXPECT_THAT(tallies(), ElementsAre("a|1", "b|2", "c|3", "d|4"));
  EXPECT_THAT(sql("SELECT writer, commit_id FROM weir_commits"), ElementsAre("live|2", "recount|1"));
}

TEST_P(Tables, ReplaceSwapsItsSpanAtTheEndBesideTheLiveJob) {
  for (const bool keyed : {true, false}) {
    reset();
    const SinkStart start = fresh(tally_schema(keyed));
    const std::vector<Tally> first{{"before", 1, {}, noon(-1us)}, {"a", 1}, {"gone", 1, {}, noon(1h - 1us)}};
    const auto live = opened(start);
    commit(*live, 1, first);
    const auto recount = opened(replacing(start, noon(), noon(1h)));
    commit(*recount, 1, {{"a", 2}});
    commit(*live, 2, {{"after", 1, {}, noon(1h)}});
    commit(*recount, 2, {{"new", 2}});
    EXPECT_THAT(tallies(), ElementsAre("after|1", "a|1", "before|1", "gone|1"));
    recount->close(true);
    EXPECT_THAT(tallies(), ElementsAre("after|1", "a|2", "before|1", "new|2"));

    commit(*opened(resumed(start, 1, 2)), 2, first);
    EXPECT_THAT(tallies(), ElementsAre("after|1", "a|2", "before|1", "new|2"));
    EXPECT_THAT(sql("SELECT writer, commit_id FROM weir_commits"), ElementsAre("live|2"));
    EXPECT_EQ(failures, 0);
  }
}

TEST_P(Tables, ReplaceWithNoRowsEmptiesExactlyItsSpan) {
  const std::vector<Duration> offsets{0us, 999us, 1000us, 1001us, 2000us, 2001us, 1s};
  std::vector<Tally> rows;
  rows.reserve(offsets.size());
  for (const Duration offset : offsets) rows.push_back({std::to_string(offset.count()), 0, {}, noon(offset)});
  const auto live = opened(fresh());
  std::uint64_t id = 0;
  for (const auto& [from, to] : {std::pair(1000us, 2000us), {1001us, 2001us}, {999us, 1000us}, {0us, 1s}}) {
    commit(*live, ++id, rows);
    opened(replacing(fresh(), noon(from), noon(to)))->close(true);
    Lines kept;
    for (const Tally& row : rows) {
      if (row.at < noon(from) || row.at >= noon(to)) kept.push_back(row.show);
    }
    EXPECT_THAT(sql("SELECT show FROM t"), ::testing::UnorderedElementsAreArray(kept)) << from.count();
  }
}

TEST_P(Tables, AStoppedReplaceChangesNothing) {
  const auto stopped = opened(replacing(fresh(), noon(), noon(1h)));
  commit(*stopped, 1, {{"a", 2}});
  stopped->close(false);
  EXPECT_TRUE(std::filesystem::is_empty(folder()));
  EXPECT_THAT(table_names(), IsEmpty());

  const auto finished = opened(replacing(fresh(), noon(), noon(1h)));
  commit(*finished, 1, {{"a", 3}});
  finished->close(true);
  EXPECT_THAT(tallies(), ElementsAre("a|3"));
}

TEST_P(Tables, PendingRowsOfAnEarlierBuildAreMatchedByName) {
  HeldRows pending(1);
  const std::vector<Tally> rows{{"a", 1}};
  pending.add(*checked(fresh()), std::span(rows));

  Schema schema = tally_schema(false);
  schema.fields = {schema.fields[1], {"added", FieldType::text, true, 0}, schema.fields[0]};
  opened(fresh(schema))->commit(pending);
  EXPECT_THAT(sql("SELECT tickets, added, show FROM t"), ElementsAre("1|NULL|a"));

  schema.fields[0].type = FieldType::float64;
  EXPECT_THAT(error_of([&] { opened(fresh(schema), address("u"))->commit(pending); }), HasSubstr("'tickets' changed"));
}

}  // namespace
}  // namespace weir::test

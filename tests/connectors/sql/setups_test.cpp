// Tables, rights and servers that the user has set up: what would fail a commit or lose rows is refused at the start,
// warned of, or made to work.
#include "connectors/sql/table_harness.hpp"
#include "weir/detail/schema_of.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view tally_columns = "show text, tickets bigint, change text, event_time timestamptz";

class PostgresSetups : public Postgres {
 protected:
  PostgresSetups() {
    if (sql("SELECT FROM pg_roles WHERE rolname = 'usher'").empty()) sql("CREATE ROLE usher");
    sql("GRANT ALL ON SCHEMA public TO usher");
  }

  /// `more` continues the list of columns, and `after` follows it. The usher may do anything to the table.
  void create(const std::string& more = ", PRIMARY KEY (show)", const std::string& after = "") {
    sql(fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t ({}{}) {}; GRANT ALL ON t TO usher", tally_columns, more,
                    after));
  }

  [[nodiscard]] std::string as_usher() const { return address() + "&options=-crole%3Dusher"; }

  /// Returns its URL.
  std::string create_database(const std::string& name, const std::string& encoding) {
    sql("DROP DATABASE IF EXISTS " + name);
    sql(fmt::format("CREATE DATABASE {} ENCODING '{}' LOCALE 'C' TEMPLATE template0", name, encoding));
    return postgres_server().url(0, name);
  }

  static Lines sorted_rows(const std::string& url, const std::string& query) {
    Lines rows = PostgresClient(url + "?client_encoding=UTF8").query(query);
    std::ranges::sort(rows);
    return rows;
  }
};

TEST_F(PostgresSetups, AnUnloggedTableIsWarnedOfAndSoIsTheLossOfItsRows) {
  create();
  sql("ALTER TABLE t SET UNLOGGED");
  const auto sink = opened(fresh());
  EXPECT_THAT(warnings, HasSubstr("ALTER TABLE t SET LOGGED"));
  commit(*sink, 1, {{"a", 1}});
  sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'weir'");
  commit(*sink, 2, {{"b", 2}});
  EXPECT_EQ(refusal(resumed(fresh(), 2)), "no error");
  EXPECT_THAT(warnings, Not(HasSubstr("has lost")));

  // Not one of weir's connections, since the latest of those is closing by itself.
  const PostgresClient victim(postgres_server().url() + "?application_name=victim");
  crash_server("victim");
  EXPECT_THAT(tallies(), IsEmpty());
  EXPECT_EQ(refusal(resumed(fresh(), 2)), "no error");
  EXPECT_THAT(std::exchange(warnings, {}), HasSubstr("has lost"));
  commit(*sink, 3, {{"c", 3}});
  EXPECT_THAT(warnings, HasSubstr("has lost"));
  EXPECT_THAT(tallies(), ElementsAre("c|3"));
}

TEST_F(PostgresSetups, SoIsAnUnloggedPartitionOrCommitTable) {
  create(", PRIMARY KEY (show)", "PARTITION BY LIST (show)");
  EXPECT_EQ(refusal(fresh()), "no error");
  EXPECT_THAT(std::exchange(warnings, {}), HasSubstr("no partition yet"));
  sql("CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY LIST (show); CREATE TABLE leaf PARTITION OF rest DEFAULT");
  commit(*opened(fresh()), 1, {{"a", 1}});
  EXPECT_THAT(warnings, IsEmpty());

  sql("ALTER TABLE leaf SET UNLOGGED; ALTER TABLE weir_commits SET UNLOGGED");
  commit(*opened(resumed(fresh(), 1)), 2, {{"b", 2}});
  EXPECT_THAT(warnings, AllOf(HasSubstr("leaf is UNLOGGED"), HasSubstr("weir_commits is UNLOGGED")));
  EXPECT_THAT(tallies(), ElementsAre("a|1", "b|2"));
}

TEST_F(PostgresSetups, NoReloadMakesACommitAsynchronous) {
  create();
  sql("CREATE TABLE seen (show text, setting text); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
      "$$ BEGIN INSERT INTO seen VALUES (new.show, current_setting('synchronous_commit')); RETURN NULL; END $$; "
      "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()");
  const auto sink = opened(fresh());
  std::uint64_t id = 0;
  for (const std::string setting : {"off", "local", "on"}) {
    sql("ALTER SYSTEM SET synchronous_commit = " + setting);
    sql("SELECT pg_reload_conf()");
    // The server signals the sessions that it has before it starts another.
    EXPECT_TRUE(eventually(
        [&] { return PostgresClient(postgres_server().url()).query("SHOW synchronous_commit")[0] == setting; }));
    commit(*sink, ++id, {{setting, 1}});
  }
  EXPECT_THAT(sql("SELECT * FROM seen"), ElementsAre("local|local", "off|on", "on|on"));
}

TEST_F(PostgresSetups, ACharacterThatTheEncodingLacksIsEscaped) {
  const std::string url = create_database("latin", "LATIN1");
  const auto sink = opened(fresh(), url + "?table=t");
  EXPECT_THAT(warnings, HasSubstr("encoding is LATIN1"));
  commit(*sink, 1, {{"café", 1}});
  EXPECT_THAT(warnings, Not(HasSubstr("some text")));
  std::string long_key;
  for (char last = '\x80'; long_key.size() < 2400; last = static_cast<char>(0x80 | ((last + 7) & 0x3F))) {
    long_key.append("\xe0\xa4").append(1, last);
  }
  commit(*sink, 2, {{"é₹\t5", 2}, {"€", 3}, {"😀", 4}, {long_key, 5}});
  commit(*sink, 3, {{"€", 3, Change::retraction}, {"😀", 6}});
  EXPECT_THAT(warnings, HasSubstr("some text has a character that LATIN1 lacks"));
  EXPECT_THAT(sorted_rows(url, "SELECT tickets, left(show, 16) FROM t"),
              ElementsAre("1|café", "2|é\\xe2\\x82\\xb9\t5", "5|\\xe0\\xa4\\x80\\xe0", "6|\\xf0\\x9f\\x98\\x80"));

  SinkStart named = fresh();
  named.port.schema.fields[1].name = "टिकट";
  EXPECT_THAT(refusal(named, url + "?table=u"), HasSubstr("no equivalent in encoding \"LATIN1\""));
}

TEST_F(PostgresSetups, SoItIsInsideJson) {
  Schema schema = tally_schema(false);
  schema.fields[0].type = FieldType::json;
  schema.fields[0].describe = detail::nested_type_of<Json>;
  for (const auto& [encoding, expected] :
       {std::pair("WIN1252", R"(€é\xe2\x82\xb9\xf0\x9f\x98\x80\u20b9")"), {"SQL_ASCII", R"(€é₹😀\u20b9")"}}) {
    const std::string url = create_database("other", encoding);
    commit(*opened(fresh(schema), url + "?table=t"), 1, {{R"(["€\u00e9₹\ud83d\ude00\\u20b9\""])", 1}});
    EXPECT_THAT(sorted_rows(url, "SELECT show ->> 0 FROM t"), ElementsAre(expected));
  }
}

TEST_F(PostgresSetups, RowLevelSecurityThatAllowsNoRowIsRefused) {
  create();
  sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY of_another ON t TO pg_monitor USING (true)");
  EXPECT_EQ(refusal(fresh()), "no error");
  EXPECT_THAT(refusal(fresh(), as_usher()), HasSubstr("lets the user INSERT no row"));
  sql("CREATE POLICY adds ON t FOR INSERT TO usher WITH CHECK (true)");
  EXPECT_THAT(refusal(fresh(), as_usher()), HasSubstr("lets the user SELECT no row"));
  sql("CREATE POLICY anything ON t USING (true)");
  commit(*opened(fresh(), as_usher()), 1, {{"a", 1}});
  EXPECT_THAT(warnings, IsEmpty());

  sql("CREATE POLICY frozen ON t AS RESTRICTIVE USING (true) WITH CHECK (false)");
  EXPECT_THAT(refusal(fresh(), as_usher()), HasSubstr("lets the user INSERT no row"));
  sql("DROP POLICY frozen ON t; ALTER TABLE weir_commits ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
  EXPECT_THAT(refusal(fresh(), as_usher()), HasSubstr("no row of \"public\".\"weir_commits\""));
}

TEST_F(PostgresSetups, RowsThatAPolicyAllowsAreAppendedInOrder) {
  create(", id int GENERATED ALWAYS AS IDENTITY");
  sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t FOR INSERT WITH CHECK (tickets < 9); "
      "REVOKE SELECT, UPDATE, DELETE ON t FROM usher");
  const auto sink = opened(fresh(tally_schema(false)), as_usher());
  EXPECT_THAT(warnings, HasSubstr("row-level security limits INSERT"));
  commit(*sink, 1, {{"b", 1}, {"a", 1}, {"a", 1, Change::retraction}});
  commit(*sink, 2, {{"c", 2}});
  EXPECT_THAT(error_of([&] { commit(*sink, 3, {{"d", 3}, {"e", 9}}); }), HasSubstr("violates row-level security"));
  EXPECT_THAT(sql("SELECT id, show FROM t"), ElementsAre("1|b", "2|a", "3|a", "4|c"));
}

TEST_F(PostgresSetups, ARowThatAPolicyKeepsFromDeletionStopsTheCommit) {
  create();
  sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY anything ON t USING (true); "
      "CREATE POLICY keeps ON t AS RESTRICTIVE FOR DELETE USING (tickets < 9)");
  const auto sink = opened(fresh(), as_usher());
  commit(*sink, 1, {{"a", 1}, {"b", 9}});
  commit(*sink, 2, {{"a", 1, Change::retraction}, {"b", 9, Change::retraction}, {"b", 10}});
  EXPECT_THAT(error_of([&] { commit(*sink, 3, {{"b", 10, Change::retraction}}); }),
              HasSubstr("not let the user DELETE"));

  const auto replace_with = [&](const std::vector<Tally>& rows) {
    const auto recount = opened(replacing(fresh(), noon(), noon(1h)), as_usher());
    commit(*recount, 1, rows);
    return error_of([&] { recount->close(true); });
  };
  EXPECT_THAT(replace_with({{"c", 3}}), HasSubstr("not let the user DELETE"));
  EXPECT_THAT(tallies(), ElementsAre("b|10"));
  EXPECT_EQ(replace_with({{"b", 11}, {"c", 3}}), "no error");
  EXPECT_THAT(tallies(), ElementsAre("b|11", "c|3"));
}

TEST_F(PostgresSetups, AMissingRightOnASequenceIsRefusedAndCheckingDrawsNoNumber) {
  sql("CREATE SEQUENCE numbers; CREATE DOMAIN numbered AS bigint DEFAULT nextval('numbers')");
  create(", id bigserial, other numbered, own numbered DEFAULT 0");
  sql("CREATE SEQUENCE unused; ALTER TABLE t ALTER tickets SET DEFAULT nextval('unused')");
  const SinkStart start = fresh(tally_schema(false));
  EXPECT_THAT(refusal(start, as_usher()), HasSubstr("USAGE on the sequence t_id_seq, which fills the column \"id\""));
  sql("GRANT USAGE ON t_id_seq TO usher");
  EXPECT_THAT(refusal(start, as_usher()), HasSubstr("sequence numbers, which fills the column \"other\""));
  sql("GRANT UPDATE ON numbers TO usher");
  commit(*opened(start, as_usher()), 1, {{"a", 7}});
  EXPECT_THAT(sql("SELECT id, other, tickets FROM t"), ElementsAre("1|1|7"));
}

TEST_F(PostgresSetups, WhateverWouldFailEveryCommitIsRefused) {
  sql("CREATE FUNCTION guarded(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; "
      "REVOKE ALL ON FUNCTION guarded FROM PUBLIC");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"ALTER TABLE t ADD mine bigint DEFAULT guarded(1)", "permission denied for function guarded"},
      {"ALTER TABLE t ADD CHECK (guarded(tickets) = 1)", "EXECUTE guarded(bigint)"},
      {"ALTER TABLE t ADD mine bigint GENERATED ALWAYS AS (guarded(tickets)) STORED", "EXECUTE guarded(bigint)"},
      {"ALTER TABLE t ADD UNIQUE (show) DEFERRABLE", "DEFERRABLE"},
      {"CREATE RULE tell AS ON INSERT TO t DO ALSO NOTIFY sales", "rules"},
      {"DROP TABLE t; CREATE TYPE t AS ENUM ()", "already exists"}};
  for (const auto& [change, expected] : cases) {
    create();
    sql(change);
    EXPECT_THAT(refusal(fresh(), as_usher()), HasSubstr(expected));
  }
  EXPECT_THAT(table_names(), IsEmpty());
}

TEST_F(PostgresSetups, CheckingFiresNoTriggerAndTriesNoConstraint) {
  create(", CHECK (change IS NOT NULL)");
  sql("CREATE DOMAIN named AS text NOT NULL; ALTER TABLE t ALTER show TYPE named; CREATE SEQUENCE calls; "
      "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('calls'); RETURN NULL; "
      "END $$; CREATE TRIGGER noted BEFORE INSERT OR DELETE ON t EXECUTE FUNCTION note()");
  EXPECT_EQ(refusal(replacing(fresh(tally_schema(false)), noon(), noon(1h))), "no error");
  EXPECT_THAT(sql("SELECT is_called FROM calls"), ElementsAre("f"));
  EXPECT_THAT(table_names(), ElementsAre("t"));
}

TEST_F(PostgresSetups, ATableThatRefusesDeletesStopsOnlyWhatNeedsThem) {
  create(", UNIQUE (show)");
  sql("DROP PUBLICATION IF EXISTS sales; CREATE PUBLICATION sales FOR TABLE t WITH (publish = 'insert, delete')");
  EXPECT_THAT(refusal(replacing(fresh(), noon(), noon(1h))), HasSubstr("replica identity"));
  commit(*opened(fresh()), 1, {{"a", 1}});
  EXPECT_THAT(warnings, AllOf(HasSubstr("a retraction would stop the job"), HasSubstr("replica identity")));
  EXPECT_THAT(tallies(), ElementsAre("a|1"));
}

class Setups : public EitherDatabase {
 protected:
  /// The column `show` and its unique index each either ignore case or do not.
  void create(bool column_ignores_case, bool index_ignores_case) {
    reset();
    if (on_postgres()) {
      sql("CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false); "
          "CREATE COLLATION \"binary\" FROM \"C\"");
    }
    const auto collation = [](bool ignores_case) { return ignores_case ? "nocase" : "\"binary\""; };
    sql(
        fmt::format("CREATE TABLE t (show TEXT COLLATE {}, tickets BIGINT, change TEXT, event_time TIMESTAMP); "
                    "CREATE UNIQUE INDEX by_show ON t (show COLLATE {})",
                    collation(column_ignores_case), collation(index_ignores_case)));
  }
};

INSTANTIATE_TEST_SUITE_P(Both, Setups, ::testing::Values(Engine::sqlite, Engine::postgres),
                         ::testing::PrintToStringParamName());

TEST_P(Setups, AKeyThatIgnoresCaseIsWarnedOfAndKeepsTheLaterRow) {
  for (const bool column_ignores_case : {true, false}) {
    create(column_ignores_case, true);
    const auto sink = opened(fresh());
    EXPECT_THAT(std::exchange(warnings, {}), HasSubstr("collation of the key's column \"show\""));
    commit(*sink, 1, {{"a", 1}, {"A", 2}, {"B", 3}, {"b", 4}, {"c", 5}});
    commit(*sink, 2, {{"C", 5, Change::retraction}});
    EXPECT_THAT(sql("SELECT lower(show), tickets FROM t"), ElementsAre("a|2", "b|4"));
  }
}

TEST_P(Setups, AnIndexThatHeedsCaseKeepsKeysApartInAColumnThatDoesNot) {
  create(true, false);
  const auto sink = opened(fresh());
  commit(*sink, 1, {{"a", 1}, {"A", 2}});
  commit(*sink, 2, {{"a", 1, Change::retraction}});
  EXPECT_THAT(tallies(), ElementsAre("A|2"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_P(Setups, ACommitTableThatCannotBeUpsertedIsRefused) {
  static_cast<void>(opened(fresh()));
  sql("CREATE TABLE copied AS SELECT * FROM weir_commits; DROP TABLE weir_commits; "
      "ALTER TABLE copied RENAME TO weir_commits");
  EXPECT_THAT(refusal(resumed(fresh(), 0)), HasSubstr("ON CONFLICT"));
}

TEST_F(Sqlite, AStrictTableRefusesABlobColumnAndTakesAnythingInAny) {
  sql("CREATE TABLE blobs (value BLOB, event_time TEXT) STRICT; CREATE TABLE t (value ANY, event_time ANY) STRICT");
  const SinkStart texts = fresh(Single<std::string>::schema(FieldType::text));
  const SinkStart decimals = fresh(Single<Decimal>::schema(FieldType::decimal));
  EXPECT_THAT(refusal(texts, address("blobs")), HasSubstr("\"value\" has the type BLOB, not TEXT"));
  EXPECT_THAT(refusal(decimals, address("blobs")), HasSubstr("\"value\" has the type BLOB, not ANY"));
  commit<Single<std::string>>(*opened(texts), 1, {{"007"}});
  commit<Single<Decimal>>(*opened(decimals), 1, {{Decimal::parse("12345678901.123456789")}});
  EXPECT_THAT(sql("SELECT value FROM t"), ElementsAre("007", "12345678901.123456789"));
}

TEST_F(Sqlite, WhateverWouldFailEveryCommitIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"); CREATE TRIGGER noted AFTER INSERT ON t BEGIN INSERT INTO gone VALUES (1); END", "no such table: main.gone"},
      {"); CREATE TRIGGER noted AFTER DELETE ON t BEGIN SELECT of_an_extension(); END", "no such function"},
      {", mine TEXT NOT NULL DEFAULT NULL)", "\"mine\" is NOT NULL"}};
  for (const auto& [ending, expected] : cases) {
    reset();
    sql("CREATE TABLE t (show TEXT PRIMARY KEY, tickets INT, change TEXT, event_time TEXT" + ending);
    EXPECT_THAT(refusal(fresh()), HasSubstr(expected));
  }
}

}  // namespace
}  // namespace weir::test

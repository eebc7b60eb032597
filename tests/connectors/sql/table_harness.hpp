// A fixture that gives a test an empty database of either kind, and sinks that write to it.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>
#include <thread>

#include "weir/decimal.hpp"
#include "weir/error.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/record.hpp"
#include "weir/testing/postgres_server.hpp"
#include "weir/testing/sink_driver.hpp"

namespace weir::test {

using detail::FieldType;
using detail::Schema;
using detail::Sink;
using detail::SinkStart;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Lines = std::vector<std::string>;

inline Time noon(Duration later = {}) { return Time{std::chrono::seconds{1'773'489'600}} + later; }

struct Tally {
  std::string show;
  std::int64_t tickets = 0;
  Change change = Change::result;
  Time at = noon();
};

inline Schema tally_schema(bool keyed) {
  return {.fields = {{"show", FieldType::text, false, offsetof(Tally, show)},
                     {"tickets", FieldType::int64, false, offsetof(Tally, tickets)},
                     {"change", FieldType::change, false, offsetof(Tally, change)}},
          .stride = sizeof(Tally),
          .time_field = {},
          .key_fields = keyed ? std::vector<std::size_t>{0} : std::vector<std::size_t>{}};
}

/// A row of one field, called `value`.
template <class T>
struct Single {
  std::optional<T> value;
  Time at = noon();

  static Schema schema(FieldType type) {
    return {{{"value", type, true, offsetof(Single, value)}}, sizeof(Single), {}, {}};
  }
};

template <class Row = Tally>
void commit(Sink& sink, std::uint64_t id, const std::vector<Row>& rows) {
  HeldRows pending(id);
  // Two batches, so that order must hold across them.
  pending.add(sink, std::span(rows).first(rows.size() / 2));
  pending.add(sink, std::span(rows).subspan(rows.size() / 2));
  sink.commit(pending);
}

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

template <class Condition>
bool eventually(const Condition& holds) {
  for (int tries = 0; tries < 12'000; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return false;
}

inline std::string file_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class SqliteClient {
 public:
  explicit SqliteClient(const std::string& file) { sqlite3_open(file.c_str(), &connection_); }
  SqliteClient(const SqliteClient&) = delete;
  SqliteClient& operator=(const SqliteClient&) = delete;
  ~SqliteClient() { sqlite3_close(connection_); }

  /// As `PostgresClient::query`.
  Lines query(const std::string& sql) {
    Lines rows;
    const auto keep = [](void* kept, int count, char** cells, char** /*names*/) {
      std::string& text = static_cast<Lines*>(kept)->emplace_back();
      for (int index = 0; index < count; ++index) {
        text.append(index > 0 ? "|" : "").append(cells[index] == nullptr ? "NULL" : cells[index]);
      }
      return 0;
    };
    if (sqlite3_exec(connection_, sql.c_str(), keep, &rows, nullptr) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(connection_));
    }
    return rows;
  }

 private:
  sqlite3* connection_ = nullptr;
};

inline PostgresServer& postgres_server() {
  static PostgresServer server;
  return server;
}

enum class Engine : std::uint8_t { sqlite, postgres };

inline void PrintTo(Engine engine, std::ostream* out) { *out << (engine == Engine::sqlite ? "sqlite" : "postgres"); }

class TableTest : public ::testing::Test {
 protected:
  explicit TableTest(Engine engine) : engine_(engine) { reset(); }
  ~TableTest() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] bool on_postgres() const { return engine_ == Engine::postgres; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::string file() const { return folder_ / "out.db"; }

  void reset() {
    std::filesystem::remove_all(folder_);
    std::filesystem::create_directories(folder_);
    if (on_postgres()) sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    failures = 0;
  }

  /// Sorted. It runs on a connection other than any sink's.
  Lines sql(const std::string& text) {
    Lines rows = on_postgres() ? client().query(text) : SqliteClient(file()).query(text);
    std::ranges::sort(rows);
    return rows;
  }

  Lines tallies() { return sql("SELECT show, tickets FROM t"); }

  Lines table_names() {
    return sql(on_postgres() ? "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
                             : "SELECT name FROM sqlite_schema WHERE type = 'table'");
  }

  [[nodiscard]] std::string address(const std::string& table = "t") const {
    return (on_postgres() ? postgres_server().url() : "sqlite:" + file()) + "?table=" + table;
  }

  SinkStart fresh(Schema schema = tally_schema(true), std::string run_id = "first") {
    SinkStart start;
    start.port.job = "box_office";
    start.port.name = "tallies";
    start.port.schema = std::move(schema);
    start.port.checkpointed = true;
    start.port.warn = [this](const std::string& warning) {
      const std::scoped_lock lock(mutex_);
      warnings += warning + '\n';
    };
    start.port.count_failure = [this] { ++failures; };
    start.port.stopping = stop.get_token();
    start.run_id = std::move(run_id);
    return start;
  }

  static SinkStart resumed(SinkStart start, std::uint64_t last_commit, std::uint64_t pending_commit = 0) {
    start.resume = {.state = "table 1", .last_commit = last_commit, .pending_commit = pending_commit};
    return start;
  }

  static SinkStart without_checkpoints(SinkStart start) {
    start.port.checkpointed = false;
    start.run_id = "unsaved";
    return start;
  }

  static SinkStart replacing(SinkStart start, Time from, Time to) {
    start.port.recount = true;
    start.replace = {from, to};
    return without_checkpoints(std::move(start));
  }

  [[nodiscard]] std::unique_ptr<Sink> checked(const SinkStart& start, std::string where = {}) const {
    if (where.empty()) where = address();
    detail::PortOptions options("tallies");
    auto sink = on_postgres() ? make_postgresql_sink(where, options) : make_sqlite_sink(where, options);
    sink->check(start);
    return sink;
  }

  [[nodiscard]] std::unique_ptr<Sink> opened(const SinkStart& start, const std::string& where = {}) const {
    auto sink = checked(start, where);
    sink->open();
    return sink;
  }

  [[nodiscard]] std::string refusal(const SinkStart& start, const std::string& where = {}) const {
    return error_of([&] { static_cast<void>(checked(start, where)); });
  }

  /// Reconnects after a test has crashed the server.
  static PostgresClient& client() {
    static std::unique_ptr<PostgresClient> shared;
    const auto connect = [] {
      try {
        if (!shared) shared = std::make_unique<PostgresClient>(postgres_server().url());
        shared->query("SELECT 1");
      } catch (const std::runtime_error&) {
        shared.reset();
      }
      return shared != nullptr;
    };
    static_cast<void>(postgres_server());
    if (!eventually(connect)) throw std::runtime_error("the server did not come back");
    return *shared;
  }

  std::string warnings;
  std::atomic<int> failures = 0;
  std::stop_source stop;

 private:
  Engine engine_;
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("weir-tables-{}", ::getpid());
  std::mutex mutex_;
};

class EitherDatabase : public ::testing::WithParamInterface<Engine>, public TableTest {
 protected:
  EitherDatabase() : TableTest(GetParam()) {}
};

class Sqlite : public TableTest {
 protected:
  Sqlite() : TableTest(Engine::sqlite) {}
};

class Postgres : public TableTest {
 protected:
  Postgres() : TableTest(Engine::postgres) {}

  /// Kills the process that serves that application. The server then ends the others, and recovers from its log.
  void crash_server(const std::string& application) {
    const Lines pids = sql(fmt::format(
        "SELECT pid FROM pg_stat_activity WHERE application_name = '{}' ORDER BY backend_start DESC LIMIT 1",
        application));
    PGconn* bystander = client().get();
    EXPECT_EQ(::kill(std::stoi(pids.at(0)), SIGKILL), 0);
    EXPECT_TRUE(eventually([&] {
      PQclear(PQexec(bystander, "SELECT 1"));
      return PQstatus(bystander) == CONNECTION_BAD;
    }));
  }
};

}  // namespace weir::test

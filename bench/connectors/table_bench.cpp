// Rows a second into each table and file sink, beside the database's own quickest plain way of taking the same rows.
// A sink's time includes encoding, on the same thread; the plain loaders start from text that is already formatted.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "harness.hpp"
#include "scale.hpp"
#include "weir/decimal.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/testing/postgres_server.hpp"
#include "weir/testing/sink_driver.hpp"

namespace weir::bench::tables {
namespace {

constexpr std::size_t rows_per_commit = 100'000;
constexpr std::size_t rows_per_batch = 1024;
constexpr std::int64_t shows = 10'000;

struct Takings {
  std::string show;
  Time window_start;
  Time window_end;
  std::int64_t tickets = 0;
  Decimal rupees;
  Time at;
};

/// Each show's row for one minute after another, so no key comes twice.
std::vector<Takings> make_takings() {
  std::vector<Takings> rows(scaled(500'000));
  std::int64_t index = 0;
  for (Takings& row : rows) {
    row.show = fmt::format("show-{}", index * 7919 % shows);
    row.window_start = Time{std::chrono::minutes{29'558'160 + (index / shows)}};
    row.window_end = row.window_start + std::chrono::minutes{1};
    row.tickets = 1 + (index % 97);
    row.rupees = Decimal::from_units(Decimal::Units{index * 31 % 1'000'000} * 10'000'000);
    row.at = row.window_end - Duration{1};
    ++index;
  }
  return rows;
}

/// Calls `visit` for consecutive pieces of at most `size` items.
template <class T, class Visit>
void in_pieces(std::span<const T> items, std::size_t size, const Visit& visit) {
  for (std::size_t at = 0; at < items.size(); at += size) visit(items.subspan(at, std::min(size, items.size() - at)));
}

/// Opening creates the table, so the plain loaders fill one of the very same shape.
std::unique_ptr<detail::Sink> open_sink(const std::string& address, bool keyed) {
  using detail::FieldType;
  detail::SinkStart start;
  start.run_id = "bench";
  start.port.job = "bench";
  start.port.name = "takings";
  start.port.checkpointed = true;
  start.port.schema.fields = {{"show", FieldType::text, false, offsetof(Takings, show)},
                              {"window_start", FieldType::time, false, offsetof(Takings, window_start)},
                              {"window_end", FieldType::time, false, offsetof(Takings, window_end)},
                              {"tickets", FieldType::int64, false, offsetof(Takings, tickets)},
                              {"rupees", FieldType::decimal, false, offsetof(Takings, rupees)}};
  start.port.schema.stride = sizeof(Takings);
  if (keyed) start.port.schema.key_fields = {0, 1, 2};

  detail::PortOptions options(start.port.name);
  std::unique_ptr<detail::Sink> sink;
  if (address.starts_with("postgresql:")) {
    sink = make_postgresql_sink(address, options);
  } else if (address.starts_with("sqlite:")) {
    sink = make_sqlite_sink(address, options);
  } else {
    sink = make_file_sink(address, options, detail::system_files());
  }
  sink->check(start);
  sink->open();
  return sink;
}

void feed_sink(benchmark::State& state, detail::Sink& sink, std::span<const Takings> rows) {
  std::uint64_t id = 0;
  while (state.KeepRunning()) {
    in_pieces(rows, rows_per_commit, [&](std::span<const Takings> commit) {
      test::HeldRows pending(++id);
      in_pieces(commit, rows_per_batch, [&](std::span<const Takings> batch) { pending.add(sink, batch); });
      sink.commit(pending);
    });
    sink.close(true);
  }
}

void report_rows(benchmark::State& state, std::int64_t found, std::size_t expected) {
  state.SetItemsProcessed(found);
  state.counters["rows"] = static_cast<double>(found);
  if (found != static_cast<std::int64_t>(expected)) state.SkipWithError("the output has the wrong number of rows");
}

enum class Loader : std::uint8_t { sink, plain };

void copy_plainly(benchmark::State& state, test::PostgresClient& client, std::span<const Takings> rows) {
  std::vector<std::string> commits;
  in_pieces(rows, rows_per_commit, [&](std::span<const Takings> commit) {
    auto text = std::back_inserter(commits.emplace_back());
    for (const Takings& row : commit) {
      fmt::format_to(text, "{}\t{}\t{}\t{}\t{}\t{}\n", row.show, format_time(row.window_start),
                     format_time(row.window_end), row.tickets, row.rupees.to_string(), format_time(row.at));
    }
  });
  while (state.KeepRunning()) {
    for (const std::string& text : commits) {
      client.query("COPY takings FROM STDIN");
      in_pieces<char>(text, std::size_t{64} << 10, [&](std::span<const char> piece) {
        PQputCopyData(client.get(), piece.data(), static_cast<int>(piece.size()));
      });
      PQputCopyEnd(client.get(), nullptr);
      while (PGresult* result = PQgetResult(client.get())) PQclear(result);
    }
  }
}

void into_postgresql(benchmark::State& state, Loader loader, bool keyed) {
  static const test::PostgresServer server(true);
  test::PostgresClient client(server.url());
  const std::vector<Takings> rows = make_takings();
  const auto sink = open_sink(server.url() + "?table=takings", keyed);
  client.query("CHECKPOINT");
  if (loader == Loader::sink) {
    feed_sink(state, *sink, rows);
  } else {
    copy_plainly(state, client, rows);
  }
  report_rows(state, std::stoll(client.query("SELECT count(*) FROM takings").at(0)), rows.size());
  client.query("DROP TABLE takings");
}

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

Statement prepare(sqlite3* database, const char* sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database, sql, -1, &statement, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(database));
  }
  return {statement, &sqlite3_finalize};
}

void insert_plainly(benchmark::State& state, sqlite3* database, std::span<const Takings> rows) {
  struct Formatted {
    std::string show, window_start, window_end, at;
    std::int64_t tickets;
    double rupees;
  };
  std::vector<Formatted> formatted;
  formatted.reserve(rows.size());
  for (const Takings& row : rows) {
    formatted.push_back({row.show, format_time(row.window_start), format_time(row.window_end), format_time(row.at),
                         row.tickets, row.rupees.to_double()});
  }
  const auto run = [&](const char* sql) { sqlite3_exec(database, sql, nullptr, nullptr, nullptr); };
  run("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -16384");
  const Statement insert = prepare(database, "INSERT INTO takings VALUES (?, ?, ?, ?, ?, ?)");
  const auto bind_text = [&](int slot, const std::string& text) {
    sqlite3_bind_text(insert.get(), slot, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
  };
  while (state.KeepRunning()) {
    in_pieces<Formatted>(formatted, rows_per_commit, [&](std::span<const Formatted> commit) {
      run("BEGIN");
      for (const Formatted& row : commit) {
        bind_text(1, row.show);
        bind_text(2, row.window_start);
        bind_text(3, row.window_end);
        sqlite3_bind_int64(insert.get(), 4, row.tickets);
        sqlite3_bind_double(insert.get(), 5, row.rupees);
        bind_text(6, row.at);
        sqlite3_step(insert.get());
        sqlite3_reset(insert.get());
      }
      run("COMMIT");
    });
  }
}

void into_sqlite(benchmark::State& state, Loader loader, bool keyed) {
  const ScratchDirectory folder;
  const std::vector<Takings> rows = make_takings();
  const auto sink = open_sink("sqlite:" + folder.file("out.db") + "?table=takings", keyed);
  sqlite3* database = nullptr;
  sqlite3_open_v2(folder.file("out.db").c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> owner(database, &sqlite3_close);
  if (loader == Loader::sink) {
    feed_sink(state, *sink, rows);
  } else {
    insert_plainly(state, database, rows);
  }
  const Statement count = prepare(database, "SELECT count(*) FROM takings");
  sqlite3_step(count.get());
  report_rows(state, sqlite3_column_int64(count.get(), 0), rows.size());
}

void into_file(benchmark::State& state, const char* name, int header_lines) {
  const ScratchDirectory folder;
  const std::vector<Takings> rows = make_takings();
  feed_sink(state, *open_sink(folder.file(name), false), rows);
  std::ifstream file(folder.file(name));
  report_rows(state, std::count(std::istreambuf_iterator<char>(file), {}, '\n') - header_lines, rows.size());
}

template <class... Arguments>
void add(const std::string& name, void (*run)(benchmark::State&, Arguments...), Arguments... arguments) {
  register_pass("connector/" + name, [=](benchmark::State& state) { run(state, arguments...); })
      ->Iterations(1)
      ->UseRealTime();
}

[[maybe_unused]] const bool registered = [] {
  add("postgresql/append", into_postgresql, Loader::sink, false);
  add("postgresql/plain_copy", into_postgresql, Loader::plain, false);
  add("postgresql/upsert", into_postgresql, Loader::sink, true);
  add("postgresql/plain_copy_keyed", into_postgresql, Loader::plain, true);
  add("sqlite/append", into_sqlite, Loader::sink, false);
  add("sqlite/plain_insert", into_sqlite, Loader::plain, false);
  add("sqlite/upsert", into_sqlite, Loader::sink, true);
  add("sqlite/plain_insert_keyed", into_sqlite, Loader::plain, true);
  add("file_sink/csv", into_file, "out.csv", 1);
  add("file_sink/jsonl", into_file, "out.jsonl", 0);
  return true;
}();

}  // namespace
}  // namespace weir::bench::tables

// A table on a PostgreSQL server. Appended rows are copied straight in; keyed ones go through a temporary table.
#include <fmt/format.h>

#include <utility>

#include "sql/postgres_catalog.hpp"
#include "sql/postgres_connection.hpp"
#include "sql/postgres_values.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail::sql {
namespace {

constexpr std::size_t copy_piece_bytes = std::size_t{64} << 10;

/// Advisory locks have two numbers. The first is "weir" in ASCII, to keep clear of other programs' locks.
constexpr const char* take_named_lock = "SELECT pg_advisory_xact_lock(2003134834, hashtext($1))";

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(PostgresAddress address, const SinkStart& start, const RowCodec& codec)
      : address_(std::move(address)),
        start_(start),
        codec_(codec),
        definition_(codec.definition()),
        formatter_(definition_) {}

  Catalog read_catalog() override {
    schema_ = find_schema(connection(), address_);
    table_ = in_schema(address_.table);
    return survey_postgres(connection(), schema_, address_.table, definition_, start_.replace.has_value());
  }

  [[nodiscard]] std::string_view type_name(FieldType type) const override { return postgres_type_name(type); }
  [[nodiscard]] bool holds(const std::string& column_type, FieldType type) const override {
    return postgres_holds(column_type, type);
  }
  [[nodiscard]] std::string commit_table() const override { return in_schema(commit_table_name); }

  Answer query(const std::string& sql, const Parameters& parameters) override {
    return connection().query(sql, parameters);
  }

  // At this level a statement that waited for a lock sees what its holder committed.
  void begin() override { connection().query("BEGIN ISOLATION LEVEL READ COMMITTED"); }

  void create_missing(const std::string& commit_table_definition) override {
    std::string key;
    if (!definition_.key.empty()) {
      key = fmt::format(", {} ({})", definition_.key_is_nullable() ? "UNIQUE NULLS NOT DISTINCT" : "PRIMARY KEY",
                        key_list(definition_));
    }
    create(std::string(commit_table_name), commit_table_definition);
    create(address_.table, fmt::format("({}{})", column_definitions(definition_, postgres_type_name), key));
  }

  void write(Pending& rows, const std::optional<TimeSpan>& replace) override {
    if (definition_.key.empty()) {
      if (replace) delete_span(*replace);
      copy_rows(fmt::format("{} ({})", table_, column_list(definition_)), rows);
      return;
    }
    if (!has_stage_) create_stage();
    const bool any_deletes = copy_rows("pg_temp.weir_stage", rows);
    if (formatter_.has_shortened_a_key() && !std::exchange(warned_of_long_keys_, true) && start_.port.warn) {
      start_.port.warn(fmt::format(
          "table {}: a key is too long for PostgreSQL to index; such keys are cut, and end in a hash of the whole",
          table_));
    }
    if (replace) delete_span(*replace);
    if (any_deletes) delete_retracted();
    upsert_latest();
  }

  void commit() override { connection().query("COMMIT"); }

  void disconnect() noexcept override {
    connection_.reset();
    has_stage_ = false;
  }

 private:
  PostgresConnection& connection() {
    if (connection_) return *connection_;
    try {
      connection_ = std::make_unique<PostgresConnection>(address_, start_.port.stopping);
    } catch (const Outage& outage) {
      // A server that has never answered is more likely a wrong address or password than an outage.
      if (!has_connected_) throw Error(outage.what());
      throw;
    }
    has_connected_ = true;
    return *connection_;
  }

  [[nodiscard]] std::string in_schema(std::string_view name) const {
    return quote_name(schema_) + "." + quote_name(name);
  }

  void create(const std::string& name, const std::string& definition) {
    // IF NOT EXISTS alone needs the right to create, and fails when shards start together.
    if (has_postgres_table(connection(), schema_, name)) return;
    connection().query(take_named_lock, {"create"});
    connection().query(fmt::format("CREATE TABLE IF NOT EXISTS {} {}", in_schema(name), definition));
  }

  /// Its columns are c0, c1 and so on, with the table's own types, so no field's name can clash with the last two.
  void create_stage() {
    std::vector<std::string> columns;
    columns.reserve(definition_.columns.size());
    for (const Column& column : definition_.columns) {
      columns.push_back(fmt::format("{} AS c{}", quote_name(column.name), columns.size()));
    }
    connection().query(
        fmt::format("SET work_mem = '64MB'; CREATE TEMPORARY TABLE weir_stage ON COMMIT DELETE ROWS AS "
                    "SELECT {}, 0::bigint AS place, false AS deletes FROM {} WITH NO DATA",
                    fmt::join(columns, ", "), table_));
    has_stage_ = true;
  }

  /// Returns whether any row deletes.
  bool copy_rows(const std::string& destination, Pending& rows) {
    PostgresConnection& server = connection();
    server.query(fmt::format("COPY {} FROM STDIN", destination));
    std::string piece;
    std::uint64_t place = 0;
    bool any_deletes = false;
    codec_.decode(rows, [&](std::span<const Cell> cells, bool deletes) {
      formatter_.append(cells, piece);
      if (!definition_.key.empty()) {
        const fmt::format_int number(++place);
        piece.append(1, '\t').append(number.data(), number.size()).append(deletes ? "\tt" : "\tf");
      }
      piece += '\n';
      any_deletes = any_deletes || deletes;
      if (piece.size() >= copy_piece_bytes) {
        server.copy(piece);
        piece.clear();
      }
    });
    server.copy(piece);
    server.end_copy();
    return any_deletes;
  }

  void delete_span(const TimeSpan& span) {
    // Two recounts at once would not see each other's rows, and so would both leave theirs.
    connection().query(take_named_lock, {table_});
    connection().query(
        fmt::format("DELETE FROM {0} WHERE {1} >= $1 AND {1} < $2", table_, quote_name(definition_.event_time().name)),
        {format_time(span.from), format_time(span.to)});
  }

  /// A key that is written again after its retraction comes back with `upsert_latest`.
  void delete_retracted() {
    std::vector<std::string> matches;
    for (const std::size_t index : definition_.key) {
      const Column& column = definition_.columns[index];
      const std::string held = "target." + quote_name(column.name);
      // IS NOT DISTINCT FROM cannot use an index.
      matches.push_back(column.nullable
                            ? fmt::format("({0} = stage.c{1} OR ({0} IS NULL AND stage.c{1} IS NULL))", held, index)
                            : fmt::format("{} = stage.c{}", held, index));
    }
    connection().query(
        fmt::format("DELETE FROM {} AS target USING pg_temp.weir_stage AS stage WHERE stage.deletes AND {}", table_,
                    fmt::join(matches, " AND ")));
  }

  /// Applying rows in order leaves each key's last one.
  void upsert_latest() {
    std::vector<std::string> columns;
    columns.reserve(definition_.columns.size());
    for (std::size_t index = 0; index < definition_.columns.size(); ++index)
      columns.push_back(fmt::format("c{}", index));
    std::vector<std::string> key;
    key.reserve(definition_.key.size());
    for (const std::size_t index : definition_.key) {
      // Any order brings equal keys together, and that of bytes is the quickest.
      key.push_back(columns[index] + (definition_.columns[index].type == FieldType::text ? " COLLATE \"C\"" : ""));
    }
    connection().query(fmt::format(
        "INSERT INTO {0} AS target ({1}) SELECT {2} FROM (SELECT DISTINCT ON ({3}) * FROM pg_temp.weir_stage "
        "ORDER BY {3}, place DESC) AS latest WHERE NOT deletes {4}",
        table_, column_list(definition_), fmt::join(columns, ", "), fmt::to_string(fmt::join(key, ", ")),
        upsert_clause(definition_)));
  }

  PostgresAddress address_;
  const SinkStart& start_;
  const RowCodec& codec_;
  const TableDefinition& definition_;
  CopyFormatter formatter_;
  std::string schema_;
  /// Quoted, with its schema.
  std::string table_;
  std::unique_ptr<PostgresConnection> connection_;
  bool has_connected_ = false;
  bool warned_of_long_keys_ = false;
  /// A failed transaction ends the connection, so this cannot outlive a rollback.
  bool has_stage_ = false;
};

}  // namespace
}  // namespace weir::detail::sql

namespace weir::detail {

std::unique_ptr<Sink> make_postgresql_sink(const std::string& address, PortOptions& options) {
  const sql::PostgresAddress parsed = sql::parse_postgres_address(address, options.port());
  const std::string schema = parsed.schema.empty() ? "" : sql::quote_name(parsed.schema) + ".";
  return sql::make_table_sink(
      {.table = parsed.table,
       .place = fmt::format("table {}{} at {}", schema, sql::quote_name(parsed.table), parsed.shown),
       .make_database = [parsed](const SinkStart& start, const sql::RowCodec& codec) {
         return std::make_unique<sql::PostgresDatabase>(parsed, start, codec);
       }});
}

}  // namespace weir::detail

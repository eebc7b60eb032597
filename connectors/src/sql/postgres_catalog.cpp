#include "sql/postgres_catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace weir::detail::sql {
namespace {

/// The first release whose unique indexes can take two NULLs for the same.
constexpr int nulls_not_distinct_version = 150'000;

std::string qualified(const std::string& schema, const std::string& table) {
  return quote_name(schema) + "." + quote_name(table);
}

bool is_true(PostgresConnection& connection, std::string_view condition, const Parameters& parameters = {}) {
  return connection.query(fmt::format("SELECT {}", condition), parameters)[0][0] == "t";
}

void require_possible_columns(const TableDefinition& definition, int server_version) {
  constexpr std::array<std::string_view, 6> system_columns{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
  for (const Column& column : definition.columns) {
    const auto refuse = [&](std::string_view reason) {
      throw Error(fmt::format("column {} {}", quote_name(column.name), reason));
    };
    if (column.name.size() > longest_postgres_name) {
      refuse(fmt::format("has a name longer than the {} bytes that PostgreSQL keeps", longest_postgres_name));
    }
    if (std::ranges::count(system_columns, column.name) != 0) refuse("has a name that PostgreSQL keeps for itself");
    if (column.in_key && column.nullable && server_version < nulls_not_distinct_version) {
      refuse("is part of the key and can be absent, which needs PostgreSQL 15 or later");
    }
  }
}

void require_rights(PostgresConnection& connection, const std::string& table, const std::vector<const char*>& rights) {
  for (const char* right : rights) {
    if (!is_true(connection, "has_table_privilege($1::text, $2::text)", {table, right})) {
      throw Error(fmt::format("the user lacks the right to {} on {}", right, table));
    }
  }
}

std::vector<ExistingColumn> postgres_columns(PostgresConnection& connection, const std::string& table) {
  const Answer found = connection.query(
      "SELECT attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) "
      "ELSE format_type(atttypid, atttypmod) END, attnotnull OR typnotnull, "
      "atthasdef OR attidentity <> '' OR typdefault IS NOT NULL, attgenerated <> '' OR attidentity = 'a' "
      "FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
      "WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
      {table});
  std::vector<ExistingColumn> columns;
  for (const auto& row : found) {
    columns.push_back({.name = row[0],
                       .type = row[1],
                       .not_null = row[2] == "t",
                       .has_default = row[3] == "t",
                       .generated = row[4] == "t"});
  }
  return columns;
}

/// Only those that ON CONFLICT can use.
std::vector<ExistingTable::UniqueKey> postgres_keys(PostgresConnection& connection, const std::string& table) {
  const Answer found = connection.query(
      fmt::format("SELECT indexrelid, attname, {} FROM pg_index "
                  "JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) "
                  "WHERE indrelid = $1::regclass AND indisunique AND indimmediate AND indisvalid "
                  "AND indpred IS NULL AND indexprs IS NULL ORDER BY indexrelid",
                  connection.server_version() < nulls_not_distinct_version ? "false" : "indnullsnotdistinct"),
      {table});
  std::vector<ExistingTable::UniqueKey> keys;
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (row == 0 || found[row][0] != found[row - 1][0]) {
      keys.push_back({.columns = {}, .takes_absent_values = found[row][2] == "t"});
    }
    keys.back().columns.push_back(found[row][1]);
  }
  return keys;
}

}  // namespace

std::string find_schema(PostgresConnection& connection, const PostgresAddress& address) {
  if (!address.schema.empty()) {
    if (connection.query("SELECT 1 FROM pg_namespace WHERE nspname = $1", {address.schema}).empty()) {
      throw Error(fmt::format("the schema {} does not exist", quote_name(address.schema)));
    }
    return address.schema;
  }
  std::string schema = connection.query(
      "SELECT coalesce((SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
      "WHERE pg_class.oid = to_regclass($1)), current_schema())",
      {quote_name(address.table)})[0][0];
  if (schema.empty()) throw Error("the search path has no schema to make the table in; write table=SCHEMA.NAME");
  return schema;
}

bool has_postgres_table(PostgresConnection& connection, const std::string& schema, const std::string& table) {
  const Answer found = connection.query(
      "SELECT relkind IN ('r', 'p') FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
      "WHERE nspname = $1 AND relname = $2",
      {schema, table});
  if (!found.empty() && found[0][0] != "t") {
    throw Error(fmt::format("{} exists, but is not a table", qualified(schema, table)));
  }
  return !found.empty();
}

Catalog survey_postgres(PostgresConnection& connection, const std::string& schema, const std::string& table,
                        const TableDefinition& definition, bool replaces) {
  require_possible_columns(definition, connection.server_version());
  if (is_true(connection, "current_setting('transaction_read_only')::boolean")) throw Error("the server is read-only");
  if (!definition.key.empty() && !is_true(connection, "has_database_privilege(current_database(), 'TEMPORARY')")) {
    throw Error("the user lacks the right to make TEMPORARY tables, which upserts go through");
  }

  Catalog found;
  if (has_postgres_table(connection, schema, table)) {
    const std::string name = qualified(schema, table);
    std::vector<const char*> rights{"INSERT"};
    if (!definition.key.empty()) rights.insert(rights.end(), {"SELECT", "UPDATE"});
    if (definition.change || replaces) rights.insert(rights.end(), {"SELECT", "DELETE"});
    require_rights(connection, name, rights);
    found.table = ExistingTable{postgres_columns(connection, name), postgres_keys(connection, name)};
  }
  const std::string commits(commit_table_name);
  found.has_commit_table = has_postgres_table(connection, schema, commits);
  if (found.has_commit_table) {
    require_rights(connection, qualified(schema, commits), {"SELECT", "INSERT", "UPDATE", "DELETE"});
  }
  if (!(found.table && found.has_commit_table) &&
      !is_true(connection, "has_schema_privilege($1::text, 'CREATE')", {schema})) {
    throw Error(fmt::format("the user lacks the right to CREATE {}", qualified(schema, found.table ? commits : table)));
  }
  return found;
}

}  // namespace weir::detail::sql

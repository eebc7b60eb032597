#include "sql/sqlite_values.hpp"

#include <cmath>
#include <optional>

namespace weir::detail::sql {
namespace {

int bind_text(sqlite3_stmt* statement, int slot, std::string_view text) {
  return sqlite3_bind_text64(statement, slot, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

/// A double gives back any 15 digits, which is also how many SQLite prints.
std::optional<double> as_faithful_double(std::int64_t whole, std::int64_t billionths) {
  constexpr std::int64_t digits_limit = 1'000'000'000'000'000;
  std::int64_t scale = Decimal::units_per_one;
  for (; billionths % 10 == 0; billionths /= 10) scale /= 10;
  if (whole <= -digits_limit / scale || whole >= digits_limit / scale) return std::nullopt;
  // Both are exact, so the quotient is the double nearest to the decimal.
  return static_cast<double>((whole * scale) + billionths) / static_cast<double>(scale);
}

}  // namespace

Affinity affinity_of(std::string_view declared_type) {
  const std::string type = lower_case(declared_type);
  const auto has = [&](std::string_view part) { return type.find(part) != std::string::npos; };
  if (has("int")) return Affinity::integer;
  if (has("char") || has("clob") || has("text")) return Affinity::text;
  if (has("blob") || type.empty()) return Affinity::none;
  if (has("real") || has("floa") || has("doub")) return Affinity::real;
  return Affinity::numeric;
}

std::string_view sqlite_type_name(FieldType type) {
  switch (cell_kind(type)) {
    case CellKind::integer:
    case CellKind::duration:
      return "INTEGER";
    case CellKind::real:
      return "REAL";
    case CellKind::exact:
      // BLOB turns conversion off. DECIMAL alone would round long numbers, and TEXT would sort 900 after 5000.
      return "DECIMAL BLOB";
    case CellKind::text:
    case CellKind::time:
      break;
  }
  return "TEXT";
}

bool sqlite_holds(Affinity affinity, FieldType type) {
  const CellKind kind = cell_kind(type);
  switch (affinity) {
    case Affinity::text:
      return kind == CellKind::text || kind == CellKind::time || kind == CellKind::exact;
    case Affinity::integer:
      return kind == CellKind::integer || kind == CellKind::duration || type == FieldType::uint64;
    case Affinity::real:
      return kind == CellKind::real;
    case Affinity::numeric:
      return type != FieldType::text;  // It would turn 007 into 7.
    case Affinity::none:
      break;
  }
  return true;
}

bool strict_sqlite_holds(std::string_view declared_type, FieldType type) {
  const std::string name = lower_case(declared_type);
  return name == "any" || (name != "blob" && sqlite_holds(affinity_of(name), type));
}

void SqliteBinder::bind(SqliteStatement& statement, int slot, const Cell& cell) {
  statement.require(cell.present ? bind_present(statement.get(), slot, cell)
                                 : sqlite3_bind_null(statement.get(), slot));
}

int SqliteBinder::bind_present(sqlite3_stmt* statement, int slot, const Cell& cell) {
  switch (kind_) {
    case CellKind::integer:
    case CellKind::duration:
      return sqlite3_bind_int64(statement, slot, cell.integer);
    case CellKind::real:
      // SQLite would store a NaN as NULL.
      return std::isnan(cell.real) ? bind_text(statement, slot, "NaN")
                                   : sqlite3_bind_double(statement, slot, cell.real);
    case CellKind::exact:
      return bind_exact(statement, slot, cell.exact);
    case CellKind::time:
      return bind_text(statement, slot, time_.of(cell.integer));
    case CellKind::text:
      break;
  }
  return bind_text(statement, slot, cell.text);
}

int SqliteBinder::bind_exact(sqlite3_stmt* statement, int slot, Decimal number) {
  const Decimal::Units wide = number.units() / Decimal::units_per_one;
  if (const auto whole = static_cast<std::int64_t>(wide); whole == wide && affinity_ != Affinity::text) {
    const auto billionths = static_cast<std::int64_t>(number.units() - (wide * Decimal::units_per_one));
    if (billionths == 0) return sqlite3_bind_int64(statement, slot, whole);
    if (const auto real = as_faithful_double(whole, billionths)) return sqlite3_bind_double(statement, slot, *real);
  }
  digits_ = number.to_string();
  if (affinity_ == Affinity::none || affinity_ == Affinity::text) return bind_text(statement, slot, digits_);
  // A numeric column rounds text, but leaves a blob alone.
  return sqlite3_bind_blob64(statement, slot, digits_.data(), digits_.size(), SQLITE_STATIC);
}

}  // namespace weir::detail::sql

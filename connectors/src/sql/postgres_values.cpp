#include "sql/postgres_values.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

namespace weir::detail::sql {
namespace {

/// An index entry holds 2,704 bytes. Tables hold keys that were cut by these figures, so they must not change.
constexpr std::size_t key_bytes = 2600;
constexpr std::size_t key_bytes_per_column = 32;
constexpr std::size_t hash_suffix_bytes = 35;

std::string shortened(std::string_view text, std::size_t longest) {
  std::size_t kept = longest - hash_suffix_bytes;
  while (kept > 0 && (text[kept] & 0xC0) == 0x80) --kept;
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{}...{:016x}{:016x}", text.substr(0, kept), hash.high64, hash.low64);
}

/// Whether the type is `numeric`, with room for so many digits on each side of the point.
bool is_numeric_with_room(std::string_view type, int whole_digits, int places) {
  constexpr std::string_view limited = "numeric(";
  if (!type.starts_with(limited)) return type == "numeric";
  const char* end = type.data() + type.size();
  int precision = 0;
  int scale = 0;
  const char* comma = std::from_chars(type.data() + limited.size(), end, precision).ptr;
  if (comma != end) std::from_chars(comma + 1, end, scale);
  return type.ends_with(')') && scale >= places && precision - scale >= whole_digits;
}

template <class Number>
void append_number(Number number, std::string& out) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

void append_copy_text(std::string_view text, std::string& out) {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter != '\\' && letter != '\t' && letter != '\n' && letter != '\r') continue;
    out.append(text.substr(copied, at - copied)).append(letter == '\\' ? "\\\\" : fmt::format("\\{:03o}", letter));
    copied = at + 1;
  }
  out.append(text.substr(copied));
}

void append_interval(std::int64_t microseconds, std::string& out) {
  const auto bits = static_cast<std::uint64_t>(microseconds);
  const std::uint64_t size = microseconds < 0 ? 0 - bits : bits;
  const std::uint64_t seconds = size / 1'000'000;
  // A sign on every part means the same under each IntervalStyle.
  out += fmt::format("{0}{1} hours {0}{2}.{3:06} seconds", microseconds < 0 ? "-" : "+", seconds / 3600, seconds % 3600,
                     size % 1'000'000);
}

/// A window can reach past the years 1 to 9999 that its records lie in, and PostgreSQL has no year 0.
void append_distant_time(Time time, std::string& out) {
  namespace chrono = std::chrono;
  if (time < chrono::sys_days{chrono::year{-4712} / 1 / 1} || time > chrono::sys_days{chrono::year::max() / 1 / 1}) {
    out += time < earliest_time ? "-infinity" : "infinity";
    return;
  }
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date{midnight};
  const chrono::hh_mm_ss clock{time - midnight};
  const int year = static_cast<int>(date.year());
  out +=
      fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}+00{}", year > 0 ? year : 1 - year,
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                  clock.minutes().count(), clock.seconds().count(), clock.subseconds().count(), year > 0 ? "" : " BC");
}

}  // namespace

std::string_view postgres_type_name(FieldType type) {
  switch (type) {
    case FieldType::boolean:
      return "boolean";
    case FieldType::int8:
    case FieldType::int16:
    case FieldType::uint8:
      return "smallint";
    case FieldType::int32:
    case FieldType::uint16:
      return "integer";
    case FieldType::int64:
    case FieldType::uint32:
      return "bigint";
    case FieldType::uint64:
      return "numeric(20,0)";
    case FieldType::float32:
      return "real";
    case FieldType::float64:
      return "double precision";
    case FieldType::decimal:
      return "numeric";
    case FieldType::time:
      return "timestamp with time zone";
    case FieldType::duration:
      return "interval";
    case FieldType::json:
      return "jsonb";
    case FieldType::text:
    case FieldType::change:
    case FieldType::named:
      break;
  }
  return "text";
}

bool postgres_holds(std::string_view column_type, FieldType type) {
  const std::string_view usual = postgres_type_name(type);
  if (column_type == usual) return true;
  switch (cell_kind(type)) {
    case CellKind::integer:
      return type != FieldType::boolean && (column_type == "bigint" || is_numeric_with_room(column_type, 19, 0) ||
                                            (column_type == "integer" && usual == "smallint"));
    case CellKind::real:
      return column_type == "double precision";
    case CellKind::exact:
      if (type == FieldType::decimal) return is_numeric_with_room(column_type, 29, 9);
      return column_type == "bigint" || is_numeric_with_room(column_type, 20, 0);
    case CellKind::text:
      return column_type == "text" || column_type == "character varying" ||
             (column_type == "json" && type == FieldType::json);
    case CellKind::time:
      return column_type == "timestamp(6) with time zone" || column_type == "timestamp without time zone" ||
             column_type == "timestamp(6) without time zone";
    case CellKind::duration:
      break;
  }
  return column_type == "interval(6)";
}

CopyFormatter::CopyFormatter(const TableDefinition& definition) : times_(definition.columns.size()) {
  const auto is_text_key = [](const Column& column) { return column.in_key && column.type == FieldType::text; };
  const auto text_keys = static_cast<std::size_t>(std::ranges::count_if(definition.columns, is_text_key));
  // An index has at most 32 columns.
  const std::size_t room = key_bytes - (key_bytes_per_column * std::min<std::size_t>(definition.key.size(), 32));
  for (const Column& column : definition.columns) {
    kinds_.push_back(cell_kind(column.type));
    longest_texts_.push_back(is_text_key(column) ? std::max(room / text_keys, hash_suffix_bytes) : SIZE_MAX);
  }
}

void CopyFormatter::append(std::span<const Cell> cells, std::string& out) {
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Cell& cell = cells[index];
    if (index > 0) out += '\t';
    if (!cell.present) {
      out += "\\N";
      continue;
    }
    switch (kinds_[index]) {
      case CellKind::integer:
        append_number(cell.integer, out);
        break;
      case CellKind::real:
        append_number(std::isnan(cell.real) ? std::fabs(cell.real) : cell.real, out);
        break;
      case CellKind::exact:
        append_decimal(cell.exact, out);
        break;
      case CellKind::text:
        if (cell.text.size() > longest_texts_[index]) {
          has_shortened_a_key_ = true;
          append_copy_text(shortened(cell.text, longest_texts_[index]), out);
        } else {
          append_copy_text(cell.text, out);
        }
        break;
      case CellKind::time:
        if (const Time time{Duration{cell.integer}}; !is_event_time(time)) {
          append_distant_time(time, out);
        } else {
          out += times_[index].of(cell.integer);
        }
        break;
      case CellKind::duration:
        append_interval(cell.integer, out);
        break;
    }
  }
}

}  // namespace weir::detail::sql

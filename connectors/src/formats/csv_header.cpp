#include "formats/csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "formats/csv_decoder.hpp"
#include "formats/padded_text.hpp"
#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::size_t most_title_rows = 50;
/// Bounds the memory for names. A wider row is taken for a title.
constexpr std::size_t most_header_cells = 100'000;

/// A row, split at one of the separators, that may be the header.
struct HeaderCandidate {
  CsvLayout layout;
  std::size_t end = 0;
  std::vector<std::string> missing;
  std::vector<std::string> repeated;
  /// The next row is as wide.
  bool heads_table = false;
};

/// A line ends in a carriage return alone if the first one does.
char find_line_end(std::string_view start, bool whole) {
  const std::size_t first = start.find_first_of("\r\n");
  if (first == std::string_view::npos) return '\n';
  const std::size_t next = start.find_first_not_of('\r', first);
  return (next == std::string_view::npos ? whole : start[next] != '\n') ? '\r' : '\n';
}

/// 0 keeps a name as it is, 1 ignores its case, and 2 also how its words are joined.
std::string loosened(std::string_view name, int looseness) {
  std::string loose = looseness == 0 ? std::string(trimmed(name)) : lower_case(trimmed(name));
  if (looseness == 2) std::erase_if(loose, [](char byte) { return byte == ' ' || byte == '_' || byte == '-'; });
  return loose;
}

std::vector<std::size_t> columns_named(const std::string& name, const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  for (int looseness = 0; looseness <= 2 && columns.empty(); ++looseness) {
    const std::string wanted = loosened(name, looseness);
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (loosened(names[column], looseness) == wanted) columns.push_back(column);
    }
  }
  return columns;
}

HeaderCandidate read_as_header(const CsvIndex::Row& row, Framing framing, const std::vector<FieldReader>& fields) {
  HeaderCandidate candidate;
  candidate.end = row.end();
  CsvLayout& layout = candidate.layout;
  layout.framing = framing;
  layout.decimal.mark = framing.separator == ';' ? ',' : '.';
  layout.cells = row.cells();
  for (std::size_t column = 0; column < row.cells(); ++column) {
    const std::string_view cell = row.cell(column);
    layout.padded = layout.padded || cell.starts_with(' ') || cell.ends_with(' ');
    layout.names.emplace_back(trimmed(cell_content(cell, true).value_or("")));
  }
  while (!layout.names.empty() && layout.names.back().empty()) layout.names.pop_back();
  for (const FieldReader& field : fields) {
    const auto columns = columns_named(field.field().name, layout.names);
    layout.columns.push_back(columns.empty() ? 0 : columns[0]);
    if (columns.size() != 1) (columns.empty() ? candidate.missing : candidate.repeated).push_back(field.field().name);
  }
  return candidate;
}

/// Names decide. Where there are none to go by, the header is the first row of a table.
bool is_likelier(const HeaderCandidate& one, const HeaderCandidate& other, bool by_names) {
  const auto doubts = [by_names](const HeaderCandidate& candidate) {
    const bool named = by_names && candidate.missing.empty();
    return std::tuple(candidate.missing.size(), !named && !candidate.heads_table, candidate.end,
                      -std::ssize(candidate.layout.names));
  };
  return doubts(one) < doubts(other);
}

std::string header_problem(const HeaderCandidate& candidate) {
  const std::string found = quoted_list(candidate.layout.names);
  if (candidate.missing.empty()) {
    return fmt::format("more than one column is named {}; the columns are {}", quoted_list(candidate.repeated), found);
  }
  return fmt::format("no column is named {}; the columns are {}", quoted_list(candidate.missing), found);
}

/// The decimal mark that the numbers in `records` prove, if they prove one and not the other.
std::optional<char> find_decimal_mark(std::string_view records, const CsvLayout& layout,
                                      const std::vector<FieldReader>& fields) {
  const PaddedText text(records);
  CsvIndex index;
  index.build(text.view(), layout.framing);
  std::optional<char> found;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    for (std::size_t number = 0; fields[field].is_number() && number < index.rows(); ++number) {
      if (index.row(number).cells() != layout.cells) continue;
      const std::string_view cell = index.row(number).cell(layout.columns[field]);
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const auto mark = evident_decimal_mark(cell_content(cell, true).value_or(""));
      if (mark && found && mark != found) return std::nullopt;
      if (mark) found = mark;
    }
  }
  return found;
}

}  // namespace

HeaderSearch find_csv_header(const FileStart& start, char likeliest_separator, std::optional<char> decimal_mark,
                             const std::vector<FieldReader>& fields) {
  const char line_end = find_line_end(start.text, start.whole);
  PaddedText text(start.text);
  if (start.whole) text.append({&line_end, 1});

  std::optional<HeaderCandidate> best;
  const auto settled = [&] { return best && best->missing.empty() && (!fields.empty() || best->heads_table); };
  HeaderSearch search;
  CsvIndex index;
  for (const char separator : std::string_view(likeliest_separator == '\t' ? "\t,;|" : ",\t;|")) {
    const Framing framing{.line_end = line_end, .separator = separator};
    index.build(text.view(), framing);
    std::size_t tried = 0;
    for (std::size_t number = 0; number < index.rows() && tried <= most_title_rows; ++number) {
      const CsvIndex::Row row = index.row(number);
      if (settled() && row.end() > best->end) break;
      if (is_blank_row(row)) continue;
      ++tried;
      if (row.cells() > most_header_cells) continue;
      HeaderCandidate candidate = read_as_header(row, framing, fields);
      candidate.heads_table = candidate.layout.names.size() > 1 && number + 1 < index.rows() &&
                              index.row(number + 1).cells() == row.cells();
      if (!best || is_likelier(candidate, *best, !fields.empty())) best = std::move(candidate);
    }
    search.hopeless = search.hopeless || tried > most_title_rows;
  }

  if (!best) {
    if (start.whole && !trimmed(start.text).empty()) search.problem = "found no header; is a quote in it never closed?";
  } else if (!best->missing.empty() || !best->repeated.empty()) {
    search.problem = header_problem(*best);
    search.hopeless = search.hopeless || best->missing.empty();
  } else {
    search.bytes = std::min(best->end, start.text.size());
    search.lines = static_cast<std::size_t>(std::ranges::count(start.text.substr(0, search.bytes), line_end));
    if (!decimal_mark && start.finite) {
      decimal_mark = find_decimal_mark(start.text.substr(search.bytes), best->layout, fields);
    }
    if (decimal_mark) best->layout.decimal = {.mark = *decimal_mark, .certain = true};
    search.layout = std::make_shared<const CsvLayout>(std::move(best->layout));
  }
  return search;
}

}  // namespace weir::detail::decoding

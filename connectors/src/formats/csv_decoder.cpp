#include "formats/csv_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/padded_text.hpp"
#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

bool is_blank_cell(std::string_view cell) {
  cell = trimmed(cell);
  return cell.empty() || cell == "\"\"";
}

/// How many cells a row has, not counting blank ones past the first `wanted`.
std::size_t cells_in_use(const CsvIndex::Row& row, std::size_t wanted) {
  std::size_t cells = row.cells();
  while (cells > wanted && is_blank_cell(row.cell(cells - 1))) --cells;
  return cells;
}

/// Whether a cell starts with something that is neither a space nor a quote, as most do.
bool starts_bare(std::string_view cell) { return !cell.empty() && static_cast<signed char>(cell[0]) > '"'; }

/// A cheap test that lets most rows skip `is_blank_row`.
[[gnu::always_inline]] inline bool starts_with_content(const CsvIndex::Row& row) {
  const std::string_view cell = row.cell(0);
  return starts_bare(cell) || (cell.starts_with('"') && starts_bare(cell.substr(1)));
}

/// Appends what lies between a cell's quotes. `rest` follows the opening one. False if none closes at the cell's end.
bool append_unquoted(std::string_view rest, std::string& content) {
  for (std::size_t quote = 0; (quote = rest.find('"')) != std::string_view::npos;) {
    content += rest.substr(0, quote);
    rest.remove_prefix(quote + 1);
    if (trimmed(rest).empty()) return true;
    if (rest[0] != '"') break;
    content += '"';
    rest.remove_prefix(1);
  }
  return false;
}

/// As `cell_content`, but the result may point into `buffer`, which is reused.
std::optional<std::string_view> read_cell(std::string_view cell, bool padded, std::string& buffer) {
  const std::size_t start = cell.find_first_not_of(' ');
  if (start != std::string_view::npos && cell[start] == '"') {
    buffer.clear();
    if (append_unquoted(cell.substr(start + 1), buffer)) {
      make_utf8(buffer);
      return buffer;
    }
    if (cell.find_first_of("\r\n") != std::string_view::npos) return std::nullopt;
  }
  make_utf8(buffer.assign(cell));
  return padded ? trimmed(buffer) : std::string_view(buffer);
}

}  // namespace

std::optional<std::string> cell_content(std::string_view cell, bool padded) {
  std::string buffer;
  return std::optional<std::string>(read_cell(cell, padded, buffer));
}

bool is_blank_row(const CsvIndex::Row& row) {
  // `""` alone is how a row of one empty cell is written.
  return row.cells() == 1 ? trimmed(row.text()).empty() : cells_in_use(row, 0) == 0;
}

/// Reads a row of UTF-8 in which no wanted cell needs rewriting. False leaves the row to `read_any_row`.
[[gnu::always_inline]] inline bool CsvDecoder::read_plain_row(const CsvIndex::Row& row, const CsvLayout& layout,
                                                              void* record) {
  const std::size_t* column = layout.columns.data();
  for (FieldReader& field : fields_) {
    std::string_view cell = row.cell(*column++);
    if (layout.padded || !starts_bare(cell)) {
      if (layout.padded) cell = trimmed(cell);
      if (cell.starts_with(' ')) return false;
      if (cell.starts_with('"')) {
        if (cell.find('"', 1) != cell.size() - 1) return false;
        cell = cell.substr(1, cell.size() - 2);
      }
    }
    if (!field.read(cell, layout.decimal, record)) return false;
  }
  return true;
}

std::optional<std::string> CsvDecoder::read_any_row(const CsvIndex::Row& row, const CsvLayout& layout, void* record) {
  const std::size_t cells = cells_in_use(row, layout.names.size());
  if (cells < layout.names.size() || cells > layout.cells) {
    return fmt::format("found {} {} in {}, expected {}: {}", cells, cells == 1 ? "cell" : "cells",
                       quoted_excerpt(as_utf8(row.text())), layout.names.size(), quoted_list(layout.names));
  }
  if (row.text().find(layout.framing.line_end) != std::string_view::npos) {
    for (std::size_t column = 0; column < cells; ++column) {
      if (read_cell(row.cell(column), false, content_)) continue;
      return fmt::format("cell {}: found {}, expected its quotes to close at its end", column + 1,
                         quoted_excerpt(as_utf8(row.cell(column))));
    }
  }
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const std::string_view cell = row.cell(layout.columns[index]);
    auto content = read_cell(cell, layout.padded, content_);
    if (!content) content = content_ = as_utf8(cell);
    if (!fields_[index].read(*content, layout.decimal, record)) return fields_[index].complaint(*content);
  }
  return std::nullopt;
}

[[gnu::noinline]] void CsvDecoder::add_any_row(const CsvIndex::Row& row, std::size_t offset, std::uint32_t line,
                                               const CsvLayout& layout, BlockOutput& out) {
  if (auto reason = read_any_row(row, layout, out.next_record())) {
    out.add_bad(offset, row.text().size(), line, std::move(*reason));
  } else {
    out.add_good(offset, row.text().size(), line);
  }
}

void CsvDecoder::decode(std::string_view padded, const FileLayout& file, BlockOutput& out) {
  const auto& layout = dynamic_cast<const CsvLayout&>(file);
  index_.build(padded, layout.framing);
  const bool all_plain = !index_.has_quoted_line_ends() && is_utf8(padded);
  std::uint32_t line = 0;
  // The slow paths get a row of their own, so that `row` can stay in registers.
  for (std::size_t index = 0; index < index_.rows(); ++index, ++line) {
    const CsvIndex::Row row = index_.row(index);
    const std::string_view text = row.text();
    const auto offset = static_cast<std::size_t>(text.data() - padded.data());
    const bool plain = all_plain || (text.find(layout.framing.line_end) == std::string_view::npos && is_utf8(text));
    const bool blank = !starts_with_content(row) && is_blank_row(index_.row(index));
    if (plain && !blank && row.cells() == layout.cells && read_plain_row(row, layout, out.next_record())) [[likely]] {
      out.add_good(offset, text.size(), line);
    } else {
      if (!blank) add_any_row(index_.row(index), offset, line, layout, out);
      if (!plain) line += static_cast<std::uint32_t>(std::ranges::count(text, layout.framing.line_end));
    }
  }
}

std::string CsvDecoder::original_json(std::string_view record, const FileLayout& file) const {
  const auto& layout = dynamic_cast<const CsvLayout&>(file);
  PaddedText text(record);
  text.append({&layout.framing.line_end, 1});
  CsvIndex index;
  index.build(text.view(), layout.framing);
  if (index.rows() == 0) return "{}";
  const CsvIndex::Row row = index.row(0);

  std::string json = "{";
  std::set<std::string> used;
  for (std::size_t column = 0; column < cells_in_use(row, layout.names.size()); ++column) {
    // A reader of JSON would keep only one of two cells under the same name.
    std::string name = column < layout.names.size() ? layout.names[column] : "";
    while (name.empty() || !used.insert(name).second) name += fmt::format("#{}", column + 1);
    if (column > 0) json += ',';
    append_json_string(name, json);
    json += ':';
    append_json_string(cell_content(row.cell(column), layout.padded).value_or(as_utf8(row.cell(column))), json);
  }
  return json + '}';
}

}  // namespace weir::detail::decoding

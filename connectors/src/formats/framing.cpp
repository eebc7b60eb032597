#include "formats/framing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/byte_masks.hpp"

namespace weir::detail::decoding {
namespace {

std::uint64_t lowest_bit(std::uint64_t bits) { return bits & (0 - bits); }
std::size_t bits_through_highest(std::uint64_t bits) { return static_cast<std::size_t>(std::bit_width(bits)); }

/// Writes `base` plus the place of each set bit, and some junk after them: room for 64 is enough. Whole batches spare
/// a branch for each bit, the last of which would be mispredicted.
[[gnu::always_inline]] inline void list_bits(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const auto list_next = [&] {
    *out++ = base + static_cast<std::uint32_t>(std::countr_zero(bits | std::uint64_t{1} << 63));
    bits &= bits - 1;
  };
#pragma GCC unroll 5
  for (int index = 0; index < 5; ++index) list_next();
  while (bits != 0) {
#pragma GCC unroll 6
    for (int index = 0; index < 6; ++index) list_next();
  }
}

[[gnu::noinline]] bool starts_cell(std::string_view text, std::size_t offset, Framing framing) {
  while (offset > 0 && text[offset - 1] == ' ') --offset;
  return offset == 0 || text[offset - 1] == framing.separator || text[offset - 1] == framing.line_end;
}

bool ends_cell(std::string_view rest, Framing framing) {
  for (const char byte : rest) {
    if (byte == framing.separator || byte == framing.line_end) return true;
    if (byte != ' ' && byte != '\t' && byte != '\r') break;
  }
  return false;
}

/// `lines` ends in a line end.
bool are_whole_records(std::string_view lines, const FileLayout& layout) {
  for (std::size_t end = 0; !lines.empty(); lines.remove_prefix(end + 1)) {
    end = lines.find(layout.framing.line_end);
    if (!layout.is_whole_record(lines.substr(0, end))) return false;
  }
  return true;
}

}  // namespace

std::string advise_quoting(std::string_view row, Framing framing, const std::string& port) {
  if (framing.quoting != Quoting::doubled) return {};
  const auto has_escaped = [&](char byte) { return row.find(std::string{'\\', byte}) != std::string_view::npos; };
  if (has_escaped('"') || has_escaped(framing.separator)) {
    return fmt::format(". If this file escapes with a backslash, give --set {}.quotes=backslash", port);
  }
  const bool hides_lines = row.find(framing.line_end) != std::string_view::npos;
  const bool may_be_plain = hides_lines || (framing.separator == '\t' && row.find('"') != std::string_view::npos);
  return may_be_plain ? fmt::format(". If quotes are plain text in this file, give --set {}.quotes=none", port) : "";
}

inline std::uint64_t QuoteTracker::find_escaped(std::size_t offset, std::uint64_t backslashes) {
  std::uint64_t escaped = escaped_ == offset ? 1 : 0;
  while (const std::uint64_t backslash = lowest_bit(backslashes & ~escaped)) {
    escaped |= backslash << 1;
    escaped_ = offset + bits_through_highest(backslash);
    backslashes ^= backslash;
  }
  return escaped;
}

template <class Bytes>
std::uint64_t QuoteTracker::inside(std::string_view padded, std::size_t offset, const Bytes& bytes, Framing framing) {
  std::uint64_t quotes = bytes.find('"');
  std::uint64_t escaped = 0;
  if (framing.quoting != Quoting::doubled) [[unlikely]] {
    if (framing.quoting == Quoting::none) return 0;
    escaped = find_escaped(offset, bytes.find('\\'));
    quotes &= ~escaped;
  }
  closing_ = 0;
  if (quotes == 0) return open_ | escaped;
  std::uint64_t may_open = (bytes.find(framing.separator) | bytes.find(framing.line_end)) << 1;
  if (after_close_ == offset) may_open |= 1;

  // Suppose that every quote counts, then strike out, from the left, each that would open in the middle of a cell.
  std::uint64_t quoted = Bytes::running_parity(quotes) ^ open_;
  while (const std::uint64_t doubtful = lowest_bit(quotes & quoted & ~may_open & ~((quotes & ~quoted) << 1))) {
    if (starts_cell(padded, offset + static_cast<std::size_t>(std::countr_zero(doubtful)), framing)) {
      may_open |= doubtful;
    } else {
      quotes ^= doubtful;
      quoted = Bytes::running_parity(quotes) ^ open_;
    }
  }
  closing_ = quotes & ~quoted;
  if (closing_ != 0) after_close_ = offset + bits_through_highest(closing_);
  open_ = 0 - (quoted >> 63);
  return quoted | escaped;
}

void RecordCutter::scan(std::string_view padded, const FileLayout& layout, std::size_t max_records,
                        std::size_t single_lines_until) {
  if (layout.framing.objects != Objects::none) return scan_objects(padded, layout.framing, max_records);
  with_widest_bytes([&]<class Bytes>() { scan_with<Bytes>(padded, layout, max_records, single_lines_until); });
}

void RecordCutter::scan_objects(std::string_view padded, Framing framing, std::size_t max_records) {
  const std::size_t counted = bytes_;
  for (; records_ < max_records; ++records_) {
    const auto end = objects_.next(padded, framing.line_end, framing.objects == Objects::across_lines);
    if (!end) break;
    bytes_ = *end;
  }
  lines_ += static_cast<std::size_t>(std::ranges::count(padded.substr(counted, bytes_ - counted), framing.line_end));
}

void RecordCutter::end_open_object(std::string_view padded, Framing framing) {
  records_ = 1;
  bytes_ = padded.size();
  lines_ = static_cast<std::size_t>(std::ranges::count(padded, framing.line_end));
}

[[gnu::noinline]] std::uint64_t RecordCutter::watch_for_stray_quote(std::string_view padded, std::size_t offset,
                                                                    Marks marks, const FileLayout& layout,
                                                                    std::size_t single_lines_until) {
  std::uint64_t rest = marks.record_ends | marks.quoted_line_ends | marks.closing_quotes;
  for (std::uint64_t bit = 0; (bit = lowest_bit(rest)) != 0; rest ^= bit) {
    const std::size_t after = offset + bits_through_highest(bit);
    if (const std::size_t closed = std::exchange(after_closing_, 0); closed != 0 && padded[closed] != '"') {
      if (!ends_cell(padded.substr(closed), layout.framing)) stray_ = StrayQuote::closed_within_a_cell;
      hidden_line_ends_ = 0;
    }
    if (stray_ != StrayQuote::none) return marks.record_ends & (bit - 1);
    if ((bit & marks.closing_quotes) != 0) {
      after_closing_ = hidden_line_ends_ > 0 ? after : 0;
    } else if ((bit & marks.record_ends) != 0) {
      hidden_line_ends_ = 0;
    } else if (after <= single_lines_until) {
      stray_ = StrayQuote::never_closed;
    } else if (++hidden_line_ends_ == 1) {
      first_hidden_line_ = after;
    } else if (hidden_line_ends_ == lines_that_prove_a_stray + 1 &&
               are_whole_records(padded.substr(first_hidden_line_, after - first_hidden_line_), layout)) {
      stray_ = StrayQuote::followed_by_records;
    }
    if (stray_ != StrayQuote::none) return marks.record_ends & (bit - 1);
  }
  return marks.record_ends;
}

template <class Bytes>
void RecordCutter::scan_with(std::string_view padded, const FileLayout& layout, std::size_t max_records,
                             std::size_t single_lines_until) {
  // Copies, so that they can stay in registers.
  const Framing framing = layout.framing;
  QuoteTracker quotes = quotes_;
  std::size_t records = records_;
  std::size_t cut = bytes_;
  bool in_long_record = quoted_lines_scanned_ != quoted_lines_;
  for (std::size_t offset = stray_ == StrayQuote::none ? scanned_ : padded.size();
       offset < padded.size() && records < max_records; offset += 64) {
    const Bytes bytes(padded.data() + offset, padded.size() - offset);
    std::uint64_t ends = bytes.find(framing.line_end);
    const std::uint64_t quoted = framing.separator == 0 ? 0 : ends & quotes.inside(padded, offset, bytes, framing);
    in_long_record = in_long_record || quoted != 0;
    if (in_long_record) [[unlikely]] {
      ends =
          watch_for_stray_quote(padded, offset, {ends ^ quoted, quoted, quotes.closing()}, layout, single_lines_until);
    }
    for (records += count_bits(ends); records > max_records; --records) ends ^= std::bit_floor(ends);
    cut = ends == 0 ? cut : offset + bits_through_highest(ends);
    if (in_long_record) [[unlikely]] {
      if (ends != 0) quoted_lines_ = quoted_lines_scanned_ + count_bits(quoted & (std::bit_floor(ends) - 1));
      quoted_lines_scanned_ += count_bits(quoted);
      in_long_record = quoted_lines_scanned_ != quoted_lines_;
      if (stray_ != StrayQuote::none) break;
    }
  }
  quotes_ = quotes;
  scanned_ = padded.size();
  records_ = records;
  bytes_ = cut;
  lines_ = records + quoted_lines_;
}

void CsvIndex::build(std::string_view padded, Framing framing) {
  with_widest_bytes([=, this]<class Bytes>() { build_with<Bytes>(padded, framing); });
}

template <class Bytes>
void CsvIndex::build_with(std::string_view padded, Framing framing) {
  QuoteTracker quotes;
  std::size_t cells = 0;
  std::size_t rows = 0;
  std::uint64_t quoted_line_ends = 0;
  for (std::size_t offset = 0; offset < padded.size(); offset += 64) {
    constexpr std::size_t room = 66;
    if (cell_starts_.size() < cells + room) cell_starts_.resize(cells + cells / 2 + room);
    const Bytes bytes(padded.data() + offset, padded.size() - offset);
    const std::uint64_t line_ends = bytes.find(framing.line_end);
    const std::uint64_t separators = bytes.find(framing.separator);
    const std::uint64_t quoted = quotes.inside(padded, offset, bytes, framing);
    const std::uint64_t cell_ends = (line_ends | separators) & ~quoted;
    list_bits(cell_ends, static_cast<std::uint32_t>(offset + 1), &cell_starts_[cells + 1]);
    cells += count_bits(cell_ends);
    rows += count_bits(line_ends & ~quoted);
    quoted_line_ends |= line_ends & quoted;
  }
  text_ = padded.data();
  rows_ = rows;
  quoted_line_ends_ = quoted_line_ends != 0;
  find_rows(cells, framing.line_end);
}

void CsvIndex::find_rows(std::size_t cells, char line_end) {
  if (rows_ == 0) return;
  if (first_cells_.size() <= rows_) first_cells_.resize(rows_ + 1);
  const auto ends_row = [&](std::size_t cell) { return text_[cell_starts_[cell] - 1] == line_end; };
  // Nearly always the rows are equally wide. If each guess finds a line end, those are all the line ends there are.
  const std::size_t width = cells / rows_;
  std::size_t row = 1;
  for (; row <= rows_ && ends_row(row * width); ++row) first_cells_[row] = static_cast<std::uint32_t>(row * width);
  if (row > rows_) return;
  row = 1;
  for (std::uint32_t cell = 1; cell <= cells; ++cell) {
    if (ends_row(cell)) first_cells_[row++] = cell;
  }
}

}  // namespace weir::detail::decoding

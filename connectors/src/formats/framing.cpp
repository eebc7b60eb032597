#include "formats/framing.hpp"

#include <bit>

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

}  // namespace

template <class Bytes>
std::uint64_t QuoteTracker::inside(std::string_view padded, std::size_t offset, const Bytes& bytes, Framing framing) {
  std::uint64_t quotes = bytes.find('"');
  if (quotes == 0) return open_;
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
  if (const std::uint64_t closing = quotes & ~quoted) after_close_ = offset + bits_through_highest(closing);
  open_ = 0 - (quoted >> 63);
  return quoted;
}

void RecordCutter::scan(std::string_view padded, Framing framing, std::size_t max_records,
                        std::size_t single_lines_until) {
  with_widest_bytes([=, this]<class Bytes>() {
    RecordCutter copy = *this;  // So that its members can stay in registers.
    copy.scan_with<Bytes>(padded, framing, max_records, single_lines_until);
    *this = copy;
  });
}

template <class Bytes>
void RecordCutter::scan_with(std::string_view padded, Framing framing, std::size_t max_records,
                             std::size_t single_lines_until) {
  std::size_t records = records_;
  std::size_t cut = bytes_;
  for (std::size_t offset = scanned_; offset < padded.size() && records < max_records && !forbidden_; offset += 64) {
    const Bytes bytes(padded.data() + offset, padded.size() - offset);
    std::uint64_t ends = bytes.find(framing.line_end);
    const std::uint64_t quoted = framing.separator == 0 ? 0 : ends & quotes_.inside(padded, offset, bytes, framing);
    if (quoted != 0) [[unlikely]] {
      ends ^= quoted;
      forbidden_ = offset + static_cast<std::size_t>(std::countr_zero(quoted)) < single_lines_until;
      if (forbidden_) ends &= lowest_bit(quoted) - 1;
    }
    for (records += count_bits(ends); records > max_records; --records) ends ^= std::bit_floor(ends);
    cut = ends == 0 ? cut : offset + bits_through_highest(ends);
    if (quoted != 0 || quoted_lines_scanned_ != quoted_lines_) [[unlikely]] {
      if (ends != 0) quoted_lines_ = quoted_lines_scanned_ + count_bits(quoted & (std::bit_floor(ends) - 1));
      quoted_lines_scanned_ += count_bits(quoted);
    }
  }
  scanned_ = padded.size();
  records_ = records;
  bytes_ = cut;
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

// Where records and cells end. Each object belongs to one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace weir::detail::decoding {

struct Framing {
  char line_end = '\n';
  /// 0 for JSON Lines, where quotes hide no line end.
  char separator = 0;
};

/// Follows CSV's quotes through text that starts with a record. As in spreadsheets, a quote opens only at the start
/// of a cell, so `5" nail` is plain text.
class QuoteTracker {
 public:
  /// Which of the next 64 bytes, those from `offset`, lie in quotes. It is defined in framing.cpp, for its scans alone.
  template <class Bytes>
  std::uint64_t inside(std::string_view padded, std::size_t offset, const Bytes& bytes, Framing framing);

 private:
  /// All ones in quotes.
  std::uint64_t open_ = 0;
  /// Just past the last closing quote, where another makes a doubled one.
  std::size_t after_close_ = 0;
};

/// Finds the whole records at the start of a text that grows.
class RecordCutter {
 public:
  /// Goes on from where the last call stopped. A quoted line end before `single_lines_until` stops it for good.
  void scan(std::string_view padded, Framing framing, std::size_t max_records, std::size_t single_lines_until = 0);

  [[nodiscard]] std::size_t records() const { return records_; }
  /// The bytes and the lines of those records.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t lines() const { return records_ + quoted_lines_; }
  [[nodiscard]] bool met_forbidden_line_end() const { return forbidden_; }

 private:
  template <class Bytes>
  void scan_with(std::string_view padded, Framing framing, std::size_t max_records, std::size_t single_lines_until);

  QuoteTracker quotes_;
  std::size_t scanned_ = 0;
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
  std::size_t quoted_lines_ = 0;
  std::size_t quoted_lines_scanned_ = 0;
  bool forbidden_ = false;
};

/// The cells of the whole records in a CSV text, which it borrows.
class CsvIndex {
 public:
  class Row {
   public:
    Row(const char* text, const std::uint32_t* starts, std::size_t cells)
        : text_(text), starts_(starts), cells_(cells) {}

    [[nodiscard]] std::size_t cells() const { return cells_; }
    /// As written, with any quotes.
    [[nodiscard]] std::string_view cell(std::size_t column) const { return between(column, column + 1); }
    [[nodiscard]] std::string_view text() const { return between(0, cells_); }
    /// Just past the line end.
    [[nodiscard]] std::size_t end() const { return starts_[cells_]; }

   private:
    [[nodiscard]] std::string_view between(std::size_t first, std::size_t last) const {
      std::string_view found(text_ + starts_[first], starts_[last] - starts_[first] - 1);
      if (last == cells_ && !found.empty() && found.back() == '\r') found.remove_suffix(1);
      return found;
    }

    const char* text_;
    const std::uint32_t* starts_;
    std::size_t cells_;
  };

  void build(std::string_view padded, Framing framing);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] Row row(std::size_t index) const {
    return {text_, &cell_starts_[first_cells_[index]], first_cells_[index + 1] - first_cells_[index]};
  }
  [[nodiscard]] bool has_quoted_line_ends() const { return quoted_line_ends_; }

 private:
  template <class Bytes>
  void build_with(std::string_view padded, Framing framing);
  void find_rows(std::size_t cells, char line_end);

  const char* text_ = nullptr;
  std::size_t rows_ = 0;
  bool quoted_line_ends_ = false;
  std::vector<std::uint32_t> cell_starts_;
  /// For each row, and one more: an index into `cell_starts_`.
  std::vector<std::uint32_t> first_cells_;
};

}  // namespace weir::detail::decoding

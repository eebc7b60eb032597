// Writes rows as CSV or as JSON. It builds a few rows' lines at once, column by column, so that each column has a tight
// loop for its type that writes through a raw pointer.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/byte_masks.hpp"
#include "weir/internal/field_access.hpp"
#include "weir/internal/formats.hpp"
#include "weir/internal/value_writer.hpp"

namespace weir::detail::encoding {

using decoding::Bytes16;
using decoding::Matches16;

/// `Syntax` says what differs between the formats:
///
///     header(schema), prefix(field, first)   the first line, and what stands before a value
///     prefix_room                            the longest prefix that is copied as a whole array
///     quote, absent, row_end                 what stands around text and times, for no value, and after the last
///     empty_row                              what stands before `row_end` if nothing else would
///     special_bytes(bytes), is_special_start(byte)   find the text that may need more than a copy
///     append_any(field, row, out)            the general way, which is right for every value
template <class Syntax>
class TextRowEncoder final : public RowEncoder {
 public:
  TextRowEncoder(const Schema& schema, Syntax syntax)
      : syntax_(syntax), header_(syntax.header(schema)), stride_(schema.stride) {
    for (const Field& field : schema.fields) {
      Column& column = columns_.emplace_back();
      column.field = field;
      column.prefix = syntax.prefix(field, &field == schema.fields.data());
      column.prefix.copy(column.prefix_bytes.data(), column.prefix_bytes.size());
      if (!field.is_plain() || column.prefix.size() > Syntax::prefix_room) continue;
      column.write = with_field_type(field.type, [&]<class T>(std::type_identity<T>) {
        return field.optional ? &TextRowEncoder::write_column<std::optional<T>> : &TextRowEncoder::write_column<T>;
      });
    }
  }

  [[nodiscard]] std::string header() const override { return header_; }

  void append(const void* row, std::string& out) const override {
    append_batch(row, 1, out);
    out.pop_back();
  }

  void append_batch(const void* rows, std::size_t count, std::string& out) const override {
    // Not cleared, which would cost more than filling them.
    Lines lines;
    for (std::size_t done = 0; done < count; done += lines.count) {
      lines.first_row = static_cast<const std::byte*>(rows) + done * stride_;
      lines.count = std::min(count - done, rows_at_once);
      for (std::size_t index = 0; index < lines.count; ++index) lines.all[index].size = 0;
      for (const Column& column : columns_) (this->*column.write)(column, lines);
      append_lines(lines, out);
    }
  }

 private:
  /// Their lines stay in the fastest cache.
  static constexpr std::size_t rows_at_once = 32;
  /// A row that is longer takes the general way.
  static constexpr std::size_t longest_line = 1024;
  static constexpr std::size_t copy_step = 64;
  static_assert(longest_line % copy_step == 0 && copy_step <= value_room, "a line's last step stays within its bytes");

  struct Line {
    /// Over `longest_line` once the row is given up.
    std::size_t size;
    std::array<char, longest_line + Syntax::prefix_room + value_room> bytes;
  };

  struct Lines {
    const std::byte* first_row;
    std::size_t count;
    std::array<Line, rows_at_once> all;
  };

  struct Column {
    void (TextRowEncoder::*write)(const Column&, Lines&) const = &TextRowEncoder::write_any_column;
    std::array<char, Syntax::prefix_room> prefix_bytes{};
    std::string prefix;
    Field field;
  };

  void append_lines(Lines& lines, std::string& out) const {
    const std::span<Line> all(lines.all.data(), lines.count);
    for (std::size_t first = 0; first < all.size();) {
      std::size_t last = first;
      std::size_t bytes = 0;
      for (; last < all.size() && all[last].size <= longest_line; ++last) bytes += end_line(all[last]);
      append_whole_lines(all.subspan(first, last - first), bytes, out);
      if (last == all.size()) break;
      for (const Column& column : columns_) append_any_cell(column, lines.first_row + last * stride_, out);
      out.append(Syntax::row_end) += '\n';
      first = last + 1;
    }
  }

  /// Returns the line's new size.
  static std::size_t end_line(Line& line) {
    char* const end = line.size == 0 ? write_word(Syntax::empty_row, line.bytes.data()) : &line.bytes[line.size];
    line.size = static_cast<std::size_t>(write_word("\n", write_word(Syntax::row_end, end)) - line.bytes.data());
    return line.size;
  }

  /// Copies in whole steps, since a call for each line would cost as much as two of its cells.
  static void append_whole_lines(std::span<const Line> lines, std::size_t bytes, std::string& out) {
    const std::size_t start = out.size();
    out.resize(start + bytes + copy_step);
    char* next = &out[start];
    for (const Line& line : lines) {
      const std::size_t size = line.size;
      for (std::size_t done = 0; done < size; done += copy_step) std::memcpy(next + done, &line.bytes[done], copy_step);
      next += size;
    }
    out.resize(start + bytes);
  }

  void append_any_cell(const Column& column, const void* row, std::string& out) const {
    out += column.prefix;
    syntax_.append_any(column.field, row, out);
  }

  [[gnu::noinline]] void write_any_cell(const Column& column, const void* row, Line& line) const {
    thread_local std::string cell;
    cell.clear();
    append_any_cell(column, row, cell);
    if (line.size + cell.size() <= longest_line) cell.copy(&line.bytes[line.size], cell.size());
    line.size += cell.size();
  }

  void write_any_column(const Column& column, Lines& lines) const {
    for (std::size_t index = 0; index < lines.count; ++index) {
      Line& line = lines.all[index];
      if (line.size <= longest_line) write_any_cell(column, lines.first_row + index * stride_, line);
    }
  }

  template <class Held>
  void write_column(const Column& column, Lines& lines) const {
    // Copies, since the compiler must assume that writing a character changes whatever else it can reach.
    const auto prefix = column.prefix_bytes;
    const std::size_t prefix_size = column.prefix.size();
    const std::size_t stride = stride_;
    const std::byte* value = lines.first_row + column.field.offset;
    TimeWriter times;
    for (Line *line = lines.all.data(), *const last = line + lines.count; line != last; ++line, value += stride) {
      if (line->size > longest_line) continue;
      char* out = &line->bytes[line->size];
      const std::size_t room = longest_line - line->size;
      std::memcpy(out, prefix.data(), prefix.size());
      out = write_value(*static_cast<const Held*>(static_cast<const void*>(value)), times, room, out + prefix_size);
      if (out != nullptr) [[likely]] {
        line->size = static_cast<std::size_t>(out - line->bytes.data());
      } else {
        write_any_cell(column, value - column.field.offset, *line);
      }
    }
  }

  /// Returns the end of the value, or null to leave it to the general way. Beyond `value_room`, `out` has `room` bytes.
  template <class T>
  [[gnu::always_inline]] static char* write_value(const T& value, TimeWriter& times, std::size_t room, char* out) {
    if constexpr (requires { value.has_value(); }) {
      return value ? write_value(*value, times, room, out) : write_word(Syntax::absent, out);
    } else if constexpr (std::is_same_v<T, bool>) {
      return value ? write_word("true", out) : write_word("false", out);
    } else if constexpr (std::is_integral_v<T>) {
      return write_whole(value, out);
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::isfinite(value) ? std::to_chars(out, out + value_room, value).ptr : nullptr;
    } else if constexpr (std::is_same_v<T, Decimal>) {
      return write_decimal(value, out);
    } else if constexpr (std::is_same_v<T, Time>) {
      return write_quote(times.write(value, write_quote(out)));
    } else if constexpr (std::is_same_v<T, Change>) {
      return value == Change::result ? write_quote(write_word("result", write_quote(out))) : nullptr;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return value.size() <= room ? write_text(value, out) : nullptr;
    } else {
      return nullptr;
    }
  }

  [[gnu::always_inline]] static char* write_text(const std::string& text, char* out) {
    const std::size_t size = text.size();
    const char* const from = text.data();
    if (Syntax::is_special_start(*from)) return nullptr;
    out = write_quote(out);
    const auto copy_piece = [&](std::size_t offset) {
      const auto bytes = decoding::load<Bytes16>(from + offset);
      std::memcpy(out + offset, &bytes, sizeof bytes);
      return decoding::mask_of(Syntax::special_bytes(bytes));
    };
    if (size < 16) {
      // A string has room for its terminator, so one that can hold 15 characters has 16 bytes to read.
      if (text.capacity() < 15 || (copy_piece(0) & ((1U << size) - 1)) != 0) return nullptr;
    } else {
      std::uint32_t special = copy_piece(size - 16);
      for (std::size_t offset = 0; offset < size - 16; offset += 16) special |= copy_piece(offset);
      if (special != 0) return nullptr;
    }
    return write_quote(out + size);
  }

  [[gnu::always_inline]] static char* write_word(std::string_view word, char* out) {
    if (!word.empty()) std::memcpy(out, word.data(), word.size());
    return out + word.size();
  }
  [[gnu::always_inline]] static char* write_quote(char* out) { return write_word(Syntax::quote, out); }

  Syntax syntax_;
  std::string header_;
  std::size_t stride_;
  std::vector<Column> columns_;
};

}  // namespace weir::detail::encoding

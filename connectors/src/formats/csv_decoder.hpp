// CSV and TSV rows into records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/block_decoder.hpp"
#include "formats/field_reader.hpp"
#include "formats/framing.hpp"

namespace weir::detail::decoding {

struct CsvLayout final : FileLayout {
  DecimalMark decimal;
  /// The header has spaces around its names, so those around other unquoted cells are padding too.
  bool padded = false;
  /// The header's names, less any empty ones at its end.
  std::vector<std::string> names;
  /// How many cells the header has, those included.
  std::size_t cells = 0;
  /// For each field of the schema.
  std::vector<std::size_t> columns;
};

/// What a cell says: unquoted, and in UTF-8. Nothing if its quotes are broken across lines, which is the sign of a
/// stray quote that has swallowed other records.
std::optional<std::string> cell_content(std::string_view cell, bool padded);

/// Whether no cell of a row holds anything.
bool is_blank_row(const CsvIndex::Row& row);

/// Its layouts are `CsvLayout`s.
class CsvDecoder final : public BlockDecoder {
 public:
  explicit CsvDecoder(std::vector<FieldReader> fields) : fields_(std::move(fields)) {}

  void decode(std::string_view padded, const FileLayout& file, BlockOutput& out) override;
  /// Every cell as a JSON string under its column's name.
  [[nodiscard]] std::string original_json(std::string_view record, const FileLayout& file) const override;

 private:
  bool read_plain_row(const CsvIndex::Row& row, const CsvLayout& layout, void* record);
  std::optional<std::string> read_any_row(const CsvIndex::Row& row, const CsvLayout& layout, void* record);
  void add_any_row(const CsvIndex::Row& row, std::size_t offset, std::uint32_t line, const CsvLayout& layout,
                   BlockOutput& out);

  std::vector<FieldReader> fields_;
  CsvIndex index_;
  /// Holds a cell that needs rewriting.
  std::string content_;
};

}  // namespace weir::detail::decoding

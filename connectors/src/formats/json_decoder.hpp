// JSON objects into records.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/block_decoder.hpp"
#include "formats/field_reader.hpp"
#include "formats/json_layout.hpp"
#include "formats/json_parser.hpp"

namespace weir::detail::decoding {

class JsonDecoder final : public BlockDecoder {
 public:
  explicit JsonDecoder(std::vector<FieldReader> fields);

  void decode(std::string_view padded, const FileLayout& file, BlockOutput& out) override;
  [[nodiscard]] std::string original_json(std::string_view record, const FileLayout& /*file*/) const override {
    return minified_json(record);
  }
  [[nodiscard]] bool records_name_fields() const override { return true; }
  [[nodiscard]] bool has_seen(std::size_t index) const override { return seen_[index]; }
  std::vector<std::string> field_names(std::string_view padded) override { return parser_.field_names(padded); }

  /// `padded` is one object, which may span lines, and a line end. Returns why it is a bad record.
  std::optional<std::string> decode_object(std::string_view padded, void* record);

 private:
  /// The size of the object that starts `padded` and ends a line, if it has a known layout and is a good record.
  std::size_t read_known_layout(std::string_view padded, void* record);
  std::optional<std::string> read_any_layout(std::string_view padded, void* record);
  void learn_layout(std::string_view json);

  std::vector<FieldReader> fields_;
  std::vector<bool> seen_;
  JsonParser parser_;
  /// The last to match comes first.
  std::vector<JsonLayout> layouts_;
  std::size_t misses_ = 0;
};

}  // namespace weir::detail::decoding

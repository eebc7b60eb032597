// CSV and TSV. They differ in the separator that they write, and in the one that they try first on a file.
#include <fmt/format.h>

#include <utility>

#include "formats/csv_decoder.hpp"
#include "formats/csv_encoder.hpp"
#include "formats/csv_header.hpp"
#include "formats/line_message.hpp"
#include "formats/registry.hpp"

namespace weir::detail {
namespace decoding {
namespace {

/// A message has no header: its cells are the schema's fields in order.
class CsvMessageDecoder final : public MessageDecoder {
 public:
  CsvMessageDecoder(char separator, const std::vector<FieldReader>& fields) : decoder_(fields) {
    layout_.framing.separator = separator;
    for (const FieldReader& field : fields) {
      layout_.columns.push_back(layout_.names.size());
      layout_.names.push_back(field.field().name);
    }
    // With no fields to go by, a message may have any number of cells.
    layout_.cells = fields.empty() ? max_record_bytes : fields.size();
  }

  std::optional<std::string> decode(std::string_view message, void* record) override {
    if (auto reason = copy_as_line(message, line_)) return reason;
    RecordCutter cutter;
    cutter.scan(line_.view(), layout_.framing, 1);
    out_.records = static_cast<std::byte*>(record);
    out_.good.clear();
    out_.bad.clear();
    if (cutter.bytes() == line_.size()) decoder_.decode(line_.view(), layout_, out_);
    if (!out_.good.empty()) return std::nullopt;
    if (!out_.bad.empty()) return std::move(out_.bad[0].reason);
    return fmt::format("found {}, expected one whole row", quoted_excerpt(message));
  }

  std::string original_json(std::string_view message) override {
    return decoder_.original_json(message_body(message), layout_);
  }

 private:
  CsvDecoder decoder_;
  CsvLayout layout_;
  PaddedText line_;
  BlockOutput out_;
};

class CsvFormat final : public RecordFormat {
 public:
  CsvFormat(std::string_view extension, char separator) : extension_(extension), separator_(separator) {}

  [[nodiscard]] std::string_view name() const override { return extension_.substr(1); }
  [[nodiscard]] std::vector<std::string_view> extensions() const override { return {extension_}; }
  [[nodiscard]] bool serves(FormatUse /*use*/) const override { return true; }

  void read_options(PortOptions& options, FormatUse use) override {
    if (use == FormatUse::file_input) {
      if (const auto mark = options.choice("decimal", {"point", "comma"})) decimal_mark_ = *mark == "point" ? '.' : ',';
    } else if (use != FormatUse::message_input) {
      guard_formulas_ = options.choice("formulas", {"guard", "keep"}) != "keep";
    }
  }

  [[nodiscard]] std::size_t header_sample_bytes() const override { return std::size_t{16} << 10; }

  [[nodiscard]] HeaderSearch find_header(const FileStart& start,
                                         const std::vector<FieldReader>& fields) const override {
    return find_csv_header(start, separator_, decimal_mark_, fields);
  }

  [[nodiscard]] std::unique_ptr<BlockDecoder> make_block_decoder(
      const std::vector<FieldReader>& fields) const override {
    return std::make_unique<CsvDecoder>(fields);
  }

  [[nodiscard]] std::unique_ptr<MessageDecoder> make_message_decoder(
      const Schema& schema, const std::shared_ptr<const TimeReader>& times) const override {
    return std::make_unique<CsvMessageDecoder>(separator_, make_field_readers(schema, times));
  }

  [[nodiscard]] std::unique_ptr<RowEncoder> make_row_encoder(const Schema& schema) const override {
    return encoding::make_csv_encoder(schema, separator_, guard_formulas_);
  }

 private:
  std::string_view extension_;
  char separator_;
  std::optional<char> decimal_mark_;
  bool guard_formulas_ = true;
};

}  // namespace
}  // namespace decoding

std::unique_ptr<RecordFormat> make_csv_format() { return std::make_unique<decoding::CsvFormat>(".csv", ','); }
std::unique_ptr<RecordFormat> make_tsv_format() { return std::make_unique<decoding::CsvFormat>(".tsv", '\t'); }

}  // namespace weir::detail

// JSON Lines: one object on each line, or in each message.
#include <utility>

#include "formats/json_decoder.hpp"
#include "formats/json_encoder.hpp"
#include "formats/line_message.hpp"
#include "formats/registry.hpp"

namespace weir::detail {
namespace decoding {
namespace {

class JsonMessageDecoder final : public MessageDecoder {
 public:
  explicit JsonMessageDecoder(std::vector<FieldReader> fields) : decoder_(std::move(fields)) {}

  std::optional<std::string> decode(std::string_view message, void* record) override {
    if (auto reason = copy_as_line(message, line_)) return reason;
    return decoder_.decode_object(line_.view(), record);
  }

  std::string original_json(std::string_view message) override { return minified_json(message_body(message)); }

 private:
  JsonDecoder decoder_;
  PaddedText line_;
};

class JsonLinesFormat final : public RecordFormat {
 public:
  [[nodiscard]] std::string_view name() const override { return "jsonl"; }
  [[nodiscard]] std::vector<std::string_view> extensions() const override { return {".jsonl", ".ndjson"}; }
  [[nodiscard]] bool serves(FormatUse /*use*/) const override { return true; }

  [[nodiscard]] HeaderSearch find_header(const FileStart& /*start*/,
                                         const std::vector<FieldReader>& /*fields*/) const override {
    HeaderSearch search;
    search.layout = std::make_shared<const FileLayout>();
    return search;
  }

  [[nodiscard]] std::unique_ptr<BlockDecoder> make_block_decoder(
      const std::vector<FieldReader>& fields) const override {
    return std::make_unique<JsonDecoder>(fields);
  }

  [[nodiscard]] std::unique_ptr<MessageDecoder> make_message_decoder(
      const Schema& schema, const std::shared_ptr<const TimeReader>& times) const override {
    return std::make_unique<JsonMessageDecoder>(make_field_readers(schema, times));
  }

  [[nodiscard]] std::unique_ptr<RowEncoder> make_row_encoder(const Schema& schema) const override {
    return encoding::make_json_encoder(schema);
  }
};

}  // namespace
}  // namespace decoding

std::unique_ptr<RecordFormat> make_jsonl_format() { return std::make_unique<decoding::JsonLinesFormat>(); }

}  // namespace weir::detail

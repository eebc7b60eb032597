// A file with the value of each message that the job's own encoder makes, one on each line.
#include <fmt/format.h>

#include "formats/registry.hpp"
#include "formats/text.hpp"
#include "weir/internal/message_maker.hpp"

namespace weir::detail {
namespace {

class EncodedLines final : public RowByRowEncoder {
 public:
  explicit EncodedLines(const Port& port) : RowByRowEncoder(port.schema), messages_(port, make_jsonl_format()) {}

  void append(const void* row, std::string& out) const override {
    thread_local Message message;
    messages_.make(row, {}, message);
    const std::string_view value = message.value ? *message.value : std::string_view();
    // It would pass for two rows.
    if (value.find('\n') != std::string_view::npos)
      throw Error(fmt::format("the job's encoder made {}, which is more than one line",
                              decoding::quoted_excerpt(decoding::as_utf8(value))));
    out += value;
  }

 private:
  MessageMaker messages_;
};

class EncodedLinesFormat final : public RecordFormat {
 public:
  [[nodiscard]] std::string_view name() const override { return "lines"; }
  [[nodiscard]] bool serves(FormatUse use) const override { return use == FormatUse::file_output; }

  [[nodiscard]] std::unique_ptr<RowEncoder> make_row_encoder(const Schema& schema) const override {
    if (!schema.encoder)
      throw UsageError("format=lines writes what the job's own encoder makes, and this output has none");
    Port port;
    port.schema = schema;
    return std::make_unique<EncodedLines>(port);
  }
};

}  // namespace

std::unique_ptr<RecordFormat> make_encoded_lines_format() { return std::make_unique<EncodedLinesFormat>(); }

}  // namespace weir::detail

// Protobuf, which is only in messages that name their schema in a registry.
#include "formats/binary/protobuf_writing.hpp"
#include "formats/registry.hpp"

namespace weir::detail {
namespace {

class ProtobufFormat final : public RecordFormat {
 public:
  [[nodiscard]] std::string_view name() const override { return "protobuf"; }
  [[nodiscard]] bool serves(FormatUse use) const override {
    return use == FormatUse::message_input || use == FormatUse::message_output;
  }
  [[nodiscard]] bool needs_registry() const override { return true; }

  [[nodiscard]] std::unique_ptr<RowEncoder> make_row_encoder(const Schema& schema) const override {
    return encoding::make_protobuf_encoder(schema);
  }

  [[nodiscard]] std::optional<SchemaText> describe_rows(const Schema& schema, const std::string& name) const override {
    return SchemaText{"PROTOBUF", encoding::protobuf_schema_of(schema, name)};
  }
};

}  // namespace

std::unique_ptr<RecordFormat> make_protobuf_format() { return std::make_unique<ProtobufFormat>(); }

}  // namespace weir::detail

// Decodes a fuzzed message into a record with a field of every kind.
#pragma once

#include "formats/binary/writer_schema.hpp"
#include "fuzz/fuzzing.hpp"
#include "support/nested_records.hpp"
#include "weir/detail/custom_source.hpp"

namespace weir::test {

/// One format's messages, under the schema that weir writes for `FullOrder`, or under a fuzzed one.
class FuzzedMessages {
 public:
  explicit FuzzedMessages(std::string_view format) {
    detail::PortOptions options("events", {{"nested", "true"}});
    const detail::Format chosen = detail::FormatRegistry(detail::FormatUse::message_output, options).named(format);
    fields_ = detail::decoding::make_field_readers(schema_, read_value_rules(options));
    encoder_ = chosen->make_row_encoder(schema_);
    text_ = chosen->describe_rows(schema_, "orders").value();
    decoder_ = make_decoder_for(detail::decoding::compile_writer_schema(text_), fields_);
    encoder_->append(full_orders().data(), sample_);
  }

  /// No fuzzer would guess a whole message, so its first two bytes say where the rest goes in a good one.
  void read_changed_sample(std::string_view change) {
    if (change.size() < 2) return;
    const std::string message = spliced(sample_, change);
    for (const FullOrder& order : read(*decoder_, message)) {
      std::string again;
      encoder_->append(&order, again);
      const std::vector<FullOrder> back = read(*decoder_, again);
      std::string once_more;
      if (back.size() == 1) encoder_->append(back.data(), once_more);
      if (once_more != again) show(order, back);
      require(once_more == again, "a good record is written as it reads back");
    }
  }

  /// The text before the first NUL goes into `example`, a schema, and the rest is a message.
  void read_under_changed_schema(const std::string& example, std::string_view input) {
    const std::size_t end = input.find('\0', 2);
    if (end == std::string_view::npos) return;
    try {
      const auto schema = detail::decoding::compile_writer_schema({text_.type, spliced(example, input.substr(0, end))});
      std::string json;
      schema->make_transcoder({})->append_json(input.substr(end + 1), json);
      require(Json::parse(json).has_value() || json.find(std::string(32, '[')) != std::string::npos ||
                  std::ranges::count(json, '{') > 32,
              "what is transcoded is JSON, unless it is too deep to say");
    } catch (const detail::decoding::Malformed&) {
      // That is a bad record.
    }
  }

 private:
  /// The first byte is how many bytes go, the second roughly where, and the rest what stands in their place.
  static std::string spliced(std::string whole, std::string_view change) {
    const auto count = static_cast<std::uint8_t>(change[0]);
    const std::size_t place = static_cast<std::uint8_t>(change[1]) * 8U + count / 32U;
    return whole.replace(place % whole.size(), count % 32 == 31 ? std::string::npos : count % 32, change.substr(2));
  }

  void show(const FullOrder& order, const std::vector<FullOrder>& back) const {
    std::string text;
    append_json_record(schema_, &order, text);
    if (!back.empty()) append_json_record(schema_, back.data(), text += '\n');
    if (!out_.bad.empty()) text += '\n' + out_.bad[0].reason;
    std::fprintf(stderr, "%s\n", text.c_str());
  }

  std::vector<FullOrder> read(detail::MessageDecoder& decoder, std::string_view message) {
    out_.start(records_, schema_.stride, 1);
    decoder.decode(message, {}, out_);
    for (const auto& place : out_.good)
      require(decoder.original_json(message, place).starts_with('{'), "a good record is an object");
    return {records_.values.begin(), records_.values.begin() + std::ssize(out_.good)};
  }

  detail::Schema schema_ = detail::schema_of<FullOrder>();
  std::vector<detail::decoding::FieldReader> fields_;
  std::unique_ptr<detail::RowEncoder> encoder_;
  detail::SchemaText text_;
  std::unique_ptr<detail::MessageDecoder> decoder_;
  std::string sample_;
  detail::RecordBufferOf<FullOrder> records_;
  detail::decoding::BlockOutput out_;
};

}  // namespace weir::test

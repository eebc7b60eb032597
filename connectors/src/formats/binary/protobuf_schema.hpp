// A .proto file and all that it imports, as tables that refer to each other by index. Immutable, so threads may share
// it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/binary/writer_schema.hpp"

namespace weir::detail::decoding {

struct ProtobufField {
  /// In the order of their wire types: varint, 4 bytes, 8 bytes, and a length with bytes.
  enum class Type : std::uint8_t {
    boolean,
    int32,
    int64,
    uint32,
    uint64,
    sint32,
    sint64,
    enumeration,
    fixed32,
    sfixed32,
    float32,
    fixed64,
    sfixed64,
    float64,
    string,
    bytes,
    message,
  };

  std::string name;
  std::string json_name;
  std::uint32_t number = 0;
  Type type = Type::bytes;
  /// The index of its message or its enum.
  std::size_t target = 0;
  bool is_repeated = false;
  bool is_map = false;
  /// The index of the oneof that it is in.
  std::optional<std::size_t> oneof{};
  /// If it is missing it is absent, rather than its default.
  bool has_presence = false;
  /// Its default, as JSON; for an enum, as the number.
  std::string default_json{};
};

struct ProtobufMessage {
  /// The types that stand for one value.
  enum class Meaning : std::uint8_t {
    none,
    empty,
    timestamp,
    duration,
    wrapper,
    dynamic_value,
    date,
    clock,
    money,
    decimal_text,
    decimal_bytes
  };

  std::string name;
  Meaning meaning = Meaning::none;
  /// By number.
  std::vector<ProtobufField> fields{};
  std::vector<std::string> oneofs{};
  /// Those that are declared within it, in order.
  std::vector<std::size_t> nested{};
};

using ProtobufEnum = std::map<std::int32_t, std::string>;

class ProtobufSchema final : public WriterSchema {
 public:
  /// Each text is a .proto file, or its descriptor in base64. Throws Malformed.
  explicit ProtobufSchema(const SchemaText& text);

  /// Its bytes start with the indexes that say which of the file's messages follows.
  [[nodiscard]] std::unique_ptr<Transcoder> make_transcoder(const WantedNames& wanted) const override;

  std::vector<ProtobufMessage> messages;
  std::vector<ProtobufEnum> enums;
  /// The file's own messages, in order.
  std::vector<std::size_t> top_level;
};

}  // namespace weir::detail::decoding

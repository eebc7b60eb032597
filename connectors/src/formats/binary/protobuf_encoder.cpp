#include <array>
#include <protozero/pbf_writer.hpp>

#include "formats/binary/protobuf_writing.hpp"
#include "formats/binary/strict_values.hpp"
#include "weir/json.hpp"

namespace weir::detail::encoding {
namespace {

/// Writes every value that is there, zeros included, which any reader takes as it would their absence.
class ProtobufWriter {
 public:
  explicit ProtobufWriter(std::string& out) : out_(out), writer_(out) {}

  void add_parts(const NestedType& type, const void* value) {
    std::uint32_t number = 0;
    for (const Field& part : type.parts) add_field(++number, part, value);
  }

 private:
  /// protozero would drop a message that turns out to be empty, and an item of a list with it.
  template <class Body>
  void add_message(std::uint32_t number, const Body& body) {
    writer_.add_message(number, "", 0);
    const std::size_t start = out_.size();
    body();
    std::array<char, protozero::max_varint_length> length{};
    const int bytes = protozero::add_varint_to_buffer(length.data(), out_.size() - start);
    out_.replace(start - 1, 1, length.data(), static_cast<std::size_t>(bytes));
  }

  void add_text(std::uint32_t number, std::string_view text) { writer_.add_string(number, text.data(), text.size()); }

  void add_seconds(std::uint32_t number, std::chrono::seconds seconds, std::chrono::nanoseconds rest) {
    add_message(number, [&] {
      writer_.add_int64(1, seconds.count());
      writer_.add_int64(2, rest.count());
    });
  }

  void add_duration(std::uint32_t number, Duration length) {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(length);
    add_seconds(number, seconds, length - seconds);
  }

  void add_plain(std::uint32_t number, const Field& field, const void* outer) {
    with_field_type(field.type, [&]<class T>(std::type_identity<T>) {
      const T* const value = field_value<T>(field, outer);
      if (value == nullptr) return;
      if constexpr (std::is_integral_v<T>) {
        writer_.add_uint64(number, static_cast<std::uint64_t>(*value));
      } else if constexpr (std::is_same_v<T, float>) {
        writer_.add_float(number, *value);
      } else if constexpr (std::is_same_v<T, double>) {
        writer_.add_double(number, *value);
      } else if constexpr (std::is_same_v<T, Time>) {
        const auto second = std::chrono::floor<std::chrono::seconds>(*value);
        add_seconds(number, second.time_since_epoch(), *value - second);
      } else if constexpr (std::is_same_v<T, Duration>) {
        add_duration(number, *value);
      } else {
        add_text(number, utf8_text_of(field, outer));
      }
    });
  }

  void add_item(std::uint32_t number, const Field& item, const void* outer) {
    needs_wrapper(item) ? add_message(number, [&] { add_field(1, item, outer); }) : add_field(number, item, outer);
  }

  void add_field(std::uint32_t number, const Field& field, const void* outer) {
    using enum NestedType::Kind;
    if (field.is_plain()) return add_plain(number, field, outer);
    const NestedType& type = field.nested();
    const void* const value = address_of(field, outer);
    switch (type.kind) {
      case record:
      case tuple:
        return add_message(number, [&] { add_parts(type, value); });
      case list:
        return type.for_each(value, [&](const void* item) {
          add_item(number, type.parts[0], item);
          return true;
        });
      case map:
        return type.for_each(value, [&](const void* item) {
          add_message(number, [&] {
            add_field(1, type.parts[0], item);
            add_item(2, type.parts[1], item);
          });
          return true;
        });
      case optional:
        if (const void* held = type.chosen(value).value) add_item(number, type.parts[0], held);
        return;
      case variant:
        return add_message(number, [&, choice = type.chosen(value)] {
          add_item(static_cast<std::uint32_t>(choice.index + 1), type.parts[choice.index], choice.value);
        });
      case enumeration:
        return writer_.add_uint64(number, enumerator_index(type, value));
      case ticks:
        return add_duration(number, Duration(type.number(value)));
      case raw:
        return add_text(number, static_cast<const Json*>(value)->text());
      case nothing:
        return add_message(number, [] {});
    }
  }

  std::string& out_;
  protozero::pbf_writer writer_;
};

class ProtobufEncoder final : public RowByRowEncoder {
 public:
  explicit ProtobufEncoder(const Schema& schema) : RowByRowEncoder(schema), whole_(as_one_record(schema, {})) {}

  void append(const void* row, std::string& out) const override {
    out += '\0';
    ProtobufWriter(out).add_parts(whole_.nested(), row);
  }

 private:
  Field whole_;
};

}  // namespace

std::unique_ptr<RowEncoder> make_protobuf_encoder(const Schema& schema) {
  return std::make_unique<ProtobufEncoder>(schema);
}

}  // namespace weir::detail::encoding

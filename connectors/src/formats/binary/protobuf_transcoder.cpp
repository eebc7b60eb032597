// Protobuf into JSON. A message's fields may come in any order and more than once, so they are gathered first.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <protozero/pbf_reader.hpp>
#include <span>

#include "formats/binary/json_values.hpp"
#include "formats/binary/object_plan.hpp"
#include "formats/binary/protobuf_schema.hpp"
#include "weir/decimal.hpp"

namespace weir::detail::decoding {
namespace {

using protozero::pbf_wire_type;

pbf_wire_type wire_type_of(ProtobufField::Type type) {
  using enum ProtobufField::Type;
  return type < fixed32   ? pbf_wire_type::varint
         : type < fixed64 ? pbf_wire_type::fixed32
         : type < string  ? pbf_wire_type::fixed64
                          : pbf_wire_type::length_delimited;
}

class ProtobufTranscoder final : public Transcoder {
 public:
  ProtobufTranscoder(const ProtobufSchema& schema, const WantedNames& wanted) : schema_(schema) {
    for (const ProtobufMessage& message : schema.messages) plans_.push_back(plan(message, wanted));
  }

  void append_json(std::string_view bytes, std::string& out) override {
    values_.clear();
    try {
      const std::size_t message = take_message_index(bytes);
      values_.push_back({.bytes = bytes});
      append_message(message, {0, 1}, {.gives_type = true}, 0, out);
    } catch (const protozero::unknown_pbf_wire_type_exception&) {
      throw Malformed("the Protobuf data has a group, which weir does not read, or is damaged");
    } catch (const protozero::exception& error) {
      throw Malformed(fmt::format("the Protobuf data is damaged: {}", error.what()));
    }
  }

 private:
  /// One occurrence of a field.
  struct Value {
    std::uint32_t field = 0;
    std::uint64_t number = 0;
    std::string_view bytes{};
  };
  /// Indexes into `values_`, which grows as inner messages are gathered.
  struct Run {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  static ObjectPlan plan(const ProtobufMessage& message, const WantedNames& wanted) {
    ObjectPlan planned;
    for (const ProtobufField& field : message.fields) {
      std::vector<std::string> aliases{field.json_name};
      if (field.oneof) aliases.push_back(message.oneofs[*field.oneof]);
      const auto name = wanted.choose(field.name, aliases);
      planned.add_field(wanted, name);
      planned.fields.back().use.gives_type = field.oneof && name == aliases.back();
    }
    planned.name_type(wanted, message.name, message.fields);
    return planned;
  }

  /// A count and that many indexes, each into the messages of the last; no indexes stand for the first message.
  std::size_t take_message_index(std::string_view& bytes) const {
    const char* next = bytes.data();
    const char* const end = next + bytes.size();
    const auto take = [&] {
      return static_cast<std::uint64_t>(protozero::decode_zigzag64(protozero::decode_varint(&next, end)));
    };
    const std::vector<std::size_t>* choices = &schema_.top_level;
    std::size_t message = 0;
    const std::uint64_t count = take();
    for (std::uint64_t level = 0; level < std::max<std::uint64_t>(count, 1); ++level) {
      const std::uint64_t index = count == 0 ? 0 : take();
      if (index >= choices->size()) throw Malformed("the Protobuf data names a message that its schema does not have");
      message = (*choices)[index];
      choices = &schema_.messages[message].nested;
    }
    bytes = {next, end};
    return message;
  }

  static std::uint64_t take_number(pbf_wire_type wire, const char*& next, const char* end) {
    if (wire == pbf_wire_type::varint) return protozero::decode_varint(&next, end);
    const std::size_t size = wire == pbf_wire_type::fixed32 ? 4 : 8;
    if (static_cast<std::size_t>(end - next) < size) throw protozero::end_of_buffer_exception();
    std::uint64_t number = 0;
    std::memcpy(&number, std::exchange(next, next + size), size);
    return number;
  }

  /// Unknown fields are skipped, and so are those with another wire type than their own, as Protobuf says.
  void gather(const ProtobufMessage& message, std::string_view bytes) {
    for (protozero::pbf_reader in(bytes.data(), bytes.size()); in.next();) {
      const auto field = std::ranges::lower_bound(message.fields, in.tag(), {}, &ProtobufField::number);
      const bool is_known = field != message.fields.end() && field->number == in.tag();
      const auto index = static_cast<std::uint32_t>(field - message.fields.begin());
      const pbf_wire_type wire = in.wire_type();
      if (!is_known ||
          (wire != wire_type_of(field->type) && (!field->is_repeated || wire != pbf_wire_type::length_delimited))) {
        in.skip();
      } else if (wire != pbf_wire_type::length_delimited) {
        values_.push_back({index, wire == pbf_wire_type::varint    ? in.get_uint64()
                                  : wire == pbf_wire_type::fixed32 ? in.get_fixed32()
                                                                   : in.get_fixed64()});
      } else if (const protozero::data_view view = in.get_view(); wire == wire_type_of(field->type)) {
        values_.push_back({index, 0, {view.data(), view.size()}});
      } else {
        for (const char *next = view.data(), *end = next + view.size(); next != end;)
          values_.push_back({index, take_number(wire_type_of(field->type), next, end)});
      }
    }
  }

  /// Setting one field of a oneof clears the others.
  void drop_replaced_choices(const ProtobufMessage& message, std::size_t first) {
    constexpr std::uint32_t open = UINT32_MAX;
    constexpr std::uint32_t closed = UINT32_MAX - 1;
    chosen_.assign(message.oneofs.size(), open);
    for (std::size_t index = values_.size(); index-- > first;) {
      Value& value = values_[index];
      const std::optional<std::size_t>& oneof = message.fields[value.field].oneof;
      if (!oneof) continue;
      std::uint32_t& chosen = chosen_[*oneof];
      chosen = chosen == open || chosen == value.field ? value.field : closed;
      if (chosen == closed) value.field = closed;
    }
    const auto dropped = std::ranges::remove(std::span(values_).subspan(first), closed, &Value::field);
    values_.resize(values_.size() - dropped.size());
  }

  /// Several occurrences of a message are one, merged. Its fields end up after all that was there, in order.
  Run gather_all(const ProtobufMessage& message, Run occurrences) {
    const std::size_t first = values_.size();
    for (std::size_t index = occurrences.first; index < occurrences.end; ++index) gather(message, values_[index].bytes);
    if (!message.oneofs.empty()) drop_replaced_choices(message, first);
    const std::span gathered = std::span(values_).subspan(first);
    if (!std::ranges::is_sorted(gathered, {}, &Value::field)) std::ranges::stable_sort(gathered, {}, &Value::field);
    return {first, values_.size()};
  }

  [[nodiscard]] Run run_of(std::size_t field, Run all) const {
    const std::span gathered = std::span(values_).subspan(all.first, all.end - all.first);
    const auto found = std::ranges::equal_range(gathered, field, {}, &Value::field);
    const std::size_t first = all.first + static_cast<std::size_t>(found.begin() - gathered.begin());
    return {first, first + found.size()};
  }

  void append_message(std::size_t index, Run occurrences, Use use, std::size_t depth, std::string& out) {
    check_json_limits(out, depth);
    const ProtobufMessage& message = schema_.messages[index];
    const Run all = gather_all(message, occurrences);
    if (message.meaning == ProtobufMessage::Meaning::none) {
      append_object(message, plans_[index], all, use, depth, out);
    } else {
      append_well_known(message, all, use, depth, out);
    }
    values_.resize(all.first);
  }

  void append_object(const ProtobufMessage& message, const ObjectPlan& planned, Run all, Use use, std::size_t depth,
                     std::string& out) {
    planned.open(use, out);
    Run run{all.first, all.first};
    for (std::size_t index = 0; index < message.fields.size(); ++index) {
      for (run.first = run.end; run.end < all.end && values_[run.end].field == index;) ++run.end;
      const ProtobufField& field = message.fields[index];
      if (planned.fields[index].key.empty() || (field.oneof && run.first == run.end)) continue;
      out += planned.fields[index].key;
      append_field(field, run, planned.fields[index].use, depth + 1, out);
      out += ',';
    }
    close_json('}', out);
  }

  void append_field(const ProtobufField& field, Run run, Use use, std::size_t depth, std::string& out) {
    if (!field.is_repeated) return append_single(field, run, use, depth, out);
    out += field.is_map ? '{' : '[';
    for (std::size_t index = run.first; index < run.end; ++index) {
      check_json_limits(out, depth);
      field.is_map ? append_entry(schema_.messages[field.target], index, use, depth + 1, out)
                   : append_single(field, {index, index + 1}, use, depth + 1, out);
      out += ',';
    }
    close_json(field.is_map ? '}' : ']', out);
  }

  void append_entry(const ProtobufMessage& entry, std::size_t occurrence, Use use, std::size_t depth,
                    std::string& out) {
    const Run all = gather_all(entry, {occurrence, occurrence + 1});
    const std::string_view quote = entry.fields[0].type == ProtobufField::Type::string ? "" : "\"";
    append_single(entry.fields[0], run_of(0, all), use, depth, out += quote);
    out.append(quote) += ':';
    append_single(entry.fields[1], run_of(1, all), use, depth, out);
    values_.resize(all.first);
  }

  void append_single(const ProtobufField& field, Run run, Use use, std::size_t depth, std::string& out) {
    using enum ProtobufField::Type;
    if (run.first == run.end && field.has_presence) return void(out += "null");
    if (field.type == message) return append_message(field.target, run, use, depth, out);
    if (run.first == run.end)
      return field.type == enumeration ? append_enum(field, std::stoi(field.default_json), use, out)
                                       : void(out += field.default_json);
    const Value& value = values_[run.end - 1];
    const auto low = static_cast<std::uint32_t>(value.number);
    switch (field.type) {
      case boolean:
        return void(out += value.number != 0 ? "true" : "false");
      case int32:
      case sfixed32:
        return append_json_integer(static_cast<std::int32_t>(low), out);
      case int64:
      case sfixed64:
        return append_json_integer(static_cast<std::int64_t>(value.number), out);
      case uint32:
      case fixed32:
        return append_json_integer(low, out);
      case uint64:
      case fixed64:
        return append_json_integer(value.number, out);
      case sint32:
        return append_json_integer(protozero::decode_zigzag32(low), out);
      case sint64:
        return append_json_integer(protozero::decode_zigzag64(value.number), out);
      case enumeration:
        return append_enum(field, static_cast<std::int32_t>(low), use, out);
      case float32:
        return append_json_real(std::bit_cast<float>(low), out);
      case float64:
        return append_json_real(std::bit_cast<double>(value.number), out);
      case string:
        return append_json_text(value.bytes, use.matters, out);
      case bytes:
      case message:
        return append_json_bytes(value.bytes, out);
    }
  }

  /// A number that the schema has no name for must not pass for the job's own value of that number.
  void append_enum(const ProtobufField& field, std::int32_t number, Use use, std::string& out) const {
    if (use.as_number) return append_json_integer(number, out);
    const ProtobufEnum& names = schema_.enums[field.target];
    const auto found = names.find(number);
    if (found == names.end()) return void(out += fmt::format(R"("unknown value {}")", number));
    found->second == "NULL_VALUE" ? void(out += "null") : append_json_string(found->second, out);
  }

  void append_well_known(const ProtobufMessage& message, Run all, Use use, std::size_t depth, std::string& out) {
    using enum ProtobufMessage::Meaning;
    const auto last = [&](std::size_t field) {
      const Run run = run_of(field, all);
      return run.first == run.end ? Value{} : values_[run.end - 1];
    };
    const auto wide = [&](std::size_t field) -> WideMicroseconds {
      return static_cast<std::int64_t>(last(field).number);
    };
    const auto narrow = [&](std::size_t field) { return static_cast<std::int32_t>(last(field).number); };
    switch (message.meaning) {
      case empty:
        return void(out += "{}");
      case timestamp:
        return append_json_time(wide(0) * 1'000'000 + narrow(1) / 1000, TimeForm::instant, out);
      case duration:
        return append_json_duration(wide(0) * 1'000'000 + narrow(1) / 1000, out);
      case date:
        return void(out += fmt::format(R"("{:04}-{:02}-{:02}")", narrow(0), narrow(1), narrow(2)));
      case ProtobufMessage::Meaning::clock:
        return append_json_time(((wide(0) * 60 + wide(1)) * 60 + wide(2)) * 1'000'000 + narrow(3) / 1000,
                                TimeForm::clock, out);
      case money:
        out += R"({"currency_code":)";
        append_json_text(last(0).bytes, use.matters, out);
        out += fmt::format(R"(,"units":{},"nanos":{},"amount":{}}})", wide(1), narrow(2),
                           Decimal::from_units(wide(1) * Decimal::units_per_one + narrow(2)).to_string());
        return;
      case decimal_text:
        return append_json_text(last(0).bytes, use.matters, out);
      case decimal_bytes:
        return append_json_decimal(last(0).bytes, narrow(2), out);
      case dynamic_value:
        if (all.first == all.end) return void(out += "null");
        use.gives_type = true;
        return append_field(message.fields[values_[all.first].field], run_of(values_[all.first].field, all), use,
                            depth + 1, out);
      case wrapper:
      case none:
        return append_field(message.fields[0], all, use, depth + 1, out);
    }
  }

  const ProtobufSchema& schema_;
  /// By the index of a message.
  std::vector<ObjectPlan> plans_;
  std::vector<Value> values_;
  /// For each oneof of the message that is being gathered.
  std::vector<std::uint32_t> chosen_;
};

}  // namespace

std::unique_ptr<Transcoder> ProtobufSchema::make_transcoder(const WantedNames& wanted) const {
  return std::make_unique<ProtobufTranscoder>(*this, wanted);
}

}  // namespace weir::detail::decoding

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <deque>
#include <set>

#include "formats/binary/protobuf_writing.hpp"
#include "formats/binary/writer_schema.hpp"
#include "formats/type_names.hpp"

namespace weir::detail::encoding {
namespace {

/// `OrderPlaced` is `order_placed`.
std::string snake_case(std::string_view name) {
  std::string words;
  for (const char byte : name) {
    const auto letter = static_cast<unsigned char>(byte);
    if (absl::ascii_isupper(letter) && !words.empty() && words.back() != '_') words += '_';
    words += absl::ascii_tolower(letter);
  }
  return words;
}

class ProtobufSchemaWriter {
 public:
  std::string write(const Field& row) {
    type_of(row, {});
    std::string text = "syntax = \"proto3\";\n";
    for (const std::string& file : imports_) text += fmt::format("import \"google/protobuf/{}.proto\";\n", file);
    for (const std::string& definition : definitions_) text += '\n' + definition;
    return text;
  }

 private:
  std::string well_known(const char* file, const char* name) {
    imports_.insert(file);
    return fmt::format("google.protobuf.{}", name);
  }

  std::string plain_of(FieldType type) {
    using enum FieldType;
    if (type == FieldType::time) return well_known("timestamp", "Timestamp");
    if (type == duration) return well_known("duration", "Duration");
    if (type == boolean) return "bool";
    if (type <= int64) return type == int64 ? "int64" : "int32";
    if (type <= uint64) return type == uint64 ? "uint64" : "uint32";
    return type == float32 ? "float" : type == float64 ? "double" : "string";
  }

  /// `body` may define further types, which then come after this one.
  template <class Body>
  std::string define(const char* kind, const std::string& name, const Body& body) {
    std::string& definition = definitions_.emplace_back();
    definition = fmt::format("{} {} {{\n{}}}\n", kind, name, body());
    return name;
  }

  /// Of a field that is not repeated, whether or not it may be absent. `hint` names a type that has no name of its own.
  std::string type_of(const Field& field, const std::string& hint) {
    using enum NestedType::Kind;
    if (field.is_plain()) return plain_of(field.type);
    const NestedType& type = field.nested();
    if (type.kind == optional) return item_of(type.parts[0], hint);
    if (type.kind == ticks) return plain_of(FieldType::duration);
    if (type.kind == raw) return "string";
    if (type.kind == nothing) return well_known("empty", "Empty");
    const auto [name, is_new] = names_.name_of(type, type.kind == map ? hint + "_pair" : hint);
    if (!is_new) return name;
    if (type.kind == enumeration) return define("enum", name, [&, &own = name] { return values_of(type, own); });
    return define("message", name, [&] { return type.kind == variant ? oneof_of(type, hint) : fields_of(type); });
  }

  std::string item_of(const Field& item, const std::string& hint) {
    if (!needs_wrapper(item)) return type_of(item, hint);
    return define("message", names_.new_name(hint + "_item"),
                  [&] { return fmt::format("  {} {} = 1;\n", declaration_of(item, hint), decoding::wrapped_value); });
  }

  std::string declaration_of(const Field& field, const std::string& hint) {
    if (may_be_absent(field)) return "optional " + type_of(field, hint);
    if (is_kind(field, NestedType::Kind::list)) return "repeated " + item_of(field.nested().parts[0], hint);
    if (!is_kind(field, NestedType::Kind::map)) return type_of(field, hint);
    const Field& key = field.nested().parts[0];
    // On the wire a map is a list of such pairs in any case.
    if (key.optional || (key.type > FieldType::uint64 && key.type != FieldType::text))
      return "repeated " + type_of(field, hint);
    return fmt::format("map<{}, {}>", plain_of(key.type), item_of(field.nested().parts[1], hint));
  }

  std::string fields_of(const NestedType& type) {
    std::string lines;
    std::size_t number = 0;
    for (const std::string& name : part_identifiers(type)) {
      const Field& part = type.parts[number++];
      const bool is_map_value = type.kind == NestedType::Kind::map && number == 2;
      lines +=
          fmt::format("  {} {} = {};\n", is_map_value ? item_of(part, name) : declaration_of(part, name), name, number);
    }
    return lines;
  }

  std::string oneof_of(const NestedType& variant, const std::string& hint) {
    std::string lines;
    std::set<std::string> names;
    for (const Field& choice : variant.parts) {
      const std::size_t number = names.size() + 1;
      std::string name = snake_case(as_identifier(choice.name));
      if (choice.name.empty() || names.contains(name)) name = fmt::format("choice_{}", number);
      lines += fmt::format("    {} {} = {};\n", item_of(choice, hint), name, number);
      names.insert(std::move(name));
    }
    return fmt::format("  oneof {} {{\n{}  }}\n", decoding::wrapped_value, lines);
  }

  /// The values of all a file's enums share one scope, so each starts with its type's name.
  static std::string values_of(const NestedType& enumeration, const std::string& name) {
    std::string lines;
    std::size_t number = 0;
    for (const Enumerator& one : enumeration.enumerators)
      lines += fmt::format("  {} = {};\n", absl::AsciiStrToUpper(snake_case(name) + '_' + as_identifier(one.name)),
                           number++);
    return lines;
  }

  TypeNames names_;
  std::set<std::string> imports_;
  std::deque<std::string> definitions_;
};

}  // namespace

std::string protobuf_schema_of(const Schema& schema, const std::string& name) {
  return ProtobufSchemaWriter().write(as_one_record(schema, name));
}

}  // namespace weir::detail::encoding

#include <nlohmann/json.hpp>

#include "formats/binary/avro_writing.hpp"
#include "formats/binary/writer_schema.hpp"
#include "formats/type_names.hpp"
#include "weir/internal/nested_fields.hpp"

namespace weir::detail::encoding {
namespace {

class AvroSchemaWriter {
 public:
  using Json = nlohmann::ordered_json;

  /// `hint` names a type that has no name of its own.
  Json type_of(const Field& field, const std::string& hint) {
    using enum NestedType::Kind;
    if (field.is_plain()) return field.optional ? Json::array({"null", plain_of(field.type)}) : plain_of(field.type);
    const NestedType& type = field.nested();
    switch (type.kind) {
      case record:
      case tuple:
        return record_of(type, hint);
      case list:
        return {{"type", "array"}, {"items", type_of(type.parts[0], hint)}};
      case map:
        if (has_single_keys(type)) return {{"type", "map"}, {"values", type_of(type.parts[1], hint)}};
        return {{"type", "array"}, {"items", record_of(type, hint + "_entry")}};
      case optional:
      case variant:
        return union_of(type, hint);
      case enumeration:
        return enum_of(type);
      case ticks:
        return plain_of(FieldType::duration);
      case raw:
        return logical("string", "json");
      case nothing:
        break;
    }
    return "null";
  }

 private:
  static Json logical(const char* base, const char* name) { return {{"type", base}, {"logicalType", name}}; }

  static Json plain_of(FieldType type) {
    using enum FieldType;
    if (type == uint64 || type == decimal) {
      Json number = logical("bytes", "decimal");
      number["precision"] = type == decimal ? 38 : 20;
      number["scale"] = type == decimal ? 9 : 0;
      return number;
    }
    if (type == FieldType::time || type == duration)
      return logical("long", type == duration ? "duration-micros" : "timestamp-micros");
    if (type == int64 || type == uint32) return "long";
    if (type == float32 || type == float64) return type == float32 ? "float" : "double";
    return type == boolean ? "boolean" : type == text || type == change ? "string" : "int";
  }

  Json record_of(const NestedType& type, const std::string& hint) {
    const auto [name, is_new] = names_.name_of(type, hint);
    if (!is_new) return name;
    Json fields = Json::array();
    const Field* part = type.parts.data();
    for (const std::string& field_name : part_identifiers(type)) {
      Json field{{"name", field_name}, {"type", type_of(*part, field_name)}};
      // A registry lets a later version add a field only if it has a default.
      if (may_be_absent(*part)) field["default"] = nullptr;
      if (is_kind(*part, NestedType::Kind::list)) field["default"] = Json::array();
      fields.push_back(std::move(field));
      ++part;
    }
    return {{"type", "record"}, {"name", name}, {"fields", fields}};
  }

  Json enum_of(const NestedType& type) {
    const auto [name, is_new] = names_.name_of(type, {});
    if (!is_new) return name;
    Json symbols = Json::array();
    for (const Enumerator& one : type.enumerators) symbols.push_back(as_identifier(one.name));
    return {{"type", "enum"}, {"name", name}, {"symbols", symbols}};
  }

  /// A union may hold no other, and no two types of one kind. A record around such a choice adds no bytes.
  Json union_of(const NestedType& type, const std::string& hint) {
    const bool is_optional = type.kind == NestedType::Kind::optional;
    Json choices = is_optional ? Json::array({"null"}) : Json::array();
    std::set<std::string> kinds;
    if (is_optional) kinds.insert("null");
    for (const Field& part : type.parts) {
      Json choice = type_of(part, hint);
      const auto kind_of = [&] {
        return (choice.is_string()        ? choice
                : choice.contains("name") ? choice["name"]
                                          : choice["type"])
            .get<std::string>();
      };
      if (choice.is_array() || !kinds.insert(kind_of()).second) {
        const Json field{{"name", decoding::wrapped_value}, {"type", choice}};
        choice = {{"type", "record"}, {"name", names_.new_name(hint + "_choice")}, {"fields", Json::array({field})}};
      }
      choices.push_back(std::move(choice));
    }
    return choices;
  }

  TypeNames names_;
};

}  // namespace

std::string avro_schema_of(const Schema& schema, const std::string& name) {
  return AvroSchemaWriter().type_of(as_one_record(schema, name), name).dump();
}

}  // namespace weir::detail::encoding

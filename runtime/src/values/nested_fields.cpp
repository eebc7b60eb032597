#include "weir/internal/nested_fields.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace weir::detail {
namespace {

std::string dotted(const std::string& outer, const std::string& inner) {
  return outer.empty() ? inner : outer + '.' + inner;
}

Field field_of_type(std::string name, NestedType type) {
  return {
      .name = std::move(name), .type = FieldType::json, .adapted = std::make_shared<const NestedType>(std::move(type))};
}

/// `fields` all lie within the same `depth` records, whose names take the first `skipped` bytes of theirs.
NestedType regroup(std::span<const Field> fields, std::size_t depth, std::size_t skipped, std::string type_name) {
  NestedType record{.kind = NestedType::Kind::record, .name = std::move(type_name)};
  while (!fields.empty()) {
    const Field& first = fields.front();
    std::size_t count = 1;
    if (first.outer.size() == depth) {
      record.parts.push_back(first);
      record.parts.back().name.erase(0, skipped);
    } else {
      const std::string& name = first.outer[depth];
      while (count < fields.size() && fields[count].outer.size() > depth && fields[count].outer[depth] == name) ++count;
      record.parts.push_back(
          field_of_type(name, regroup(fields.first(count), depth + 1, skipped + name.size() + 1, name)));
    }
    fields = fields.subspan(count);
  }
  return record;
}

class Renamer {
 public:
  explicit Renamer(const Settings& columns) : columns_(columns) {}

  void rename_all(std::vector<Field>& fields, const std::string& path) {
    std::vector<Field> kept;
    for (Field& field : fields) {
      const std::string own = field.name.empty() ? path : dotted(path, field.name);
      rename_within(field, own);
      const auto found = std::ranges::find(columns_.rbegin(), columns_.rend(), own, &Settings::value_type::first);
      if (found != columns_.rend() && !field.name.empty()) {
        used_.insert(own);
        field.name = found->second;
        field.outer.clear();
        if (field.name.empty()) continue;
      }
      kept.push_back(std::move(field));
    }
    fields = std::move(kept);
  }

  [[nodiscard]] std::vector<std::string> unused() const {
    std::vector<std::string> paths;
    for (const auto& [path, column] : columns_) {
      if (!used_.contains(path)) paths.push_back(path);
    }
    return paths;
  }

 private:
  void rename_within(Field& field, const std::string& path) {
    const auto leads_in = [&](const auto& column) { return column.first.starts_with(dotted(path, "")); };
    if (field.is_plain() || std::ranges::none_of(columns_, leads_in)) return;
    NestedType type = field.nested();
    if (type.kind == NestedType::Kind::record) {
      type.parts = flattened(type);
      rename_all(type.parts, path);
    } else {
      for (Field& part : type.parts) rename_within(part, path);
    }
    field.adapted = std::make_shared<const NestedType>(std::move(type));
  }

  const Settings& columns_;
  std::set<std::string> used_;
};

}  // namespace

bool has_single_keys(const NestedType& map) {
  const Field& key = map.parts[0];
  return key.type != FieldType::json && !may_be_absent(key);
}

std::string_view enumerator_name(const NestedType& enumeration, const void* value) {
  const auto found = std::ranges::find(enumeration.enumerators, enumeration.number(value), &Enumerator::number);
  return found == enumeration.enumerators.end() ? std::string_view() : found->name;
}

bool names_agree(std::string_view one, std::string_view other) {
  // Takes the next letter, in lower case; -1 at the end.
  const auto take = [](std::string_view& name) {
    while (!name.empty() && (name[0] == '_' || name[0] == '-' || name[0] == '.' || name[0] == ' '))
      name.remove_prefix(1);
    if (name.empty()) return -1;
    const int letter = static_cast<unsigned char>(name[0]);
    name.remove_prefix(1);
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  };
  for (int letter = 0; letter != -1;) {
    letter = take(one);
    if (letter != take(other)) return false;
  }
  return true;
}

void append_flattened(const Field& field, std::vector<Field>& out) {
  if (is_kind(field, NestedType::Kind::nothing)) return;
  if (!is_kind(field, NestedType::Kind::record)) return out.push_back(field);
  for (Field& inner : flattened(field.nested())) {
    inner.name = dotted(field.name, inner.name);
    inner.offset += field.offset;
    if (!field.name.empty()) inner.outer.insert(inner.outer.begin(), field.name);
    out.push_back(std::move(inner));
  }
}

std::vector<Field> flattened(const NestedType& record) {
  std::vector<Field> fields;
  for (const Field& part : record.parts) append_flattened(part, fields);
  return fields;
}

Field as_one_record(const Schema& schema, std::string type_name) {
  return field_of_type({}, regroup(schema.fields, 0, 0, std::move(type_name)));
}

std::vector<std::string> rename_fields(std::vector<Field>& fields, const Settings& columns) {
  Renamer renamer(columns);
  renamer.rename_all(fields, {});
  return renamer.unused();
}

}  // namespace weir::detail

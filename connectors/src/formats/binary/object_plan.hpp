// How a transcoder writes one type of record, for one job. Plain values.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "formats/binary/json_values.hpp"
#include "formats/binary/writer_schema.hpp"

namespace weir::detail::decoding {

/// What the job wants of a value.
struct Use {
  /// The job reads it, so a fault in it makes the record a bad one.
  bool matters = false;
  bool as_number = false;
  /// A record here is one of several types.
  bool gives_type = false;
};

struct FieldPlan {
  /// Empty if the field is skipped.
  std::string key;
  Use use;
};

struct ObjectPlan {
  /// `name` is as `WantedNames::choose` gave it.
  void add_field(const WantedNames& wanted, const std::optional<std::string>& name) {
    fields.push_back(name ? FieldPlan{json_key(*name), {wanted.has(*name), wanted.is_number(*name)}} : FieldPlan{});
  }

  /// Unless one of the record's own `members` is the tag, or holds it.
  template <class Members>
  void name_type(const WantedNames& wanted, const std::string& name, const Members& members) {
    const auto has_tag = [&](const auto& member) { return (wanted.tag() + '.').starts_with(member.name + '.'); };
    if (wanted.tag().empty() || std::ranges::any_of(members, has_tag)) return;
    tag = json_key(wanted.tag());
    append_json_string(name, tag);
    tag += ',';
  }

  void open(Use use, std::string& out) const {
    out += '{';
    if (use.gives_type) out += tag;
  }

  std::vector<FieldPlan> fields;
  /// The member that names its type, or nothing.
  std::string tag;
};

}  // namespace weir::detail::decoding

// An output's rows in Protobuf. The schema and the encoder must agree. Pure functions.
#pragma once

#include <memory>
#include <string>

#include "weir/internal/formats.hpp"
#include "weir/internal/nested_fields.hpp"

namespace weir::detail::encoding {

/// A .proto file whose first message is named after the output. Fields are numbered in order, from 1.
std::string protobuf_schema_of(const Schema& schema, const std::string& name);
/// Each row starts with the index of that message.
std::unique_ptr<RowEncoder> make_protobuf_encoder(const Schema& schema);

/// Whether a type needs a message around it to be an item of a list or a map, or a choice of a oneof.
inline bool needs_wrapper(const Field& field) {
  return may_be_absent(field) || is_kind(field, NestedType::Kind::list) || is_kind(field, NestedType::Kind::map);
}

}  // namespace weir::detail::encoding

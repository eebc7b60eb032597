// Walks saved values by their shapes, without the types that wrote them. Pure functions.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "weir/detail/codec.hpp"

namespace weir::detail {

bool takes_no_bytes(const Shape& shape);
/// The byte that picks one of a variant's choices.
std::uint8_t take_choice(ByteReader& in, std::size_t choices);
/// Passes one value, and returns its bytes.
std::string_view take_value(ByteReader& in, const Shape& shape);
/// The same for one field of a record. Empty if the shape has no such field.
std::string_view field_of(std::string_view record, const Shape& shape, std::string_view name);
/// `record.children.size()` if it has none of that name.
std::size_t field_index(const Shape& record, std::string_view name);

/// Reads one value from each of `history`, oldest first, and writes the one value that a restore would make of them:
/// the last, with its timelines, maps and sets whole rather than as amendments. Returns whether it holds anything.
bool apply_amendments(std::span<ByteReader> history, const Shape& shape, ByteWriter& out);

/// For a value that holds no amendments.
void append_saved_json(ByteReader& in, const Shape& shape, std::string& out);

}  // namespace weir::detail

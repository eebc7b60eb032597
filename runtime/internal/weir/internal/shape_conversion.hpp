// Lets saved state follow a type that has changed. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/detail/codec.hpp"

namespace weir::detail {

/// Equal shapes give equal bytes. Defaults are left out.
std::string encode_shape(const Shape& shape);
Shape decode_shape(std::string_view bytes);

/// Why values saved as `saved` cannot become `wanted`, naming the field; none if they can. A record may gain fields
/// and reorder them, a number may widen, a variant may gain choices at its end, and a value may become the first choice
/// of one (an optional value the second, after an empty one). A lost field does not fit,
/// since a renamed one would look the same and silently start again.
std::optional<std::string> misfit(const Shape& saved, const Shape& wanted);

/// Rewrites any number of values in a row. The shapes must fit.
std::string convert_values(std::string_view values, const Shape& saved, const Shape& wanted);

}  // namespace weir::detail

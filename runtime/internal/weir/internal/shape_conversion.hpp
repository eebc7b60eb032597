// Lets saved state follow a type that has changed. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/codec.hpp"

namespace weir::detail {

/// Equal shapes give equal bytes. Defaults are left out.
std::string encode_shape(const Shape& shape);
Shape decode_shape(std::string_view bytes);

/// What the user has said of the fields that the job's types no longer have. A field is named by its path, such as
/// `state.count`, or by the end of that.
struct FieldChanges {
  /// (old, new)
  std::vector<std::pair<std::string, std::string>> renamed;
  std::vector<std::string> dropped;
};

struct Misfit {
  std::string reason;
  /// Set if the reason is that this field has gone.
  std::string lost_field;
};

/// Gives the fields of `saved` their new names, and returns every reason why its values cannot become `wanted`.
/// A record may gain fields and reorder them, a number may widen, a variant may gain choices at its end, and a value
/// may become the first choice of one (an optional value the second, after an empty one). A lost field fits only if it
/// is among the changes, since a renamed one would look the same and silently start again.
std::vector<Misfit> fit_shape(Shape& saved, const Shape& wanted, const FieldChanges& changes);
/// The first of those reasons, with no changes.
std::optional<std::string> misfit(Shape saved, const Shape& wanted);

/// Rewrites any number of values in a row. The shapes must fit.
std::string convert_values(std::string_view values, const Shape& saved, const Shape& wanted);

}  // namespace weir::detail

// Lets saved state follow a type that has changed. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/codec.hpp"
#include "weir/error.hpp"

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

/// A value after its shape, so that a later release can add fields to it.
template <class T>
std::string to_shaped_bytes(const T& value) {
  return to_bytes(std::pair{encode_shape(shape_of<T>()), to_bytes(value)});
}

template <class T>
T from_shaped_bytes(std::string_view bytes) {
  const auto [shape_bytes, value] = from_bytes<std::pair<std::string, std::string>>(bytes);
  const Shape saved = decode_shape(shape_bytes);
  const Shape wanted = shape_of<T>();
  if (const auto reason = misfit(saved, wanted)) throw Error("it was written by a later version of weir: " + *reason);
  return from_bytes<T>(convert_values(value, saved, wanted));
}

}  // namespace weir::detail

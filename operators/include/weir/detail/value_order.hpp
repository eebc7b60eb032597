// Orders that never leave the choice between two different values to the order in which they came. `<` does: it finds
// a NaN neither above nor below anything, and 0.0 no higher than -0.0. Pure functions.
#pragma once

#include <algorithm>
#include <compare>
#include <string>

#include "weir/detail/codec.hpp"

namespace weir::detail {

template <class T>
bool holds_nan(const T& value) {
  bool found = false;
  if constexpr (std::is_floating_point_v<T>) {
    found = __builtin_isnan(value);
  } else if constexpr (FixedWidth<T> || std::is_same_v<T, std::string>) {
    found = false;
  } else if constexpr (RecordType<T>) {
    for_each_field(value, [&](std::string_view, const auto& field) { found = found || detail::holds_nan(field); });
  } else if constexpr (is_optional<T>) {
    found = value && detail::holds_nan(*value);
  } else if constexpr (Container<T>) {
    for (const typename T::value_type& item : value) found = found || detail::holds_nan(item);
  } else if constexpr (TupleLike<T>) {
    found = std::apply([](const auto&... parts) { return (detail::holds_nan(parts) || ...); }, value);
  } else if constexpr (is_variant<T>) {
    found = std::visit([](const auto& choice) { return detail::holds_nan(choice); }, value);
  }
  return found;
}

/// Compares what a checkpoint would hold, part by part. With `Exact`, only values with the same bits are equivalent;
/// without it, so are all NaNs and both zeros.
template <bool Exact, class T>
std::weak_ordering compare_parts(const T& left, const T& right) {
  std::weak_ordering order = std::weak_ordering::equivalent;
  const auto then = [&]<class Part>(const Part& one, const Part& other) {
    if (std::is_eq(order)) order = detail::compare_parts<Exact>(one, other);
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (Exact) return std::strong_order(left, right);
    if (!__builtin_isnan(left) && !__builtin_isnan(right)) return std::weak_order(left, right);
    then(holds_nan(left), holds_nan(right));
  } else if constexpr (FixedWidth<T> || std::is_same_v<T, std::string>) {
    order = std::compare_weak_order_fallback(left, right);
  } else if constexpr (RecordType<T>) {
    std::apply([&](const auto&... members) { (then(left.*members.pointer, right.*members.pointer), ...); },
               members_of<T>);
  } else if constexpr (is_optional<T>) {
    left&& right ? then(*left, *right) : then(left.has_value(), right.has_value());
  } else if constexpr (Container<T>) {
    order = std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end(),
                                                   compare_parts<Exact, typename T::value_type>);
  } else if constexpr (TupleLike<T>) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (then(std::get<Index>(left), std::get<Index>(right)), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (is_variant<T>) {
    then(left.index(), right.index());
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((left.index() == Index && right.index() == Index ? then(std::get<Index>(left), std::get<Index>(right)) : void()),
       ...);
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  }
  return order;
}

/// By `<`, but a value with a NaN in it loses to every other, whichever comes first.
template <class V, bool Greatest>
bool beats(const V& challenger, const V& holder) {
  if (holds_nan(challenger)) return false;
  return holds_nan(holder) || (Greatest ? holder < challenger : challenger < holder);
}

/// As `beats`, and it also decides between values that tie there though they differ.
template <class V, bool Greatest>
bool replaces(const V& challenger, const V& holder) {
  if (beats<V, Greatest>(challenger, holder)) return true;
  if constexpr ((FixedWidth<V> && !std::is_floating_point_v<V>) || std::is_same_v<V, std::string>) {
    return false;
  } else {
    if (beats<V, Greatest>(holder, challenger)) return false;
    const std::weak_ordering order = compare_parts<true>(challenger, holder);
    return Greatest ? std::is_gt(order) : std::is_lt(order);
  }
}

/// For telling values apart as SQL does: all NaNs are one value, and so are both zeros.
struct DistinctOrder {
  template <class V>
  bool operator()(const V& left, const V& right) const {
    if (holds_nan(left) && holds_nan(right)) return std::is_lt(compare_parts<false>(left, right));
    return beats<V, false>(left, right);
  }
};

}  // namespace weir::detail

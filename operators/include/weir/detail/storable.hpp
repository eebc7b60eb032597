// Whether checkpoints and outputs can hold a type, so that the API can refuse one at the call and not deep inside.
#pragma once

#include "weir/detail/codec.hpp"

namespace weir::detail {

/// Follows `save`. It looks only `Depth` levels down, since a record may hold a list of its own kind.
template <class T, int Depth = 8>
constexpr bool is_storable() {
  if constexpr (Depth == 0 || FixedWidth<T> || std::is_same_v<T, std::string>) {
    return true;
  } else if constexpr (RecordType<T>) {
    return []<class... Members>(const std::tuple<Members...>&) {
      return (is_storable<typename Members::Type, Depth - 1>() && ...);
    }(members_of<T>);
  } else if constexpr (is_optional<T> || Container<T>) {
    return is_storable<typename ElementOf<T>::Type, Depth - 1>();
  } else if constexpr (TupleLike<T> || is_variant<T>) {
    return []<template <class...> class List, class... Parts>(const List<Parts...>*) {
      return (is_storable<Parts, Depth - 1>() && ...);
    }(static_cast<const T*>(nullptr));
  } else {
    return std::is_empty_v<T>;
  }
}

/// A type that a job has not asked to store may be anything, so only these are shown in taps and as bad records.
template <class T>
concept Presentable = (RecordType<T> || FixedWidth<T> || std::is_same_v<T, std::string>) &&
                      std::is_default_constructible_v<T> && is_storable<T>();

}  // namespace weir::detail

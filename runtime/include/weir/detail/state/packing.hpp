// Which values travel and wait as bytes. Copying a struct's strings into a parcel, a table and a row would allocate
// each time; its bytes go into memory that is reused, and are read back into objects that keep their capacity.
#pragma once

#include <string>
#include <utility>

#include "weir/detail/codec.hpp"

namespace weir::detail {

/// Only named in unevaluated code, to count an aggregate's members.
struct AnyMember {
  template <class T>
  operator T() const {
    __builtin_unreachable();  // A constexpr constructor that takes one is instantiated all the same.
  }
};

/// Whether WEIR_RECORD names all that the type holds. A type that cannot be told counts as holding more.
template <class T, std::size_t... Index>
constexpr bool lists_every_member(std::index_sequence<Index...> /*listed*/) {
  if constexpr (std::is_aggregate_v<T>) {
    constexpr bool all_its_own = []<class... Owners, class... Values>(const std::tuple<Member<Owners, Values>...>&) {
      return (std::is_same_v<Owners, T> && ...);
    }(members_of<T>);
    return all_its_own && requires { T{(void(Index), AnyMember{})...}; } && !requires {
      T{(void(Index), AnyMember{})..., AnyMember{}};
    } && !requires { T{(void(Index), AnyMember{})..., {}}; };
  } else {
    return false;
  }
}

/// Whether saving a value and loading it over another gives the very same value.
template <class T>
constexpr bool survives_as_bytes() {
  if constexpr (FixedWidth<T> || std::is_same_v<T, std::string>) {
    return true;
  } else if constexpr (RecordType<T>) {
    return []<class... Members>(const std::tuple<Members...>&) {
      return (survives_as_bytes<typename Members::Type>() && ...) &&
             lists_every_member<T>(std::index_sequence_for<Members...>{});
    }(members_of<T>);
  } else if constexpr (is_optional<T>) {
    return survives_as_bytes<typename T::value_type>();
  } else if constexpr (TupleLike<T>) {
    return []<std::size_t... Index>(std::index_sequence<Index...>) {
      return (survives_as_bytes<std::tuple_element_t<Index, T>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else {
    return false;
  }
}

/// Other values are kept as objects: those with no text, and those with a member that bytes would lose.
template <class T>
concept Packed = !std::is_trivially_destructible_v<T> && survives_as_bytes<T>();

/// Passes a value that `survives_as_bytes` without making it, and returns its bytes.
template <class T>
std::string_view take_packed(ByteReader& in) {
  const std::string_view start = in.rest();
  if constexpr (FixedWidth<T>) {
    in.take(sizeof(T));
  } else if constexpr (std::is_same_v<T, std::string>) {
    in.take(in.take_length());
  } else if constexpr (RecordType<T>) {
    [&]<class... Members>(const std::tuple<Members...>&) {
      (take_packed<typename Members::Type>(in), ...);
    }(members_of<T>);
  } else if constexpr (is_optional<T>) {
    if (detail::load<bool>(in)) take_packed<typename T::value_type>(in);
  } else {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (take_packed<std::tuple_element_t<Index, T>>(in), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  }
  return start.substr(0, start.size() - in.rest().size());
}

/// As `target = source`, but an optional text that comes and goes does not allocate each time.
template <class T>
void copy_reusing(T& target, const T& source) {
  if constexpr (std::is_same_v<T, std::string>) {
    assign_text(target, source);
  } else if constexpr (Packed<T> && is_optional<T>) {
    source ? copy_reusing(make_present(target), *source) : make_absent(target);
  } else if constexpr (Packed<T> && RecordType<T>) {
    std::apply([&](const auto&... members) { (copy_reusing(target.*members.pointer, source.*members.pointer), ...); },
               members_of<T>);
  } else {
    target = source;
  }
}

/// Some of a parcel's bytes.
struct ByteRange {
  [[nodiscard]] std::string_view in(const ByteWriter& bytes) const { return {bytes.view().data() + offset, size}; }

  std::size_t offset = 0;
  std::size_t size = 0;
};

/// A value in a parcel, beside which go the parcel's `bytes`.
template <class T>
struct Sent {
  Sent(const T& sent, ByteWriter& /*bytes*/) : value(sent) {}
  Sent(ByteReader& in, ByteWriter& /*bytes*/) : value(detail::load<T>(in)) {}
  void save(ByteWriter& out, const ByteWriter& /*bytes*/) const { detail::save(out, value); }

  T value;
};

template <Packed T>
struct Sent<T> {
  Sent(const T& sent, ByteWriter& bytes) : range{bytes.size()} {
    detail::save(bytes, sent);
    range.size = bytes.size() - range.offset;
  }
  Sent(ByteReader& in, ByteWriter& bytes) : range{bytes.size()} {
    bytes.append(take_packed<T>(in));
    range.size = bytes.size() - range.offset;
  }
  void save(ByteWriter& out, const ByteWriter& bytes) const { out.append(range.in(bytes)); }

  ByteRange range;
};

}  // namespace weir::detail

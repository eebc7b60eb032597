// The insides of WEIR_RECORD and WEIR_ENUM. It needs only the standard library, so that building a job does too.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and members.
#define WEIR_DETAIL_PARENS ()
#define WEIR_DETAIL_EXPAND(...) WEIR_DETAIL_EXPAND16(WEIR_DETAIL_EXPAND16(WEIR_DETAIL_EXPAND16(__VA_ARGS__)))
#define WEIR_DETAIL_EXPAND16(...) \
  WEIR_DETAIL_EXPAND4(WEIR_DETAIL_EXPAND4(WEIR_DETAIL_EXPAND4(WEIR_DETAIL_EXPAND4(__VA_ARGS__))))
#define WEIR_DETAIL_EXPAND4(...) \
  WEIR_DETAIL_EXPAND1(WEIR_DETAIL_EXPAND1(WEIR_DETAIL_EXPAND1(WEIR_DETAIL_EXPAND1(__VA_ARGS__))))
#define WEIR_DETAIL_EXPAND1(...) __VA_ARGS__
#define WEIR_DETAIL_MEMBERS(Type, first, ...)         \
  ::weir::detail::member(#first, &Type::first, #Type) \
      __VA_OPT__(, WEIR_DETAIL_AGAIN WEIR_DETAIL_PARENS(Type, __VA_ARGS__))
#define WEIR_DETAIL_AGAIN() WEIR_DETAIL_MEMBERS
#define WEIR_DETAIL_ENUMERATORS(Type, first, ...) \
  {#first,                                        \
   static_cast<::std::int64_t>(Type::first)} __VA_OPT__(, WEIR_DETAIL_MORE WEIR_DETAIL_PARENS(Type, __VA_ARGS__))
#define WEIR_DETAIL_MORE() WEIR_DETAIL_ENUMERATORS
// NOLINTEND(bugprone-macro-parentheses)

namespace weir::detail {

template <class Owner, class Value>
struct Member {
  using Type = Value;
  std::string_view name;
  Value Owner::* pointer;
  std::string_view owner_name;
};

template <class Owner, class Value>
constexpr Member<Owner, Value> member(std::string_view name, Value Owner::* pointer, std::string_view owner_name = {}) {
  return {name, pointer, owner_name};
}

/// Finds a type's `weir_fields` in the type's own namespace, and never a base class's.
template <class T>
struct Tag {};

template <class T>
concept RecordType = requires { weir_fields(Tag<T>{}); };

template <RecordType T>
inline constexpr auto members_of = weir_fields(Tag<T>{});

struct Enumerator {
  std::string_view name;
  std::int64_t number = 0;
};

template <class T>
concept NamedEnum = requires { weir_enumerators(Tag<T>{}); };

/// Calls `visit(name, field)` for each field of a record, in the order declared.
template <class T, class Visit>
constexpr void for_each_field(T& record, Visit&& visit) {
  std::apply([&](const auto&... members) { (visit(members.name, record.*members.pointer), ...); },
             members_of<std::remove_const_t<T>>);
}

/// The name of the field that `selector` points to; empty for a lambda.
template <class T, class Selector>
constexpr std::string_view field_name(const Selector& selector) {
  std::string_view found;
  if constexpr (RecordType<T> && std::is_member_object_pointer_v<Selector>) {
    const auto check = [&](const auto& member) {
      if constexpr (std::is_same_v<decltype(member.pointer), Selector>) {
        if (member.pointer == selector) found = member.name;
      }
    };
    std::apply([&](const auto&... members) { (check(members), ...); }, members_of<T>);
  }
  return found;
}

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
struct Unwrap {
  using Type = T;
};
template <class T>
struct Unwrap<std::optional<T>> {
  using Type = T;
};
/// `T` without its `std::optional`, if it has one.
template <class T>
using Unwrapped = typename Unwrap<T>::Type;

template <class T>
concept Container = requires(const T& items) {
  typename T::value_type;
  items.begin();
  items.size();
};

template <class T>
concept TupleLike = !Container<T> && requires { std::tuple_size<T>::value; };

template <class T>
inline constexpr bool never = false;

}  // namespace weir::detail

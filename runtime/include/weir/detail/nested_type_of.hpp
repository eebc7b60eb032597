// Describes a C++ type as a field's type, and as a NestedType if it is no plain value.
#pragma once

#include <utility>

#include "weir/detail/codec.hpp"
#include "weir/detail/nested_type.hpp"
#include "weir/json.hpp"
#include "weir/record.hpp"

namespace weir::detail {

template <class T>
constexpr FieldType field_type_of() {
  using enum FieldType;
  if constexpr (std::is_same_v<T, Change>) {
    return change;
  } else if constexpr (NamedEnum<T>) {
    return named;
  } else if constexpr (std::is_enum_v<T>) {
    return field_type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr FieldType by_width[2][4] = {{uint8, uint16, uint32, uint64}, {int8, int16, int32, int64}};
    return by_width[std::is_signed_v<T> ? 1 : 0][std::countr_zero(sizeof(T))];
  } else {
    if (std::is_same_v<T, float>) return float32;
    if (std::is_same_v<T, double>) return float64;
    if (std::is_same_v<T, Decimal>) return decimal;
    if (std::is_same_v<T, std::string>) return text;
    if (std::is_same_v<T, Time>) return time;
    return std::is_same_v<T, Duration> ? duration : json;
  }
}

template <class T>
const NestedType& nested_type_of();

template <class Part>
constexpr PartType part_type_of() {
  using T = std::remove_cv_t<Part>;
  constexpr FieldType type = field_type_of<Unwrapped<T>>();
  if constexpr (type < FieldType::json) {
    return {type, is_optional<T>, nullptr};
  } else {
    return {type, false, nested_type_of<T>};
  }
}

template <class T>
void describe_filling(NestedType& type) {
  using Item = typename ElementOf<T>::Type;
  constexpr bool is_indexed = requires(T& items, std::size_t index) {
    { items[index] } -> std::same_as<typename T::value_type&>;
  };
  if constexpr (is_indexed && requires(T& items) { items.resize(0); }) {
    // Items stay from one record to the next, so that their strings keep their capacity.
    type.set_item = [](void* address, std::size_t index, ItemCall<void*> fill) {
      T& items = *static_cast<T*>(address);
      if (index == items.size()) items.resize(index + 1);
      return fill(&items[index]);
    };
    type.set_size = [](void* address, std::size_t size) {
      static_cast<T*>(address)->resize(size);
      return true;
    };
  } else if constexpr (is_indexed && requires { std::tuple_size<T>::value; }) {
    type.set_item = [](void* items, std::size_t index, ItemCall<void*> fill) {
      return index < std::tuple_size_v<T> && fill(&(*static_cast<T*>(items))[index]);
    };
    type.set_size = [](void* /*items*/, std::size_t size) { return size == std::tuple_size_v<T>; };
  } else if constexpr (requires(T& items) {
                         items.clear();
                         items.insert(items.end(), Item{});
                       }) {
    type.set_item = [](void* address, std::size_t index, ItemCall<void*> fill) {
      T& items = *static_cast<T*>(address);
      if (index == 0) items.clear();
      Item item{};
      if (!fill(&item)) return false;
      if constexpr (requires { items.insert_or_assign(item.first, item.second); }) {
        items.insert_or_assign(std::move(item.first), std::move(item.second));
      } else {
        items.insert(items.end(), std::move(item));
      }
      return true;
    };
    type.set_size = [](void* items, std::size_t size) {
      if (size == 0) static_cast<T*>(items)->clear();
      return true;
    };
  }
}

template <class T>
NestedType describe_container() {
  using Item = typename T::value_type;
  constexpr bool is_map = requires { typename T::mapped_type; };
  NestedType type = make_nested_type(is_map ? NestedType::Kind::map : NestedType::Kind::list);
  if constexpr (is_map) {
    const Item sample{};
    add_part(type, "key", part_type_of<typename T::key_type>(), &sample, &sample.first);
    add_part(type, "value", part_type_of<typename T::mapped_type>(), &sample, &sample.second);
  } else {
    add_part(type, {}, part_type_of<Item>());
  }
  type.size = [](const void* items) -> std::size_t { return static_cast<const T*>(items)->size(); };
  type.for_each = [](const void* items, ItemCall<const void*> visit) {
    for (const Item& item : *static_cast<const T*>(items)) visit(&item);
  };
  describe_filling<T>(type);
  return type;
}

template <class T>
NestedType describe_optional() {
  NestedType type = make_nested_type(NestedType::Kind::optional);
  add_part(type, {}, part_type_of<typename T::value_type>());
  type.chosen = [](const void* address) {
    const T& held = *static_cast<const T*>(address);
    return held ? NestedType::Choice{0, &*held} : NestedType::Choice{1, nullptr};
  };
  type.choose = [](void* address, std::size_t index) -> void* {
    T& held = *static_cast<T*>(address);
    if (index == 0) return &make_present(held);
    held.reset();
    return nullptr;
  };
  return type;
}

template <class T>
constexpr std::string_view type_name_of() {
  if constexpr (RecordType<T>) return std::get<0>(members_of<T>).owner_name;
  return {};
}

template <class T, std::size_t... Index>
NestedType describe_variant(std::index_sequence<Index...> /*choices*/) {
  NestedType type = make_nested_type(NestedType::Kind::variant);
  (add_part(type, type_name_of<std::variant_alternative_t<Index, T>>(),
            part_type_of<std::variant_alternative_t<Index, T>>()),
   ...);
  type.chosen = [](const void* address) {
    const T* const held = static_cast<const T*>(address);
    const void* const values[]{std::get_if<Index>(held)...};
    return NestedType::Choice{held->index(), values[held->index()]};
  };
  type.choose = [](void* address, std::size_t index) -> void* {
    T* const held = static_cast<T*>(address);
    if (held->index() != index) ((Index == index ? void(held->template emplace<Index>()) : void()), ...);
    void* const values[]{std::get_if<Index>(held)...};
    return values[index];
  };
  return type;
}

template <NamedEnum T>
NestedType describe_enumeration() {
  static constexpr auto named = weir_enumerators(Tag<T>{});
  NestedType type = make_nested_type(NestedType::Kind::enumeration, named.first, named.second);
  type.number = [](const void* value) { return static_cast<std::int64_t>(*static_cast<const T*>(value)); };
  type.set_number = [](void* value, std::int64_t number) {
    *static_cast<T*>(value) = static_cast<T>(number);
    return true;
  };
  return type;
}

template <class T>
NestedType describe_ticks() {
  using std::chrono::duration_cast;
  NestedType type = make_nested_type(NestedType::Kind::ticks);
  type.number = [](const void* value) -> std::int64_t {
    return duration_cast<Duration>(*static_cast<const T*>(value)).count();
  };
  type.set_number = [](void* address, std::int64_t number) {
    // In floating point, which cannot overflow.
    const std::chrono::duration<double, typename T::period> ticks = Duration(number);
    if (ticks < T::min() || ticks > T::max()) return false;
    const T value = *static_cast<T*>(address) = duration_cast<T>(Duration(number));
    return std::is_floating_point_v<typename T::rep> || duration_cast<Duration>(value) == Duration(number);
  };
  return type;
}

template <class T>
[[gnu::cold]] NestedType describe_type() {
  using enum NestedType::Kind;
  if constexpr (std::is_same_v<T, Json>) {
    return make_nested_type(raw);
  } else if constexpr (NamedEnum<T>) {
    return describe_enumeration<T>();
  } else if constexpr (is_duration<T>) {
    return describe_ticks<T>();
  } else if constexpr (is_optional<T>) {
    return describe_optional<T>();
  } else if constexpr (is_variant<T>) {
    return describe_variant<T>(std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (!RecordType<T> && Container<T>) {
    return describe_container<T>();
  } else if constexpr (RecordType<T> || TupleLike<T>) {
    NestedType type = make_nested_type(RecordType<T> ? record : tuple, type_name_of<T>());
    const T sample{};
    const auto add = [&]<class Part>(std::string_view name, const Part& part) {
      add_part(type, name, part_type_of<Part>(), &sample, &part);
    };
    if constexpr (RecordType<T>) {
      for_each_field(sample, add);
    } else {
      std::apply([&](const auto&... parts) { (add({}, parts), ...); }, sample);
    }
    return type;
  } else {
    static_assert(std::is_empty_v<T>, "weir: this type is read or written: name its fields with WEIR_RECORD");
    return make_nested_type(nothing);
  }
}

template <class T>
const NestedType& nested_type_of() {
  static const NestedType type = describe_type<T>();
  return type;
}

}  // namespace weir::detail

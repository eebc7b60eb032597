// A type that is no plain value, with the C++ erased. Immutable, so threads may share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "weir/detail/reflection.hpp"
#include "weir/detail/schema.hpp"

namespace weir::detail {

/// Borrows a function of an item's address.
template <class Address>
class ItemCall {
 public:
  template <class Function>
  ItemCall(const Function& function)
      : function_(&function),
        call_([](const void* erased, Address item) -> bool { return (*static_cast<const Function*>(erased))(item); }) {}

  bool operator()(Address item) const { return call_(function_, item); }

 private:
  const void* function_;
  bool (*call_)(const void*, Address);
};

/// Its functions take the address of a value. Those that its kind does not need are null.
struct NestedType {
  enum class Kind : std::uint8_t {
    /// A type with nothing in it.
    nothing,
    /// The parts lie within the value. A record's have names.
    record,
    tuple,
    /// The one part is an item.
    list,
    /// The two parts are an item's key and value.
    map,
    /// The one part is the value.
    optional,
    /// The parts are the choices, named by their tags.
    variant,
    enumeration,
    /// A duration in another unit than microseconds.
    ticks,
    /// A weir::Json.
    raw,
  };

  struct Choice {
    std::size_t index = 0;
    /// Null if an optional is empty.
    const void* value = nullptr;
  };

  Kind kind = Kind::nothing;
  /// Of a record or an enum, without its namespace. It may be empty.
  std::string name{};
  std::vector<Field> parts{};
  std::vector<Enumerator> enumerators{};
  /// Of a variant: the field of its records that says which each is.
  std::string tag = "type";

  // For an optional or a variant.
  Choice (*chosen)(const void*) = nullptr;
  /// Returns the place of that choice, whose old value may be any. For an optional, index 1 empties it.
  void* (*choose)(void*, std::size_t index) = nullptr;

  // For a list or a map. One is set by a `set_item` for each index from 0, and then `set_size`. Those are null if it
  // cannot be filled, and return false if `fill` does or the size is fixed at another.
  std::size_t (*size)(const void*) = nullptr;
  void (*for_each)(const void*, ItemCall<const void*> visit) = nullptr;
  bool (*set_item)(void*, std::size_t index, ItemCall<void*> fill) = nullptr;
  bool (*set_size)(void*, std::size_t size) = nullptr;

  // For an enumeration, and for ticks in microseconds. Setting fails if the type cannot hold the number.
  std::int64_t (*number)(const void*) = nullptr;
  bool (*set_number)(void*, std::int64_t) = nullptr;
};

/// A field's type, without its name and place.
struct PartType {
  FieldType type = FieldType::text;
  bool optional = false;
  const NestedType& (*describe)() = nullptr;
};

// Out of line, so that describing a type adds little to a job's build time. Names are as the macros were given them.
NestedType make_nested_type(NestedType::Kind kind, std::string_view name = {},
                            std::span<const Enumerator> enumerators = {});
void add_part(NestedType& whole, std::string_view name, PartType part, const void* start = nullptr,
              const void* address = nullptr);

/// Appends the value at that address as JSON.
void append_json_part(PartType part, const void* value, std::string& out);

}  // namespace weir::detail

// Turns the arguments of `key_by` into one function of the record.
#pragma once

#include <functional>
#include <tuple>

#include "weir/detail/aggregation.hpp"
#include "weir/detail/state/keys.hpp"

namespace weir::detail {

/// What a selector adds to a key.
template <class Selector, class T>
using KeyPart = std::conditional_t<std::is_same_v<Selected<Selector, T>, std::optional<std::string_view>>,
                                   std::optional<std::string>, Selected<Selector, T>>;

/// Several selectors give a tuple, and none gives `NoKey`. Immutable.
template <class T, class... Selectors>
struct KeySelector {
  using Key = std::conditional_t<sizeof...(Selectors) == 0, NoKey, std::tuple<KeyPart<Selectors, T>...>>;
  static constexpr std::size_t parts = sizeof...(Selectors);
  static constexpr bool is_field = false;

  /// Assigning lets `key` keep the capacity of its strings.
  void assign(Key& key, const T& record) const {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((std::get<Index>(key) = std::invoke(std::get<Index>(selectors), record)), ...);
    }(std::index_sequence_for<Selectors...>{});
  }

  std::tuple<Selectors...> selectors;
};

template <class T, class Selector>
struct KeySelector<T, Selector> {
  using Key = KeyPart<Selector, T>;
  static constexpr std::size_t parts = 1;
  /// The key is in the record, and need not be copied.
  static constexpr bool is_field = std::is_same_v<std::invoke_result_t<const Selector&, const T&>, const Key&>;

  [[nodiscard]] decltype(auto) select(const T& record) const { return std::invoke(std::get<0>(selectors), record); }
  void assign(Key& key, const T& record) const { key = select(record); }

  std::tuple<Selector> selectors;
};

/// Holds one record's key, so that the user's function is called, and text is hashed, once. Not thread-safe.
template <class KeyOf>
class KeySlot {
 public:
  using Key = typename KeyOf::Key;

  /// The other calls take the same arguments as the last `fill`.
  template <class T>
  KeyRef<Key> fill(const KeyOf& key_of, const T& record) {
    if constexpr (!KeyOf::is_field) key_of.assign(computed_, record);
    const KeyRef<Key> filled = ref_of(key(key_of, record), packer_);
    if constexpr (Packed<Key>) hash_ = filled.hash;
    return filled;
  }

  template <class T>
  [[nodiscard]] const Key& key(const KeyOf& key_of, const T& record) const {
    if constexpr (KeyOf::is_field) {
      return key_of.select(record);
    } else {
      return computed_;
    }
  }

  template <class T>
  [[nodiscard]] KeyView<Key> view(const KeyOf& key_of, const T& record) const {
    return packer_.view(key(key_of, record));
  }

  template <class T>
  [[nodiscard]] KeyRef<Key> ref(const KeyOf& key_of, const T& record) const {
    if constexpr (Packed<Key>) {
      return {view(key_of, record), hash_};
    } else {
      return {view(key_of, record), hash_key(key(key_of, record))};
    }
  }

 private:
  [[no_unique_address]] std::conditional_t<KeyOf::is_field, NoKey, Key> computed_{};
  [[no_unique_address]] KeyPacker<Key> packer_;
  [[no_unique_address]] std::conditional_t<Packed<Key>, std::uint64_t, NoKey> hash_{};
};

}  // namespace weir::detail

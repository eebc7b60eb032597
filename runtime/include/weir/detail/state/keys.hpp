// The forms that a key takes: borrowed for a lookup, in a parcel, and in a table. A key with text in it is hashed once
// and then handled as bytes beside that hash. Any other key is handled as itself. Not thread-safe.
#pragma once

#include <array>
#include <cstring>

#include "weir/detail/state/heap_use.hpp"
#include "weir/detail/state/key_hash.hpp"
#include "weir/detail/state/packing.hpp"

namespace weir::detail {

/// A packed key's bytes are its text if it is nothing else, and otherwise what `save` writes.
template <class K>
using KeyView = std::conditional_t<Packed<K>, std::string_view, const K*>;

/// Borrows the key.
template <class K>
struct KeyRef {
  KeyView<K> view;
  std::uint64_t hash;
};

/// Makes views of keys. Each is valid until the next `pack`, and while the key lasts.
template <class K>
struct KeyPacker {
  void pack(const K& /*key*/) {}
  [[nodiscard]] KeyView<K> view(const K& key) const {
    if constexpr (Packed<K>) {
      return key;
    } else {
      return &key;
    }
  }
};

template <Packed K>
  requires(!std::is_same_v<K, std::string>)
struct KeyPacker<K> {
  void pack(const K& key) {
    bytes_.clear();
    detail::save(bytes_, key);
  }
  [[nodiscard]] std::string_view view(const K& /*key*/) const { return bytes_.view(); }

 private:
  ByteWriter bytes_;
};

template <class K>
KeyRef<K> ref_of(const K& key, KeyPacker<K>& packer) {
  packer.pack(key);
  return {packer.view(key), hash_key(key)};
}

/// `target` keeps the capacity of its strings.
template <class K>
void unpack_key(KeyView<K> view, K& target) {
  if constexpr (!Packed<K>) {
    target = *view;
  } else if constexpr (std::is_same_v<K, std::string>) {
    assign_text(target, view);
  } else {
    ByteReader in(view);
    detail::load(in, target);
  }
}

/// The key's hash before its last round. `scratch` is used if its parts must be read.
template <class K>
std::uint64_t absorb_packed_key(KeyView<K> view, [[maybe_unused]] K& scratch) {
  if constexpr (!Packed<K>) {
    return absorb_key(root_three_bits, *view);
  } else if constexpr (std::is_same_v<K, std::string>) {
    return absorb_text(root_three_bits, view);
  } else {
    unpack_key(view, scratch);
    return absorb_key(root_three_bits, scratch);
  }
}

/// As `save` writes the key itself.
template <class K>
void save_key(ByteWriter& out, KeyView<K> view) {
  if constexpr (Packed<K>) {
    if constexpr (std::is_same_v<K, std::string>) out.append_length(view.size());
    out.append(view);
  } else {
    detail::save(out, *view);
  }
}

/// A key in a parcel, beside which go the parcel's `bytes`.
template <class K>
struct SentKey {
  using Key = K;

  SentKey(const KeyRef<K>& sent, ByteWriter& /*bytes*/) : key(*sent.view) {}
  [[nodiscard]] KeyRef<K> ref(const ByteWriter& /*bytes*/) const { return {&key, hash_key(key)}; }

  [[no_unique_address]] K key;
};

template <Packed K>
struct SentKey<K> {
  using Key = K;

  SentKey(const KeyRef<K>& sent, ByteWriter& bytes) : range{bytes.size(), sent.view.size()}, hash(sent.hash) {
    bytes.append(sent.view);
  }
  [[nodiscard]] KeyRef<K> ref(const ByteWriter& bytes) const { return {range.in(bytes), hash}; }

  ByteRange range;
  std::uint64_t hash;
};

/// A key in a table.
template <class K>
class StoredKey {
 public:
  /// Only once, and `release` undoes it.
  void assign(const KeyRef<K>& key, StateMemory& memory) {
    key_ = *key.view;
    if constexpr (owns_heap<K>()) memory.add(heap_use());
  }
  void release(StateMemory& memory) {
    if constexpr (owns_heap<K>()) memory.remove(heap_use());
  }

  [[nodiscard]] bool equals(const K* key) const { return same_key(key_, *key); }
  [[nodiscard]] const K* view() const { return &key_; }
  [[nodiscard]] std::uint64_t hash() const { return hash_key(key_); }
  [[nodiscard]] KeyRef<K> ref() const { return {view(), hash()}; }

 private:
  [[nodiscard]] std::size_t heap_use() const { return heap_bytes(key_); }

  [[no_unique_address]] K key_{};
};

/// A key of the usual length, a UUID included, is inside the entry, so comparing it reads no further line.
template <Packed K>
class StoredKey<K> {
 public:
  void assign(const KeyRef<K>& key, StateMemory& memory) {
    hash_ = key.hash;
    char* target = bytes_.data();
    if (key.view.size() > bytes_.size()) [[unlikely]] {
      target = static_cast<char*>(memory.allocate(key.view.size()));
      const std::string_view elsewhere(target, key.view.size());
      std::memcpy(bytes_.data(), &elsewhere, sizeof(std::string_view));
    }
    size_ = static_cast<std::uint8_t>(std::min(key.view.size(), bytes_.size() + 1));
    copy_text(key.view, target);
  }
  void release(StateMemory& /*memory*/) {
    if (size_ > bytes_.size()) StateMemory::free(const_cast<char*>(view().data()), view().size());
  }

  [[nodiscard, gnu::always_inline]] bool equals(std::string_view key) const { return same_text(view(), key); }
  [[nodiscard]] std::string_view view() const {
    std::string_view found(bytes_.data(), size_);
    if (size_ > bytes_.size()) [[unlikely]] {
      std::memcpy(&found, bytes_.data(), sizeof(std::string_view));
    }
    return found;
  }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }
  [[nodiscard]] KeyRef<K> ref() const { return {view(), hash_}; }

 private:
  std::uint64_t hash_ = 0;
  /// One more than `bytes_` can hold if that holds a view of the key instead.
  std::uint8_t size_ = 0;
  std::array<char, 39> bytes_;
};

}  // namespace weir::detail

// Sets the fields of records that are used again and again, so that their strings keep their capacity.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace weir::detail {

/// Copies `size` bytes, from one to two times `Piece`, as two pieces that overlap.
template <std::size_t Piece>
void copy_both_ends(const char* from, std::size_t size, char* into) {
  std::memcpy(into, from, Piece);
  std::memcpy(into + size - Piece, from + size - Piece, Piece);
}

/// As `memcpy`, whose call costs more than copying a key or a name does.
inline void copy_text(std::string_view text, char* into) {
  const std::size_t size = text.size();
  if (size >= 16 && size <= 32) {
    copy_both_ends<16>(text.data(), size, into);
  } else if (size > 32 && size <= 64) {
    copy_both_ends<32>(text.data(), size, into);
  } else if (size >= 8 && size < 16) {
    copy_both_ends<8>(text.data(), size, into);
  } else {
    text.copy(into, size);
  }
}

/// As `target = text`, which is two calls deep because it allows for an overlap.
inline void assign_text(std::string& target, std::string_view text) {
  if (target.size() > text.size()) {
    target.erase(text.size());
  } else if (target.size() < text.size()) {
    target.append(text.data(), text.size() - target.size());
  }
  copy_text(text, target.data());
}

/// Each thread keeps some strings of fields that have become absent, for those that next become present.
void keep_spare_text(std::string&& text);
std::string take_spare_text();

template <class T>
void make_absent(std::optional<T>& field) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (field) keep_spare_text(std::move(*field));
  }
  field.reset();
}

/// The value that it returns may be any, and must be set.
template <class T>
T& make_present(std::optional<T>& field) {
  if constexpr (std::is_same_v<T, std::string>) {
    return field ? *field : field.emplace(take_spare_text());
  } else {
    return field ? *field : field.emplace(T{});
  }
}

}  // namespace weir::detail

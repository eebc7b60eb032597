// The buffers that state is written to and read from. Each belongs to one thread at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "weir/detail/reuse.hpp"

namespace weir::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

/// Unlike std::string, its appends inline to a compare and a store.
class ByteWriter {
 public:
  ByteWriter() = default;
  ByteWriter(ByteWriter&& other) noexcept
      : data_(std::move(other.data_)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}

  ByteWriter& operator=(ByteWriter&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  void append(const void* bytes, std::size_t count) {
    if (count == 0) return;
    if (capacity_ - size_ < count) reserve(2 * capacity_ + count + 64);
    std::memcpy(data_.get() + size_, bytes, count);
    size_ += count;
  }
  void append(std::string_view bytes) {
    if (capacity_ - size_ < bytes.size()) reserve(2 * capacity_ + bytes.size() + 64);
    copy_text(bytes, data_.get() + size_);
    size_ += bytes.size();
  }

  /// Seven bits a byte, low bits first.
  void append_length(std::uint64_t length) {
    for (bool more = true; more; length >>= 7) {
      more = length >= 0x80;
      const auto byte = static_cast<std::uint8_t>((length & 0x7F) | (more ? 0x80 : 0));
      append(&byte, 1);
    }
  }

  void reserve(std::size_t capacity);
  void clear() { size_ = 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Borrows its bytes. Throws `weir::Error` rather than read past their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) malformed();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t take_length() {
    std::uint64_t length = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      length |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return length;
    }
    malformed();
  }

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[noreturn]] static void malformed();

 private:
  std::string_view rest_;
};

}  // namespace weir::detail

// A small value that one thread at a time writes, and that any thread reads whole without writing to shared memory.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <thread>

namespace weir::detail {

/// `T` is trivially copyable, and its size is a whole number of 64-bit words.
template <class T>
class alignas(64) SeqLock {
 public:
  SeqLock() { store(T{}); }

  void store(const T& value) {
    const auto words = std::bit_cast<Words>(value);
    const std::uint64_t sequence = sequence_.load(std::memory_order_relaxed);
    sequence_.store(sequence + 1, std::memory_order_relaxed);
    // Each word is released by itself, since ThreadSanitizer does not understand fences.
    for (std::size_t index = 0; index < words.size(); ++index) {
      words_[index].store(words[index], std::memory_order_release);
    }
    sequence_.store(sequence + 2, std::memory_order_release);
  }

  [[nodiscard]] T load() const {
    for (Words words{};; std::this_thread::yield()) {
      const std::uint64_t sequence = sequence_.load(std::memory_order_acquire);
      for (std::size_t index = 0; index < words.size(); ++index) {
        words[index] = words_[index].load(std::memory_order_acquire);
      }
      if (sequence % 2 == 0 && sequence == sequence_.load(std::memory_order_relaxed)) return std::bit_cast<T>(words);
    }
  }

 private:
  static constexpr std::size_t word_count = sizeof(T) / sizeof(std::uint64_t);
  using Words = std::array<std::uint64_t, word_count>;

  /// Odd while a write is under way.
  std::atomic<std::uint64_t> sequence_ = 0;
  std::array<std::atomic<std::uint64_t>, word_count> words_{};
};

}  // namespace weir::detail

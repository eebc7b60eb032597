// Finds a key's entry number. Written here, rather than taken from Boost, for what a batch needs: buckets that can be
// prefetched from a hash, and entries that stay in a dense array. Not thread-safe.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "weir/detail/state/state_array.hpp"

namespace weir::detail {

inline constexpr std::uint32_t no_entry = UINT32_MAX;

/// A bucket is one cache line: twelve entry numbers, and a byte of hash for each that are compared all at once.
/// So most lookups read one line and take no branch that depends on collisions.
class KeyIndex {
 public:
  explicit KeyIndex(StateMemory& memory) : buckets_(memory) { reset(0); }

  /// `matches(entry)` compares the key. Returns `no_entry` if none does.
  template <class Matches>
  [[nodiscard]] std::uint32_t find(std::uint64_t hash, Matches matches) const {
    for (std::size_t at = home(hash, mask_), left = mask_;; at = (at + 1) & mask_) {
      const Bucket& bucket = buckets_[at];
      for (unsigned hits = bucket.slots_with(tag_of(hash)); hits != 0; hits &= hits - 1) {
        if (const std::uint32_t entry = bucket.entries[lowest(hits)]; matches(entry)) return entry;
      }
      if (bucket.passed_by == 0 || left-- == 0) return no_entry;
    }
  }

  /// A function from a hash to the entry that `find` will most likely return; otherwise to any other, or to
  /// `no_entry`. It reads no entry and takes no branch. Valid until the index changes.
  [[nodiscard]] auto guesser() const {
    return [buckets = buckets_.data(), mask = std::size_t{mask_}](std::uint64_t hash) {
      const Bucket& bucket = buckets[home(hash, mask)];
      return bucket.entries[lowest(bucket.bytes_equal_to(tag_of(hash)) | 1U << (slots - 1))];
    };
  }
  void prefetch(std::uint64_t hash) const { detail::prefetch(&buckets_[home(hash, mask_)]); }

  /// The key must be absent. To grow, it asks for `hash_of(entry)`. It grows only at its greatest size so far, when
  /// the entries must be numbered from 0 with no gaps.
  template <class HashOf>
  void insert(std::uint64_t hash, std::uint32_t entry, HashOf hash_of) {
    if (size_ == limit_) [[unlikely]] {
      rebuild(size_, hash_of);
    }
    place(hash, entry);
  }

  void erase(std::uint64_t hash, std::uint32_t entry) {
    const auto [found, slot] = locate(hash, entry);
    buckets_[found].tags[slot] = 0;
    buckets_[found].entries[slot] = no_entry;
    for (std::size_t at = home(hash, mask_); at != found; at = (at + 1) & mask_) --buckets_[at].passed_by;
    --size_;
  }

  void renumber(std::uint64_t hash, std::uint32_t from, std::uint32_t to) {
    const auto [found, slot] = locate(hash, from);
    buckets_[found].entries[slot] = to;
  }

  /// Keeps its room, unless that was mostly unused.
  void clear() { reset(size_ < limit_ / 32 ? 0 : limit_); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_sparse() const { return limit_ > 1024 && size_ < limit_ / 8; }

  /// Starts again with the entries numbered below `entries`, and room for at least one more.
  template <class HashOf>
  [[gnu::noinline]] void rebuild(std::size_t entries, HashOf hash_of) {
    const auto count = static_cast<std::uint32_t>(entries);
    reset(entries + 1);
    constexpr std::uint32_t ahead = 16;
    std::array<std::uint64_t, ahead> hashes{};
    for (std::uint32_t i = 0; i < count + ahead; ++i) {
      if (i >= ahead) place(hashes[i % ahead], i - ahead);
      if (i >= count) continue;
      hashes[i % ahead] = hash_of(i);
      prefetch(hashes[i % ahead]);
    }
  }

 private:
  static constexpr unsigned slots = 12;

  struct alignas(64) Bucket {
    Bucket() { entries.fill(no_entry); }

    /// A bit for each slot that has this tag; 0 finds the empty ones.
    [[nodiscard]] unsigned slots_with(unsigned tag) const { return bytes_equal_to(tag) & ((1U << slots) - 1); }

    /// The same, with anything in the bits above.
    [[nodiscard]] unsigned bytes_equal_to(unsigned tag) const {
      unsigned found = 0;
#ifdef __SSE2__
      using Bytes [[gnu::vector_size(16)]] = char;
      using Words [[gnu::vector_size(16)]] = unsigned;
      // Spreading a word, since GCC spills a lone byte and then stalls on reading it back as four.
      const auto wanted = std::bit_cast<Bytes>(Words{} + tag * 0x01010101U);
      Bytes held;
      std::memcpy(&held, this, sizeof held);
      found = static_cast<unsigned>(__builtin_ia32_pmovmskb128(std::bit_cast<Bytes>(held == wanted)));
#else
      for (unsigned slot = 0; slot < slots; ++slot) found |= (tags[slot] == tag ? 1U : 0U) << slot;
#endif
      return found;
    }

    std::array<char8_t, slots> tags{};
    /// How many entries found it full, and went on to a later bucket.
    std::uint32_t passed_by = 0;
    std::array<std::uint32_t, slots> entries;
  };

  // The lowest bits pick the key group, and so are much the same within one lane.
  static std::size_t home(std::uint64_t hash, std::size_t mask) { return (hash >> 32) & mask; }
  static unsigned tag_of(std::uint64_t hash) { return std::max(static_cast<unsigned>(hash >> 16 & 0xFF), 1U); }
  static unsigned lowest(unsigned bits) { return static_cast<unsigned>(__builtin_ctz(bits)); }

  /// (bucket, slot) of an entry that is there.
  [[nodiscard]] std::pair<std::size_t, unsigned> locate(std::uint64_t hash, std::uint32_t entry) const {
    for (std::size_t at = home(hash, mask_);; at = (at + 1) & mask_) {
      for (unsigned hits = buckets_[at].slots_with(tag_of(hash)); hits != 0; hits &= hits - 1) {
        if (buckets_[at].entries[lowest(hits)] == entry) return {at, lowest(hits)};
      }
    }
  }

  void place(std::uint64_t hash, std::uint32_t entry) {
    std::size_t at = home(hash, mask_);
    unsigned empty = 0;
    for (; (empty = buckets_[at].slots_with(0)) == 0; at = (at + 1) & mask_) ++buckets_[at].passed_by;
    buckets_[at].tags[lowest(empty)] = static_cast<char8_t>(tag_of(hash));
    buckets_[at].entries[lowest(empty)] = entry;
    ++size_;
  }

  /// Empties it, with room for that many entries.
  void reset(std::size_t room);

  StateArray<Bucket> buckets_;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t limit_ = 0;
};

}  // namespace weir::detail

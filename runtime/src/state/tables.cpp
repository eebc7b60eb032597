#include <sys/mman.h>

#include <bit>
#include <new>
#include <numeric>

#include "weir/detail/state/key_table.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::align_val_t cache_line{64};

constexpr std::size_t whole_huge_pages(std::size_t bytes) { return (bytes + huge_page - 1) / huge_page * huge_page; }

}  // namespace

void* allocate_table(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes, cache_line);
  // The kernel gives huge pages only to an aligned range, so map one too many and trim.
  const std::size_t size = whole_huge_pages(bytes);
  void* const mapped =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = whole_huge_pages(address) - address;
  char* const block = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + size, huge_page - lead);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void free_table(void* block, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete(block, cache_line);
  } else {
    munmap(block, whole_huge_pages(bytes));
  }
}

void KeyIndex::reset(std::size_t bucket_count) {
  if (bucket_count > std::size_t{1} << 28) throw Error("more than 2^31 keys on one worker");
  if (bucket_count != buckets_.size()) buckets_ = TableVector<Bucket>();
  buckets_.assign(bucket_count, Bucket());
  mask_ = bucket_count - 1;
  size_ = 0;
  // At 8 a bucket, one in 16 overflows. While it fits the cache, those mispredicted branches are the main cost.
  limit_ = bucket_count * (bucket_count <= 4096 ? 6 : 8);
}

std::size_t EntryFlags::count_changed() const {
  return std::transform_reduce(flags_.begin(), flags_.end(), std::size_t{0}, std::plus{},
                               [](Flag flags) -> std::size_t { return flags & changed; }) /
         changed;
}

std::size_t EntryFlags::next_with(std::uint8_t flag, std::size_t from) const {
  const std::uint64_t in_any_byte = 0x0101'0101'0101'0101 * flag;
  for (std::uint64_t word = 0; from + sizeof word <= size(); from += sizeof word) {
    std::memcpy(&word, &flags_[from], sizeof word);
    if ((word & in_any_byte) != 0) break;
  }
  while (from < size() && !has(from, flag)) ++from;
  return from;
}

}  // namespace weir::detail

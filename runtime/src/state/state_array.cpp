#include "weir/detail/state/state_array.hpp"

#include <algorithm>
#include <cstring>

#include "state/pages.hpp"

namespace weir::detail {

void ArrayMemory::resize(std::size_t wanted, std::size_t kept, std::size_t item_bytes, Relocate relocate) {
  if (wanted == 0) return release();
  const bool grows = wanted * item_bytes > bytes_;
  // Room to spare counts against the memory limit, so a sizeable array grows by only a quarter.
  const std::size_t with_spare = bytes_ + (bytes_ < 512 ? bytes_ : bytes_ / 4);
  std::size_t bytes = (grows && mapped_bytes_ == 0 ? std::max(wanted, with_spare / item_bytes) : wanted) * item_bytes;
  std::size_t mapped_bytes = 0;
  char* data = nullptr;
  if (bytes < huge_page_bytes) {
    data = static_cast<char*>(memory_.allocate(bytes));
  } else {
    bytes = whole_huge_pages(bytes);
    // Mapped pages are given back as they are moved, so only the difference is new.
    const std::size_t held = mapped_bytes_ != 0 ? bytes_ : 0;
    bytes > held ? memory_.add(bytes - held) : memory_.remove(held - bytes);
    if (grows && bytes <= mapped_bytes_) {
      bytes_ = bytes;
      return;
    }
    mapped_bytes = std::max(bytes * (bytes <= std::size_t{1} << 28 ? 8 : 2), std::size_t{128} << 20);
    data = map_pages(mapped_bytes, true);
  }

  const std::size_t items_in_step = huge_page_bytes / item_bytes + 1;
  for (std::size_t moved = 0, discarded = 0; moved < kept;) {
    const std::size_t count = std::min(items_in_step, kept - moved);
    const std::size_t offset = moved * item_bytes;
    relocate != nullptr ? relocate(data_ + offset, data + offset, count)
                        : void(std::memcpy(data + offset, data_ + offset, count * item_bytes));
    moved += count;
    const std::size_t done = moved * item_bytes / huge_page_bytes * huge_page_bytes;
    if (mapped_bytes_ != 0) discard_pages(data_ + discarded, done - discarded);
    discarded = done;
  }
  if (mapped_bytes != 0 && mapped_bytes_ != 0) bytes_ = 0;  // Its count has passed to the new pages.
  release();
  data_ = data;
  bytes_ = bytes;
  mapped_bytes_ = mapped_bytes;
}

void ArrayMemory::release() noexcept {
  if (mapped_bytes_ != 0) {
    unmap_pages(data_, mapped_bytes_);
    memory_.remove(bytes_);
  } else if (data_ != nullptr) {
    StateMemory::free(data_, bytes_);
  }
  data_ = nullptr;
  bytes_ = mapped_bytes_ = 0;
}

}  // namespace weir::detail

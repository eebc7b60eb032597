#include "files/follow/growing_file.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "files/input/file_position.hpp"

namespace weir::detail::decoding {
namespace {

/// By all the followed files of the process.
std::atomic<std::uint64_t> descriptors_held = 0;

std::uint64_t most_descriptors_held() {
  constexpr std::uint64_t enough = 1024;
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::min<std::uint64_t>(limit.rlim_cur / 4, enough) : 0;
}

}  // namespace

bool Landmark::is_in(const InputFile& file) const {
  std::array<char, fingerprint_bytes> bytes{};
  const std::size_t found = file.read_at(end - size, {bytes.data(), size});
  return decoding::fingerprint({bytes.data(), found}) == fingerprint;
}

GrowingFile::GrowingFile(InputFile file, Landmark ahead) : path_(file.path()), file_(std::move(file)), ahead_(ahead) {
  const FileState state = file_->state();
  id_ = state.id;
  size_ = state.size;
}

GrowingFile::~GrowingFile() {
  if (counts_as_held_) --descriptors_held;
}

Fetched GrowingFile::read(std::span<char> into) {
  if (lost_ || (!file_ && !reopen())) return {.poll = sealed_ && !lost_ ? Poll::ended : Poll::caught_up};
  const FileState before = file_->state();
  const std::size_t count = file_->read_at(offset_, into);
  // The size would not show a file that is already longer again. Checking after the read leaves no gap for a
  // truncation to slip through.
  lost_ = !behind().is_in(*file_) || (offset_ < ahead_.end && !ahead_.is_in(*file_));
  if (lost_) return {.poll = Poll::caught_up};
  offset_ += count;
  size_ = std::max(before.size, offset_);
  extend_tail(tail_, {into.data(), count});
  read_through_ = offset_ == before.size && before.is_settled() ? std::optional(before) : std::nullopt;
  return count > 0 ? Fetched{.bytes = count} : Fetched{.poll = sealed_ ? Poll::ended : Poll::caught_up};
}

bool GrowingFile::reopen() {
  if (read_through_ && state_of(path_) == read_through_) return false;
  auto opened = InputFile::open_if_present(path_);
  lost_ = !opened || opened->state().id != id_;
  if (!lost_) file_.emplace(std::move(*opened));
  return !lost_;
}

Landmark GrowingFile::behind() const { return {offset_, tail_.size(), fingerprint(tail_)}; }

bool GrowingFile::seek(std::uint64_t offset) {
  offset_ = offset;
  tail_.clear();
  read_through_.reset();
  return true;
}

void GrowingFile::rest(bool quiet) {
  if (!file_ || (counts_as_held_ && !quiet)) return;
  if (!std::exchange(counts_as_held_, true)) ++descriptors_held;
  const std::uint64_t most = most_descriptors_held();
  // A file that has been deleted could not be opened again.
  if (descriptors_held <= (quiet ? most / 2 : most) || is_deleted()) return;
  --descriptors_held;
  counts_as_held_ = false;
  file_.reset();
}

}  // namespace weir::detail::decoding

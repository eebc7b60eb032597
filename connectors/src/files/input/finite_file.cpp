#include "files/input/finite_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "weir/error.hpp"

namespace weir::detail::decoding {

class FiniteFile::Stream final : public ByteStream {
 public:
  explicit Stream(FiniteFile& file) : file_(file) {}

  Fetched read(std::span<char> into) override {
    const std::uint64_t offset = file_.stream_offset();
    if (offset >= file_.size_) return {.poll = Poll::ended};
    into = into.first(std::min<std::uint64_t>(into.size(), file_.size_ - offset));
    file_.read_at(offset, into);
    file_.stream_offset_ = offset + into.size();
    return {.bytes = into.size()};
  }

  bool seek(std::uint64_t offset) override {
    file_.stream_offset_ = offset;
    return true;
  }

 private:
  FiniteFile& file_;
};

FiniteFile::FiniteFile(std::string path) : path_(std::move(path)) {
  const FileState state = InputFile(path_).state();
  inode_ = state.id.inode;
  size_ = state.size;
}

InputFile FiniteFile::open() const {
  InputFile file(path_);
  if (file.state().id.inode != inode_) fail_as_changed();
  return file;
}

void FiniteFile::hold_open() {
  if (!kept_) kept_.emplace(open());
}

void FiniteFile::read_at(std::uint64_t offset, std::span<char> into) const {
  if ((kept_ ? kept_->read_at(offset, into) : open().read_at(offset, into)) < into.size()) fail_as_changed();
}

std::unique_ptr<ByteStream> FiniteFile::open_stream() {
  stream_offset_ = 0;
  return std::make_unique<Stream>(*this);
}

void FiniteFile::fail_as_changed() const {
  throw Error(fmt::format("{} was replaced or shortened while it was being read", path_));
}

}  // namespace weir::detail::decoding

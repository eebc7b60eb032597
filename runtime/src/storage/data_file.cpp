#include "storage/data_file.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <new>

#include "storage/manifest_file.hpp"

namespace weir::detail {
namespace {

class RunningChecksum {
 public:
  RunningChecksum() {
    if (!state_) throw std::bad_alloc();
    XXH3_64bits_reset(state_.get());
  }
  void add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), &XXH3_freeState};
};

void fill_from(const File& file, const std::string& path, std::uint64_t offset, std::span<char> into) {
  if (file.read(offset, into) != into.size()) throw_damaged_checkpoint(path, "it has been cut short");
}

void expect_checksum(const std::string& path, const Segment& segment, std::uint64_t found) {
  if (found == segment.checksum) return;
  throw_damaged_checkpoint(
      path, fmt::format("the {} bytes at offset {} do not match their checksum", segment.size, segment.offset));
}

}  // namespace

PinnedSegment::PinnedSegment(std::shared_ptr<const File> file, std::string path, const Segment& segment)
    : file_(std::move(file)), path_(std::move(path)), segment_(segment) {}

void PinnedSegment::read(std::string& bytes) const {
  bytes.resize(segment_.size);
  fill_from(*file_, path_, segment_.offset, bytes);
  expect_checksum(path_, segment_, XXH3_64bits(bytes.data(), bytes.size()));
}

DataFile::DataFile(FileSystem& files, std::string path, std::uint64_t number)
    : path_(std::move(path)), number_(number), file_(files.open(path_, OpenMode::replace)) {}

DataFile::DataFile(FileSystem& files, std::string path, std::vector<Segment> segments)
    : path_(std::move(path)),
      number_(segments.front().file),
      file_(files.open(path_, OpenMode::read)),
      segments_(std::move(segments)) {
  std::ranges::sort(segments_);
  segments_.erase(std::unique(segments_.begin(), segments_.end()), segments_.end());
  for (const Segment& segment : segments_) {
    if (segment.offset != size_) throw_damaged_checkpoint(path_, "the manifest's segments do not cover it");
    size_ += segment.size;
  }
  if (const std::uint64_t found = file_->size(); found != size_) {
    throw_damaged_checkpoint(path_, fmt::format("it has {} bytes, and should have {}", found, size_));
  }
}

template <class Consume>
void DataFile::scan(const Segment& segment, Consume consume) const {
  constexpr std::uint64_t block_bytes = 1 << 20;
  std::vector<char> buffer(std::min(segment.size, block_bytes));
  RunningChecksum checksum;
  for (std::uint64_t done = 0; done < segment.size; done += block_bytes) {
    buffer.resize(std::min(segment.size - done, block_bytes));
    fill_from(*file_, path_, segment.offset + done, buffer);
    const std::string_view block(buffer.data(), buffer.size());
    checksum.add(block);
    consume(done, block);
  }
  expect_checksum(path_, segment, checksum.value());
}

Segment DataFile::append(std::span<const std::string_view> parts) {
  RunningChecksum checksum;
  std::uint64_t size = 0;
  for (const std::string_view part : parts) {
    checksum.add(part);
    size += part.size();
  }
  file_->write_parts(size_, parts);
  return record(size, checksum.value());
}

Segment DataFile::append_copy(const DataFile& from, const Segment& segment) {
  from.scan(segment, [&](std::uint64_t offset, std::string_view block) { file_->write(size_ + offset, block); });
  return record(segment.size, segment.checksum);
}

void DataFile::verify(const Segment& segment) const {
  scan(segment, [](std::uint64_t, std::string_view) {});
}

bool DataFile::holds(const Segment& segment) const { return std::ranges::binary_search(segments_, segment); }

Segment DataFile::record(std::uint64_t size, std::uint64_t checksum) {
  segments_.push_back({number_, size_, size, checksum});
  size_ += size;
  return segments_.back();
}

}  // namespace weir::detail

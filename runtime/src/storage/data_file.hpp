// One file of a checkpoint: segments back to back, with nothing between them. Never changed once a manifest names it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/checkpoint_store.hpp"

namespace weir::detail {

/// One thread at a time, except that many may call its const functions.
class DataFile {
 public:
  /// Makes an empty one.
  DataFile(FileSystem& files, std::string path, std::uint64_t number);
  /// Opens one that a manifest names. Throws unless the segments, in any order and with repeats, cover it exactly.
  DataFile(FileSystem& files, std::string path, std::vector<Segment> segments);

  /// The parts must not all be empty.
  Segment append(std::span<const std::string_view> parts);
  Segment append_copy(const DataFile& from, const Segment& segment);
  void sync() { file_->sync(); }

  [[nodiscard]] PinnedSegment pin(const Segment& segment) const { return {file_, path_, segment}; }
  /// Throws if the bytes do not match the checksum.
  void verify(const Segment& segment) const;

  [[nodiscard]] bool holds(const Segment& segment) const;
  /// In the order of their offsets.
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  template <class Consume>
  void scan(const Segment& segment, Consume consume) const;
  Segment record(std::uint64_t size, std::uint64_t checksum);

  std::string path_;
  std::uint64_t number_;
  std::shared_ptr<File> file_;
  std::vector<Segment> segments_;
  std::uint64_t size_ = 0;
};

}  // namespace weir::detail

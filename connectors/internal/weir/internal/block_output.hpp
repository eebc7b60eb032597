// What decoding a block of whole records gives, besides the records. Belongs to one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/source.hpp"
#include "weir/internal/doubts.hpp"

namespace weir::detail::decoding {

/// A record's bytes without the line end, and its first line, counted from the start of the block.
struct RecordPlace {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t line = 0;
};

inline RecordPlace record_place(std::size_t offset, std::size_t size, std::uint32_t line) {
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size), line};
}

struct RecordFault {
  RecordPlace place;
  std::string reason;
  std::size_t good_before = 0;
};

struct PlacedDoubt {
  RecordPlace place;
  Doubt doubt;
};

struct BlockOutput {
  /// Has room for every record of the block, which are `capacity` at most.
  std::byte* records = nullptr;
  std::size_t stride = 0;
  std::size_t capacity = 0;
  /// Owns `records`.
  RecordBuffer* buffer = nullptr;
  /// One for each record that was filled.
  std::vector<RecordPlace> good;
  std::vector<RecordFault> bad;
  std::vector<PlacedDoubt> doubts;
  /// How many records were of no use to the job.
  std::size_t skipped = 0;

  /// Clears it, and makes room in `into` for `count` records.
  void start(RecordBuffer& into, std::size_t record_bytes, std::size_t count) {
    clear();
    buffer = &into;
    stride = record_bytes;
    capacity = 0;
    make_room(count);
  }

  /// It moves the records.
  void make_room(std::size_t more) {
    capacity += more;
    records = buffer->reserve(capacity);
  }

  void clear() {
    skipped = 0;
    good.clear();
    bad.clear();
    doubts.clear();
  }

  [[nodiscard]] void* next_record() const { return records + good.size() * stride; }

  void add_good(std::size_t offset, std::size_t size, std::uint32_t line) {
    RecordPlace& place = good.emplace_back();
    place.offset = static_cast<std::uint32_t>(offset);
    place.size = static_cast<std::uint32_t>(size);
    place.line = line;
  }

  [[gnu::noinline]] void add_bad(RecordPlace place, std::string reason) {
    bad.push_back({place, std::move(reason), good.size()});
  }

  /// About a whole record.
  void add_doubt(RecordPlace place, DoubtKind kind, std::string explanation) {
    doubts.push_back(
        {place, {.kind = kind, .field = {}, .sign = {}, .explanation = std::move(explanation), .count = 1}});
  }
};

}  // namespace weir::detail::decoding

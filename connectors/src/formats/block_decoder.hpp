// What a format gives a reader of files: where the records start and end, and a decoder for blocks of them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/block.hpp"
#include "formats/framing.hpp"

namespace weir::detail::decoding {

/// How one file is written. A format may derive from it, to tell its decoder more. Immutable once found, so threads
/// may share it.
struct FileLayout {
  FileLayout() = default;
  FileLayout(const FileLayout&) = default;
  FileLayout(FileLayout&&) = default;
  FileLayout& operator=(const FileLayout&) = default;
  FileLayout& operator=(FileLayout&&) = default;
  virtual ~FileLayout() = default;

  Framing framing;
};

struct FileStart {
  /// Without a byte-order mark.
  std::string_view text;
  /// Nothing follows `text`.
  bool whole = false;
  /// The file does not grow, so every run sees the same first records, and they may decide how it is read.
  bool finite = false;
};

struct HeaderSearch {
  std::shared_ptr<const FileLayout> layout;
  /// With a layout: the bytes and the lines up to the first record.
  std::size_t bytes = 0;
  std::size_t lines = 0;
  /// Without one: what is wrong with the likeliest header. Empty if there is no whole row that holds anything.
  std::string problem;
  /// More text would not help.
  bool hopeless = false;
};

/// One for each thread. It serves every file of its format; `layout` is what that format found for the file at hand.
class BlockDecoder {
 public:
  virtual ~BlockDecoder() = default;

  /// `padded` is whole records, each with its line end. Blank ones are skipped.
  virtual void decode(std::string_view padded, const FileLayout& layout, BlockOutput& out) = 0;
  /// Every field of a good record, as one JSON object on one line.
  [[nodiscard]] virtual std::string original_json(std::string_view record, const FileLayout& layout) const = 0;

  /// Whether each record names its own fields, so that no header has shown that the schema's are there. Only then do
  /// the other two mean anything.
  [[nodiscard]] virtual bool records_name_fields() const { return false; }
  /// Whether any record so far had the schema's field `index`.
  [[nodiscard]] virtual bool has_seen(std::size_t /*index*/) const { return true; }
  /// The first few names in a good record.
  virtual std::vector<std::string> field_names(std::string_view /*padded*/) { return {}; }
};

}  // namespace weir::detail::decoding

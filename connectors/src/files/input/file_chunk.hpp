// Whole records cut from a file. Belongs to one worker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "files/input/file_input.hpp"
#include "formats/block_decoder.hpp"
#include "formats/padded_text.hpp"
#include "weir/detail/source.hpp"

namespace weir::detail::decoding {

/// Immutable. Chunks share it, since a followed file may be rotated while they are being decoded.
struct TextOrigin {
  [[nodiscard]] Framing framing() const { return layout->framing; }

  std::string name;
  Format format;
  std::shared_ptr<const FileLayout> layout;
};

/// A chunk stays in a core's own cache from when it is read until it is decoded.
inline constexpr std::size_t most_bytes_a_read = 256 << 10;

class RangeReader;

/// Bytes of a file that have been handed out, and not yet read.
struct FileRange {
  RangeReader* reader = nullptr;
  std::uint64_t ticket = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::size_t max_records = 0;
};

struct CutRecords {
  /// Empties it, for records of `from`.
  void start(const std::shared_ptr<const TextOrigin>& from);
  /// Each record with its line end. It is padded.
  [[nodiscard]] std::string_view text() const { return buffer.view().substr(text_start); }

  std::shared_ptr<const TextOrigin> origin;
  PaddedText buffer;
  std::size_t text_start = 0;
  std::size_t records = 0;
  std::uint64_t first_line = 0;
  /// There were no more records to take at the time.
  bool drained = false;
  /// Instead of text: a record that could not be cut out whole.
  std::optional<RejectedRecord> uncut;
  /// Instead of text: where to fetch it from.
  std::optional<FileRange> range;
};

class FileChunk final : public Chunk {
 public:
  /// `input` outlives it.
  explicit FileChunk(const FileInput& input) : input_(input) {}

  /// What `Partition::take` fills.
  static CutRecords& records_of(Chunk& chunk) { return dynamic_cast<FileChunk&>(chunk).cut_; }

  void decode(Decoded& out) override;
  [[nodiscard]] std::string where(std::size_t index) override { return where(decoded_.good.at(index)); }
  [[nodiscard]] std::string text(std::size_t index) override { return as_text(decoded_.good.at(index)); }
  [[nodiscard]] std::string original_json(std::size_t index) override;

 private:
  [[nodiscard]] std::string where(RecordPlace place) const;
  [[nodiscard]] std::string_view bytes_at(RecordPlace place) const;
  [[nodiscard]] std::string as_text(RecordPlace place) const;
  void warn_of_unseen_fields();

  const FileInput& input_;
  CutRecords cut_;
  /// That of `decoder_`, and of the last block.
  Format format_;
  std::unique_ptr<BlockDecoder> decoder_;
  BlockOutput decoded_;
  std::size_t json_records_ = 0;
};

}  // namespace weir::detail::decoding

#include "files/input/file_chunk.hpp"

#include <fmt/format.h>

#include "files/input/range_reader.hpp"
#include "formats/messages/own_decoder.hpp"
#include "formats/text.hpp"

namespace weir::detail::decoding {

void CutRecords::start(const std::shared_ptr<const TextOrigin>& from) {
  // All the workers share the pointer's count, so it is left alone when it can be.
  if (origin != from) origin = from;
  if (buffer.capacity() > 4 * most_bytes_a_read) buffer = {};
  buffer.resize(0);
  text_start = 0;
  records = 0;
  drained = false;
  uncut.reset();
  range.reset();
}

void FileChunk::decode(Decoded& out) {
  if (cut_.range) cut_.range->reader->fetch(cut_);
  decoded_.clear();
  if (cut_.uncut) out.bad.push_back(*cut_.uncut);
  if (cut_.text().empty()) return;

  decoded_.start(out.records, input_.port.schema.stride, cut_.records);
  if (format_ != cut_.origin->format) {
    format_ = cut_.origin->format;
    decoder_ = format_->make_block_decoder(input_.fields);
  }
  decoder_->decode(cut_.text(), *cut_.origin->layout, decoded_);
  if (decoder_->records_name_fields()) warn_of_unseen_fields();
  out.count = decoded_.good.size();
  out.skipped = decoded_.skipped;
  for (RecordFault& fault : decoded_.bad) {
    out.bad.push_back({.where = where(fault.place),
                       .reason = std::move(fault.reason),
                       .text = as_text(fault.place),
                       .good_before = fault.good_before});
  }
  for (const auto& [place, doubt] : decoded_.doubts) input_.doubts.report(doubt, where(place), input_.port.warn);
}

/// JSON has no header in which a mistyped name could be missed, and a missing key is no error in itself.
void FileChunk::warn_of_unseen_fields() {
  constexpr std::size_t enough_records = 100;
  json_records_ += decoded_.good.size();
  const bool can_judge = !decoded_.good.empty() && (cut_.drained || json_records_ >= enough_records);
  for (std::size_t index = 0; index < input_.fields.size(); ++index) {
    std::atomic<bool>& accounted_for = input_.accounted_for[index];
    const bool seen = decoder_->has_seen(index);
    if (accounted_for || !(seen || can_judge) || accounted_for.exchange(true) || seen) continue;
    const RecordPlace example = decoded_.good[0];
    input_.warn(fmt::format("{}: no record so far has the field '{}', so it is read as empty; this one's fields are {}",
                            where(example), input_.fields[index].field().name,
                            quoted_list(names_of(decoder_->values_of(bytes_at(example), *cut_.origin->layout)))));
  }
}

std::string FileChunk::original_json(std::size_t index) {
  if (input_.port.schema.decoder) return decoded_as_json(input_.port.schema, decoded_, index);
  return decoder_->original_json(bytes_at(decoded_.good.at(index)), *cut_.origin->layout);
}

std::string FileChunk::where(RecordPlace place) const {
  return fmt::format("{}:{}", cut_.origin->name, cut_.first_line + place.line);
}

std::string_view FileChunk::bytes_at(RecordPlace place) const { return cut_.text().substr(place.offset, place.size); }

std::string FileChunk::as_text(RecordPlace place) const {
  std::string_view record = bytes_at(place);
  if (record.ends_with('\r')) record.remove_suffix(1);
  return as_utf8(record);
}

}  // namespace weir::detail::decoding

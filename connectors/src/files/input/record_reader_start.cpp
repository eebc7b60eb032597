// All that a RecordReader does before its first record.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "files/input/record_reader.hpp"
#include "formats/binary/avro_lines.hpp"
#include "formats/text.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::size_t signature_bytes = 4;

bool starts_zstd_frame(std::string_view start) {
  const bool skippable = start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  return skippable || start.starts_with("\x28\xB5\x2F\xFD");
}

/// Empty for what may be text.
std::string_view unreadable_kind(std::string_view start) {
  if (start.starts_with("PK\x03\x04")) return "a zip archive or a workbook";
  if (start.starts_with("\xD0\xCF\x11\xE0")) return "a workbook";
  if (start.starts_with("\xFD\x37zX")) return "compressed with xz";
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "in UTF-32";
  return {};
}

/// Without a byte-order mark, UTF-16 shows in the zero half of its first character.
std::optional<bool> utf16_is_big_endian(std::string_view start) {
  if (start.size() < 2) return std::nullopt;
  if (start.starts_with("\xFE\xFF") || (start[0] == 0 && start[1] != 0)) return true;
  if (start.starts_with("\xFF\xFE") || (start[0] != 0 && start[1] == 0)) return false;
  return std::nullopt;
}

}  // namespace

Poll RecordReader::prepare() {
  if (stage_ == Stage::records) return Poll::records;
  Poll poll = find_layers();
  if (poll == Poll::records && stage_ == Stage::hole) poll = skip_hole();
  return poll == Poll::records ? find_header() : poll;
}

Poll RecordReader::find_layers() {
  while (stage_ < Stage::hole) {
    const Poll poll = text_.fill(signature_bytes);
    const std::string start(text_.held().substr(0, signature_bytes));
    const bool has_line = start.size() > 1 && start.find('\n') != std::string::npos;
    if (poll != Poll::records && poll != Poll::ended && !has_line) return poll;

    if (stage_ == Stage::compression) {
      stage_ = Stage::encoding;
      // A compressed file that is cut off within its signature has only its name to go by.
      const bool cut_short = finite_ && start.size() < signature_bytes;
      if (start.starts_with("\x1F\x8B") || (cut_short && name_.ends_with(".gz"))) {
        text_ = Lookahead(make_gzip_stream(name_, std::move(text_)));
        converted_ = true;
      } else if (starts_zstd_frame(start) || (cut_short && name_.ends_with(".zst"))) {
        text_ = Lookahead(make_zstd_stream(name_, std::move(text_)));
        converted_ = true;
      }
      continue;
    }
    if (const std::string_view kind = unreadable_kind(start); !kind.empty()) {
      throw Error(
          fmt::format("{} is {}; save it as CSV or JSON Lines in UTF-8, plain or with gzip or zstd", name_, kind));
    }
    stage_ = Stage::hole;
    if (start == avro_container_magic) {
      if (format_->name() != "avro")
        throw Error(fmt::format("{} is an Avro container file; give --set {}.format=avro", name_, input_.port.name));
      text_ = Lookahead(make_avro_stream(name_, std::move(text_)));
      converted_ = true;
    } else if (const auto big_endian = utf16_is_big_endian(start)) {
      text_ = Lookahead(make_utf16_stream(name_, std::move(text_), *big_endian));
      converted_ = true;
    }
  }
  return Poll::records;
}

/// A writer that keeps its offset when its file is truncated leaves NUL bytes before its next record.
Poll RecordReader::skip_hole() {
  for (std::size_t wanted = 1;; wanted = most_bytes_a_read) {
    const Poll poll = text_.fill(wanted);
    const std::string_view hole = text_.held().substr(0, text_.held().find_first_not_of('\0'));
    const bool is_past = hole.size() < text_.held().size() || poll == Poll::ended;
    pass(hole, 0);
    text_.drop(hole.size());
    if (is_past) stage_ = Stage::header;
    if (is_past || poll != Poll::records) return is_past ? Poll::records : poll;
  }
}

std::shared_ptr<const FileLayout> RecordReader::inherited_layout(std::string_view text, const HeaderSearch& own) const {
  if (header_.empty()) return nullptr;
  auto layout = format_->find_header({.text = header_, .whole = true}, input_.fields).layout;
  // The first line may be the end of one that a truncation cut in two.
  for (std::size_t line = 1; layout && line <= 2 && !(own.layout && own.lines <= line); ++line) {
    const std::size_t end = text.find(layout->framing.line_end);
    if (end == std::string_view::npos) break;
    if (layout->is_whole_record(text.substr(0, end))) return layout;
    text.remove_prefix(end + 1);
  }
  return nullptr;
}

Poll RecordReader::find_header() {
  const std::size_t first_sample = std::max(signature_bytes, format_->header_sample_bytes());
  for (std::size_t sample = std::max(first_sample, 2 * searched_bytes_);; sample *= 4) {
    const Poll poll = text_.fill(std::min(sample, max_record_bytes));
    const bool ended = poll == Poll::ended;
    std::string_view start = text_.held();
    const std::size_t mark_bytes = start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    if (start.size() == searched_bytes_ && poll != Poll::records && !ended) return poll;
    searched_bytes_ = start.size();
    start.remove_prefix(mark_bytes);

    HeaderSearch search = format_->find_header({.text = start, .whole = ended, .finite = finite_}, input_.fields);
    if (auto layout = inherited_layout(start, search)) {
      start_records(std::move(layout), mark_bytes, 0);
      return Poll::records;
    }
    if (search.layout) {
      header_ = finite_ ? std::string_view() : start.substr(0, search.bytes);
      start_records(std::move(search.layout), mark_bytes + search.bytes, search.lines);
      return Poll::records;
    }
    const bool at_limit = searched_bytes_ >= max_record_bytes;
    header_problem_ = std::move(search.problem);
    if (at_limit && header_problem_.empty())
      header_problem_ = fmt::format("no header within the limit of {} MiB", max_record_bytes >> 20);
    if (!header_problem_.empty() && (ended || search.hopeless || at_limit))
      throw HeaderError(fmt::format("{}: {}", name_, header_problem_));
    if (poll != Poll::records) return poll;
  }
}

void RecordReader::start_records(std::shared_ptr<const FileLayout> layout, std::size_t header_bytes,
                                 std::size_t header_lines) {
  pass(text_.held().substr(0, header_bytes), header_lines);
  text_.drop(header_bytes);
  header_bytes_ = place_.offset;
  header_problem_.clear();
  framing_ = layout->framing;
  origin_ =
      std::make_shared<const TextOrigin>(TextOrigin{.name = name_, .format = format_, .layout = std::move(layout)});
  stage_ = Stage::records;
}

bool RecordReader::resume(const TextPlace& saved) {
  if (saved.offset == 0) return true;
  const std::size_t compared = std::min<std::uint64_t>(saved.offset, fingerprint_bytes);
  if (find_layers() != Poll::records || text_.fill(compared) != Poll::records) return false;
  const std::string head(text_.held().substr(0, compared));
  if (fingerprint(head) != saved.head_fingerprint || prepare() != Poll::records) return false;
  // Only a place within a hole lies before the first record.
  if (header_bytes_ > saved.offset) return saved.lines == 0 && head.starts_with('\0');
  // The tail is read in any case, which also shows that the text reaches that far.
  const std::uint64_t tail_start = saved.offset - compared;
  if (tail_start > place_.offset && text_.seek(tail_start)) place_.offset = tail_start;
  if (!skip_to(saved.offset) || fingerprint(tail_) != saved.tail_fingerprint) return false;
  head_ = head;
  place_ = saved;
  return true;
}

bool RecordReader::skip_to(std::uint64_t offset) {
  std::string buffer(std::min<std::uint64_t>(offset - place_.offset, 256 << 10), '\0');
  while (place_.offset < offset) {
    const Fetched fetched = text_.read({buffer.data(), std::min<std::uint64_t>(offset - place_.offset, buffer.size())});
    if (fetched.bytes == 0) return false;
    pass({buffer.data(), fetched.bytes}, 0);
  }
  return true;
}

}  // namespace weir::detail::decoding

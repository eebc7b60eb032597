#include "files/input/record_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/text.hpp"
#include "weir/detail/assert.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::size_t fewest_bytes_a_read = 1 << 10;

/// Leaves `from` empty. A short text is copied, so that the chunk's large buffer stays with the chunk.
void move_text(PaddedText& from, PaddedText& to) {
  if (from.size() > most_bytes_a_read) {
    to = std::exchange(from, {});
  } else {
    to.assign(from.view());
    from.resize(0);
  }
}

std::string record_limit() { return fmt::format("the limit of {} MiB for a record", max_record_bytes >> 20); }

RejectedRecord too_long(std::string where, std::string_view kind, std::string_view start) {
  // Cut between characters, or the text would no longer pass for UTF-8.
  std::size_t kept = std::min(fewest_bytes_a_read, start.size() - 1);
  while (kept + 3 > fewest_bytes_a_read && (start[kept] & 0xC0) == 0x80) --kept;
  const std::string text = as_utf8(start.substr(0, kept));
  return {
      std::move(where),
      fmt::format("found {} that starts {}, expected it to end within {}", kind, quoted_excerpt(text), record_limit()),
      text};
}

std::string how_a_quote_closes(StrayQuote stray, bool ended) {
  if (stray == StrayQuote::closed_within_a_cell) return "at the end of a cell";
  if (stray == StrayQuote::followed_by_records) {
    return fmt::format("before the {} records on the next lines", RecordCutter::lines_that_prove_a_stray);
  }
  return ended ? "before the end of the file" : "within " + record_limit();
}

}  // namespace

RecordReader::RecordReader(const FileInput& input, std::string name, Format format, std::unique_ptr<ByteStream> bytes,
                           bool finite)
    : input_(input), name_(std::move(name)), format_(std::move(format)), finite_(finite), text_(std::move(bytes)) {}

Taken RecordReader::take(CutRecords& into, std::size_t max_records) {
  if (const Poll poll = prepare(); poll != Poll::records) return {.poll = poll};
  into.start(origin_);
  into.first_line = place_.lines + 1;
  PaddedText& text = into.buffer;
  if (place_.in_long_line) return skip_long_line(into);
  if (long_object_) return skip_long_object(into);

  move_text(unfinished_, text);
  RecordCutter cutter = std::exchange(unfinished_scan_, {});
  const std::size_t single_lines = std::max(place_.single_lines_until, place_.offset) - place_.offset;
  const std::size_t expected = std::min(max_records, most_bytes_a_read) * usual_record_bytes_;
  for (std::size_t wanted = std::max(expected, fewest_bytes_a_read);; wanted *= 2) {
    // Reading no further than the limit makes the verdict on a long record the same wherever the chunks fall.
    wanted = std::min({wanted, most_bytes_a_read, max_record_bytes + 1 - text.size()});
    const Fetched fetched = text_.read(text.room(wanted));
    const std::size_t text_bytes = text.size() + fetched.bytes;
    text.resize(text_bytes);
    const bool ended = fetched.poll == Poll::ended;
    if (ended && text_bytes == 0) return {.poll = Poll::ended};
    if (ended) text.append({&framing_.line_end, 1});

    cutter.scan(text.view(), *origin_->layout, max_records, single_lines);
    const bool has_objects = framing_.objects != Objects::none;
    if (has_objects && ended && cutter.records() == 0) cutter.end_open_object(text.view(), framing_);
    if (cutter.records() > 0) {
      into.drained = fetched.bytes < wanted && cutter.records() < max_records;
      return hand_over(into, cutter, text_bytes);
    }
    if (has_objects && text_bytes > max_record_bytes) {
      const std::string_view object = text.view().substr(cutter.objects().begin());
      long_object_ = std::make_unique<LongObject>(
          LongObject{place(), {}, too_long(fmt::format("{}:{}", name_, into.first_line), "an object", object)});
      text_.unread(text.view());
      text.resize(0);
      return skip_long_object(into);
    }
    if (ended || cutter.stray_quote() != StrayQuote::none || text_bytes > max_record_bytes) {
      if (cutter.stray_quote() == StrayQuote::none) place_.single_lines_until = place_.offset + text_bytes;
      return reject_first_line(into, text_bytes, cutter.stray_quote(), ended);
    }
    if (fetched.bytes == 0) {
      move_text(text, unfinished_);
      unfinished_scan_ = cutter;
      return {.poll = fetched.poll};
    }
  }
}

/// `text_bytes` leaves out the line end that is added at the end of a file.
Taken RecordReader::hand_over(CutRecords& into, const RecordCutter& cutter, std::size_t text_bytes) {
  const std::string_view text = into.buffer.view().substr(0, text_bytes);
  const std::size_t used = std::min(cutter.bytes(), text_bytes);
  pass(text.substr(0, used), cutter.lines());
  text_.unread(text.substr(used));
  into.buffer.resize(cutter.bytes());
  if (framing_.objects != Objects::none) into.buffer.append("\n");
  into.records = cutter.records();
  usual_record_bytes_ = cutter.bytes() / cutter.records();
  has_taken_ = true;
  return {.poll = Poll::records, .records = cutter.records()};
}

/// The record has no end. Only its first line is given up, since a stray quote must not cost the records after it.
Taken RecordReader::reject_first_line(CutRecords& into, std::size_t text_bytes, StrayQuote stray, bool ended) {
  const std::string_view text = into.buffer.view().substr(0, text_bytes);
  std::string_view line = text.substr(0, text.find(framing_.line_end));
  const std::size_t used = std::min(line.size() + 1, text.size());
  place_.in_long_line = line.size() > max_record_bytes;
  pass(text.substr(0, used), place_.in_long_line ? 0 : 1);
  text_.unread(text.substr(used));

  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::string where = fmt::format("{}:{}", name_, into.first_line);
  if (place_.in_long_line) {
    into.uncut = too_long(where, "a line", line);
  } else if (!is_plain_comment(line)) {
    const std::string shown = as_utf8(line);
    into.uncut = {where,
                  fmt::format("found {}, expected its open quote to close {}{}", quoted_excerpt(shown),
                              how_a_quote_closes(stray, ended), advise_quoting(line, framing_, input_.port.name)),
                  shown};
  }
  into.buffer.resize(0);
  return {.poll = Poll::records, .records = 1};
}

/// Each call skips a piece, and passes for a take of one empty row so that the next call comes at once.
Taken RecordReader::skip_long_line(CutRecords& into) {
  const std::span<char> room = into.buffer.room(most_bytes_a_read);
  const Fetched fetched = text_.read(room);
  if (fetched.bytes == 0) return {.poll = fetched.poll};
  const std::string_view text(room.data(), fetched.bytes);
  const std::size_t line_end = text.find(framing_.line_end);
  place_.in_long_line = line_end == std::string_view::npos;
  const std::size_t used = place_.in_long_line ? text.size() : line_end + 1;
  pass(text.substr(0, used), place_.in_long_line ? 0 : 1);
  text_.unread(text.substr(used));
  return {.poll = Poll::records, .records = 1};
}

/// As `skip_long_line`, but the bad record comes with the last piece.
Taken RecordReader::skip_long_object(CutRecords& into) {
  const std::span<char> room = into.buffer.room(most_bytes_a_read);
  const Fetched fetched = text_.read(room);
  if (fetched.bytes == 0 && fetched.poll != Poll::ended) return {.poll = fetched.poll};
  const std::string_view text(room.data(), fetched.bytes);
  long_object_->splitter.forget_text();
  const auto end = long_object_->splitter.next(text, framing_.line_end, framing_.objects == Objects::across_lines);
  const std::string_view used = text.substr(0, end.value_or(text.size()));
  pass(used, static_cast<std::size_t>(std::ranges::count(used, framing_.line_end)));
  text_.unread(text.substr(used.size()));
  if (end || fetched.bytes == 0) into.uncut = std::move(std::exchange(long_object_, nullptr)->fault);
  return {.poll = Poll::records, .records = 1};
}

void RecordReader::pass(std::string_view text, std::size_t lines) {
  head_ += text.substr(0, fingerprint_bytes - head_.size());
  extend_tail(tail_, text);
  place_.offset += text.size();
  place_.lines += lines;
}

void RecordReader::read_ahead_if_converted() {
  if (converted_ && !reads_ahead_) reads_ahead_ = input_.read_ahead.try_to_start(text_, input_.wake);
}

bool RecordReader::can_jump() const {
  return has_taken_ && !converted_ && framing_.objects == Objects::none && head_.size() == fingerprint_bytes &&
         !place_.in_long_line && place_.single_lines_until <= place_.offset && unfinished_.size() == 0;
}

RecordBoundary RecordReader::boundary() const {
  return {.offset = place_.offset, .lines = place_.lines, .tail = tail_, .usual_record_bytes = usual_record_bytes_};
}

void RecordReader::jump_to(const RecordBoundary& boundary) {
  const bool moved = can_jump() && text_.seek(boundary.offset);
  assert_that(moved, "only a reader of a plain file jumps, between records");
  place_.offset = boundary.offset;
  place_.lines = boundary.lines;
  tail_ = boundary.tail;
  usual_record_bytes_ = boundary.usual_record_bytes;
}

TextPlace RecordReader::place() const {
  if (long_object_) return long_object_->start;
  TextPlace place = place_;
  place.head_fingerprint = fingerprint(head_);
  place.tail_fingerprint = fingerprint(tail_);
  return place;
}

}  // namespace weir::detail::decoding

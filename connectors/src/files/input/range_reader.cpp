#include "files/input/range_reader.hpp"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>

#include "weir/detail/assert.hpp"

namespace weir::detail::decoding {
namespace {

/// Fewer records than this vary too much in length for their bytes to be foreseen.
constexpr std::size_t fewest_records_a_range = 256;
/// A run ends with a wait for its last ranges, which a short one does not repay.
constexpr std::size_t fewest_ranges_a_run = 4;
/// A run that was this long repaid its wrong guess.
constexpr std::uint64_t ranges_of_a_good_run = 64;
constexpr std::size_t most_penalty_chunks = 1024;
constexpr std::chrono::milliseconds longest_wait_for_earlier_ranges{100};

/// It is a little short, since a range that holds more than `max_records` makes the next guess wrong.
std::size_t range_bytes_for(std::size_t max_records, std::size_t record_bytes) {
  return std::min(std::min(max_records, most_bytes_a_read) * record_bytes / 16 * 15, most_bytes_a_read);
}

}  // namespace

std::optional<Taken> RangeReader::take(RecordReader& reader, CutRecords& into, std::size_t max_records) {
  const std::scoped_lock lock(mutex_);
  if (!running_ && !begin_run(reader, max_records)) return std::nullopt;
  if (first_void_ticket_ != no_ticket || next_offset_ == file_.size() || max_records < fewest_records_a_range) {
    take_is_waiting_ = unchecked_ > 0;
    if (take_is_waiting_) return Taken{.poll = Poll::waiting};
    end_run(reader);
    return std::nullopt;
  }

  const std::uint64_t begin = next_offset_;
  next_offset_ = std::min(begin + range_bytes_for(max_records, accepted_.usual_record_bytes), file_.size());
  into.start(reader.origin());
  into.range = {
      .reader = this, .ticket = next_ticket_++, .begin = begin, .end = next_offset_, .max_records = max_records};
  ++unchecked_;
  return Taken{.poll = Poll::records, .records = max_records};
}

bool RangeReader::begin_run(const RecordReader& reader, std::size_t max_records) {
  if (chunks_to_skip_ > 0) {
    --chunks_to_skip_;
    return false;
  }
  if (max_records < fewest_records_a_range || !reader.can_jump()) return false;
  const std::size_t range_bytes = range_bytes_for(max_records, reader.usual_record_bytes());
  if (file_.size() - reader.offset() < fewest_ranges_a_run * range_bytes) return false;
  running_ = true;
  accepted_ = reader.boundary();
  next_offset_ = accepted_.offset;
  next_ticket_ = ticket_in_turn_ = 0;
  first_void_ticket_ = no_ticket;
  return true;
}

void RangeReader::end_run(RecordReader& reader) {
  running_ = false;
  reader.jump_to(accepted_);
  if (first_void_ticket_ == no_ticket) return;
  // Where guesses keep failing, they are tried so seldom that the work lost on them does not matter.
  penalty_chunks_ =
      first_void_ticket_ >= ranges_of_a_good_run ? 0 : std::min(2 * penalty_chunks_ + 1, most_penalty_chunks);
  chunks_to_skip_ = penalty_chunks_;
}

void RangeReader::catch_up(RecordReader& reader) {
  if (!running_) return;
  const std::scoped_lock lock(mutex_);
  assert_that(unchecked_ == 0, "a file's position is asked for only when all its chunks are decoded");
  reader.jump_to(accepted_);
}

std::optional<std::uint64_t> RangeReader::offset() const {
  return running_ ? std::optional(next_offset_) : std::nullopt;
}

void RangeReader::fetch(CutRecords& cut) {
  const FileRange range = *std::exchange(cut.range, std::nullopt);
  Guess guess;
  try {
    guess = read_range(range, cut);
  } catch (...) {
    // With no records the range is void, which lets the later ones go on.
    check_guess(range.ticket, guess, cut);
    throw;
  }
  check_guess(range.ticket, guess, cut);
}

/// A range answers for the lines that start in it. So its text begins after the first line end from the byte before
/// it, and goes on through the first line end from its own last byte.
RangeReader::Guess RangeReader::read_range(const FileRange& range, CutRecords& cut) const {
  const Framing framing = cut.origin->framing();
  const std::uint64_t from = range.begin - 1;
  const std::size_t last_byte = range.end - range.begin;
  PaddedText& buffer = cut.buffer;
  std::size_t last_line_end = std::string_view::npos;
  for (std::size_t beyond = 1 << 10; last_line_end == std::string_view::npos && beyond <= most_bytes_a_read;
       beyond *= 4) {
    const std::size_t size = std::min<std::uint64_t>(last_byte + beyond, file_.size() - from);
    if (size == buffer.size()) break;
    file_.read_at(from + buffer.size(), buffer.room(size - buffer.size()));
    buffer.resize(size);
    last_line_end = buffer.view().find(framing.line_end, last_byte);
  }
  if (last_line_end != std::string_view::npos) buffer.resize(last_line_end + 1);

  const std::size_t first_line_end = buffer.view().find(framing.line_end);
  if (first_line_end == std::string_view::npos) return {};
  cut.text_start = first_line_end + 1;
  RecordCutter cutter;
  cutter.scan(cut.text(), *cut.origin->layout, range.max_records);
  buffer.resize(cut.text_start + cutter.bytes());
  cut.records = cutter.records();
  return {.offset = from + cut.text_start, .lines = cutter.lines()};
}

void RangeReader::check_guess(std::uint64_t ticket, const Guess& guess, CutRecords& cut) {
  std::unique_lock lock(mutex_);
  checked_.wait_for(lock, longest_wait_for_earlier_ranges,
                    [&] { return ticket == ticket_in_turn_ || ticket > first_void_ticket_; });
  if (ticket == ticket_in_turn_ && cut.records > 0 && guess.offset == accepted_.offset) {
    const std::string_view text = cut.text();
    cut.first_line = accepted_.lines + 1;
    accepted_.offset += text.size();
    accepted_.lines += guess.lines;
    extend_tail(accepted_.tail, text);
    accepted_.usual_record_bytes = text.size() / cut.records;
    ++ticket_in_turn_;
  } else {
    first_void_ticket_ = std::min(first_void_ticket_, ticket);
    cut.start(cut.origin);
  }
  const bool wakes = --unchecked_ == 0 && std::exchange(take_is_waiting_, false);
  lock.unlock();
  checked_.notify_all();
  if (wakes && wake_) wake_();
}

}  // namespace weir::detail::decoding

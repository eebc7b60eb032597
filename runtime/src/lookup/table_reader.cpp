#include "lookup/table_reader.hpp"

#include <algorithm>

#include "weir/internal/parallel.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t rows_a_chunk = 4096;
/// No thread is started for a table of fewer rows.
constexpr std::size_t rows_for_one_thread = 4 * rows_a_chunk;
/// A topic may hold each key many times over, so its messages are applied whenever they outnumber this and the table.
constexpr std::size_t fewest_messages_a_round = 256 << 10;

}  // namespace

Snapshot TableReader::read_all(const Source::Partitions& partitions, TaskLoop& waker) {
  unread_ = partitions;
  Snapshot table = empty_snapshot(*setup_.spec.type);
  stage_until(rows_for_one_thread, 1, waker);
  if (unread_.empty()) return apply_to(*table);
  do {
    stage_until(setup_.keys != nullptr ? std::max(fewest_messages_a_round, table->rows) : SIZE_MAX, setup_.crew.threads,
                waker);
    table = apply_to(*table);
  } while (!unread_.empty());
  return table;
}

Poll TableReader::read_some(Partition& partition) {
  prepare(1);
  const Taken taken = partition.take(*decoders_[0].chunk, rows_a_chunk);
  if (taken.poll != Poll::records) return taken.poll;
  staged_rows_ += taken.records;
  stage(0, next_ticket_++);
  return taken.poll;
}

Snapshot TableReader::apply_to(const LookupSnapshot& base) {
  staged_rows_ = 0;
  std::deque<StagedChanges> changes = std::exchange(staged_, {});
  return apply_changes(base, changes, setup_.keys, setup_.memory,
                       {std::max<std::size_t>(changes.size(), 1), setup_.crew.stopping});
}

void TableReader::prepare(std::size_t threads) {
  while (decoders_.size() < threads) decoders_.push_back({source_.make_chunk(), setup_.spec.type->make_records()});
  while (staged_.size() < threads) staged_.emplace_back(*setup_.spec.type, setup_.memory);
}

void TableReader::stage_until(std::size_t most_rows, std::size_t threads, TaskLoop& waker) {
  prepare(threads);
  for_each_in_parallel(threads, 1, [&](std::size_t thread) {
    std::optional<std::uint64_t> ticket;
    try {
      for (; (ticket = take_next(*decoders_[thread].chunk, most_rows, waker)); ticket.reset()) stage(thread, *ticket);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      // Whichever thread is first, it is the first bad row that is reported.
      if (ticket.value_or(next_ticket_) >= failed_ticket_) return;
      failed_ticket_ = ticket.value_or(next_ticket_);
      failure_ = std::current_exception();
    }
  });
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<std::uint64_t> TableReader::take_next(Chunk& chunk, std::size_t most_rows, TaskLoop& waker) {
  for (;;) {
    const std::scoped_lock lock(mutex_);
    if (failure_ || unread_.empty() || staged_rows_ >= most_rows) return std::nullopt;
    setup_.crew.check_stop();
    waker.take_wake();
    const Taken taken = unread_.front()->take(chunk, rows_a_chunk);
    if (taken.poll == Poll::records) {
      staged_rows_ += taken.records;
      return next_ticket_++;
    }
    if (taken.poll == Poll::ended) {
      unread_ = unread_.subspan(1);
    } else {
      // Under the lock, since a loop has one sleeper and the others could take nothing either.
      waker.park(std::chrono::milliseconds{20});
    }
  }
}

void TableReader::stage(std::size_t thread, std::uint64_t ticket) {
  const auto& [chunk, records] = decoders_[thread];
  Decoded decoded{*records, 0, {}, {}};
  chunk->decode(decoded);
  for (const RejectedRecord& bad : decoded.bad) setup_.reject(bad);

  const std::byte* record = records->reserve(decoded.count);
  for (std::size_t index = 0; index < decoded.count; ++index, record += setup_.spec.schema.stride) {
    const auto& note = *reinterpret_cast<const MessageNote*>(record);
    if (note.action == MessageNote::Action::reject) {
      setup_.reject({.where = chunk->where(index), .reason = note.text, .text = {}});
      continue;
    }
    try {
      staged_[thread].add(record, ticket << 32 | index);
    } catch (const std::exception&) {
      throw Error(current_message() + " (at " + chunk->where(index) + ")");
    }
  }
  staged_[thread].count_memory();
}

}  // namespace weir::detail

#include "reading/chunk_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir::detail {

ChunkReader::ChunkReader(const Input& input, const Clock& clock, DisorderMetrics& disorder)
    : input_(input),
      clock_(clock),
      disorder_(disorder),
      chunk_(input.spec.source->make_chunk()),
      records_(input.spec.make_records()),
      decoded_{*records_, 0, {}, {}},
      stride_(input.spec.schema.stride),
      time_offset_(input.rules.by_clock ? 0 : input.spec.schema.fields[*input.spec.schema.time_field].offset) {}

ChunkSummary ChunkReader::decode(const Taken& taken) {
  decoded_.count = 0;
  decoded_.bad.clear();
  decoded_.sent_at.clear();
  skipped_.clear();
  if (taken.poll == Poll::records) chunk_->decode(decoded_);
  data_ = records_->reserve(decoded_.count);
  const std::size_t records = decoded_.count + decoded_.bad.size();
  const Time newest = input_.rules.by_clock || decoded_.count == 0 ? minus_infinity : check_times();
  return {decoded_.count, records, decoded_.bad.size(), newest, taken.watermark};
}

Time ChunkReader::check_times() {
  // Unsigned, so that a time before the range shows as one far beyond it. Two maxima halve the chain of dependencies.
  const auto offset = [&](std::size_t i) {
    return static_cast<std::uint64_t>(time_of(i).time_since_epoch().count()) -
           static_cast<std::uint64_t>(earliest_time.time_since_epoch().count());
  };
  std::uint64_t highest = offset(decoded_.count - 1);
  std::uint64_t highest_odd = 0;
  for (std::size_t i = 0; i + 1 < decoded_.count; i += 2) {
    highest = std::max(highest, offset(i));
    highest_odd = std::max(highest_odd, offset(i + 1));
  }
  highest = std::max(highest, highest_odd);
  const Time now = clock_.now();
  Time limit = latest_time;
  if (input_.rules.max_future) {
    const Time first_sent = decoded_.sent_at.empty() ? now : std::ranges::min(decoded_.sent_at);
    limit = std::min(limit, std::min(now, first_sent) + *input_.rules.max_future);
  }
  if (std::cmp_greater(highest, (limit - earliest_time).count())) return reject_wrong_times(now);
  return earliest_time + Duration{static_cast<std::int64_t>(highest)};
}

Time ChunkReader::reject_wrong_times(Time now) {
  const std::string& field = input_.spec.schema.fields[*input_.spec.schema.time_field].name;
  const std::optional<Duration> max_future = input_.rules.max_future;
  Time newest = minus_infinity;
  for (std::size_t i = 0; i < decoded_.count; ++i) {
    const Time time = time_of(i);
    const Time reference = decoded_.sent_at.empty() ? now : std::min(now, decoded_.sent_at[i]);
    std::string reason;
    if (time < earliest_time || time > latest_time) {
      reason = fmt::format("field '{}': found {} microseconds from 1970, expected a time in the years 1 to 9999", field,
                           time.time_since_epoch().count());
    } else if (max_future && time > reference + *max_future) {
      reason =
          fmt::format("field '{}': found {}, expected a time at most {} ahead of {} (--set {}.max_future changes this)",
                      field, format_time(time), format_duration(*max_future),
                      reference == now ? "the clock" : "the message's own timestamp", input_.spec.name);
    } else {
      newest = std::max(newest, time);
      continue;
    }
    skipped_.push_back(i);
    decoded_.bad.push_back({chunk_->where(i), std::move(reason), chunk_->text(i)});
  }
  // Within one chunk, places differ only in their closing number.
  std::ranges::stable_sort(
      decoded_.bad, {}, [](const BadRecord& bad) { return std::pair(bad.where.size(), std::string_view(bad.where)); });
  return newest;
}

void ChunkReader::push(const ChunkStart& start, Step& head) {
  first_position_ = start.stamp.place.position;
  ChunkStart state = start;
  auto skip = skipped_.begin();
  for (std::size_t first = 0; first < decoded_.count;) {
    const std::size_t end = skip == skipped_.end() ? decoded_.count : *skip;
    if (first == end) {
      ++first;
      ++skip;
      continue;
    }
    const std::size_t count = std::min(batch_capacity, end - first);
    stamp(first, count, state);
    head.push({data_ + first * stride_, meta_.data(), count, this});
    first += count;
  }
}

void ChunkReader::stamp(std::size_t first, std::size_t count, ChunkStart& state) {
  const std::uint32_t partition = state.stamp.place.partition;
  if (meta_[0].stamp.place.partition != partition) {
    for (Meta& meta : meta_) meta.stamp.place.partition = partition;
  }
  std::uint64_t position = first_position_ + first;
  Time watermark = state.stamp.watermark;
  Time newest = state.newest;
  const std::span batch = std::span(meta_).first(count);
  if (input_.rules.by_clock) {
    for (Meta& meta : batch) meta = {newest, {watermark, {partition, 0, position++}}};
    bounds = {newest, newest, watermark};
    return;
  }

  // A delay longer than all of time holds the watermark, with no branch in the loop.
  const Duration delay = input_.rules.held ? latest_time - minus_infinity : input_.rules.delay;
  const std::byte* field = data_ + first * stride_ + time_offset_;
  const std::size_t stride = stride_;
  DisorderMetrics& disorder = disorder_;
  Duration worst{};
  double total = 0;

#pragma GCC unroll 4
  for (Meta& meta : batch) {
    const Time time = *reinterpret_cast<const Time*>(field);
    field += stride;
    meta.time = time;
    meta.stamp.watermark = watermark;
    meta.stamp.place.position = position++;
    // A branch, since a new newest time is either rare or the rule.
    if (time > newest) {
      newest = time;
      watermark = std::max(watermark, time - delay);
    }
    const Duration behind = newest - time;
    disorder.count(behind);
    worst = std::max(worst, behind);
    total += static_cast<double>(behind.count() * 4);
  }
  disorder.worst.raise(worst);
  disorder.total_microseconds.add(total / 4);
  bounds = {std::max(state.newest, meta_[0].time) - worst, newest, watermark};
  state.stamp.watermark = watermark;
  state.newest = newest;
}

}  // namespace weir::detail

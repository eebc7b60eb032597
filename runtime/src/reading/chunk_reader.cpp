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
      time_stride_(input.spec.find_times ? sizeof(Time) : stride_),
      find_times_(input.spec.find_times) {}

ChunkSummary ChunkReader::decode(const Taken& taken) {
  decoded_.count = 0;
  decoded_.bad.clear();
  decoded_.sent_at.clear();
  decoded_.skipped = 0;
  skipped_.clear();
  declared_bad_.clear();
  if (taken.poll == Poll::records) chunk_->decode(decoded_);
  data_ = records_->reserve(decoded_.count);
  const std::size_t records = decoded_.count + decoded_.bad.size() + decoded_.skipped;
  const Time newest = input_.rules.by_clock || decoded_.count == 0 ? minus_infinity : check_times();
  return {decoded_.count, records, decoded_.bad.size(), newest, taken.watermark};
}

void ChunkReader::locate_times() {
  if (const Schema& schema = input_.spec.schema; schema.time_field) {
    times_ = data_ + schema.fields[*schema.time_field].offset;
    return;
  }
  found_times_.resize(decoded_.count);
  times_ = reinterpret_cast<const std::byte*>(found_times_.data());
  try {
    find_times_(data_, decoded_.count, found_times_.data());
  } catch (...) {
    find_times_one_by_one();
  }
}

void ChunkReader::find_times_one_by_one() {
  for (std::size_t index = 0; index < decoded_.count; ++index) {
    try {
      find_times_(data_ + index * stride_, 1, &found_times_[index]);
    } catch (...) {
      if (!is_bad_record(input_.rules.rejects_exceptions))
        throw Error(fmt::format("{} (at {})", current_message(), chunk_->where(index)));
      declared_bad_[index] = "the event time: " + current_message();
      found_times_[index] = minus_infinity;
    }
  }
}

Time ChunkReader::check_times() {
  locate_times();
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
  const Schema& schema = input_.spec.schema;
  const std::string field =
      schema.time_field ? fmt::format("field '{}'", schema.fields[*schema.time_field].name) : "the event time";
  const std::optional<Duration> max_future = input_.rules.max_future;
  Time newest = minus_infinity;
  for (std::size_t i = 0; i < decoded_.count; ++i) {
    const Time time = time_of(i);
    const Time reference = decoded_.sent_at.empty() ? now : std::min(now, decoded_.sent_at[i]);
    std::string reason;
    if (const auto declared = declared_bad_.find(i); declared != declared_bad_.end()) {
      reason = std::move(declared->second);
    } else if (time < earliest_time || time > latest_time) {
      reason = fmt::format("{}: found {} microseconds from 1970, expected a time in the years 1 to 9999", field,
                           time.time_since_epoch().count());
    } else if (max_future && time > reference + *max_future) {
      reason = fmt::format("{}: found {}, expected a time at most {} ahead of {} (--set {}.max_future changes this)",
                           field, format_time(time), format_duration(*max_future),
                           reference == now ? "the clock" : "the message's own timestamp", input_.spec.name);
    } else {
      newest = std::max(newest, time);
      continue;
    }
    skipped_.push_back(i);
    decoded_.bad.push_back({chunk_->where(i), std::move(reason), chunk_->text(i), i});
  }
  // Within one chunk, places differ only in their closing number.
  std::ranges::stable_sort(decoded_.bad, {}, [](const RejectedRecord& bad) {
    return std::pair(bad.where.size(), std::string_view(bad.where));
  });
  return newest;
}

std::vector<Time> ChunkReader::watermarks_of_bad_records(const ChunkStart& start) const {
  std::vector<Time> watermarks;
  Time watermark = start.stamp.watermark;
  Time newest = start.newest;
  std::size_t next = input_.rules.by_clock ? decoded_.count : 0;
  for (const RejectedRecord& bad : decoded_.bad) {
    for (; next < std::min(bad.good_before, decoded_.count); ++next) {
      if (time_of(next) <= newest || std::ranges::binary_search(skipped_, next)) continue;
      newest = time_of(next);
      watermark = std::max(watermark, newest - delay());
    }
    watermarks.push_back(watermark);
  }
  return watermarks;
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
    batch_ = {.start = state, .first = first, .count = count};
    survey_batch();
    head.push({data_ + first * stride_, nullptr, count, this});
    state.stamp.watermark = bounds.watermark;
    state.newest = bounds.latest;
    first += count;
  }
}

Duration ChunkReader::delay() const {
  // One that is longer than all of time holds the watermark, with no branch in a loop.
  return input_.rules.held ? latest_time - minus_infinity : input_.rules.delay;
}

void ChunkReader::survey_batch() {
  const Time watermark = batch_.start.stamp.watermark;
  Time newest = batch_.start.newest;
  if (input_.rules.by_clock) {
    bounds = {newest, newest, watermark};
    return;
  }

  DisorderMetrics& disorder = disorder_;
  const std::byte* field = times_ + batch_.first * time_stride_;
  const std::size_t stride = time_stride_;
  const std::size_t count = batch_.count;
  Duration worst{};
  std::uint64_t total = 0;
  std::uint64_t overflows = 0;
  for (std::size_t index = 0; index < count; ++index, field += stride) {
    const Time time = *reinterpret_cast<const Time*>(field);
    newest = std::max(newest, time);
    const Duration behind = newest - time;
    disorder.count(behind);
    worst = std::max(worst, behind);
    overflows += __builtin_add_overflow(total, static_cast<std::uint64_t>(behind.count()), &total) ? 1 : 0;
  }
  disorder.worst.raise(worst);
  disorder.total_microseconds.add(static_cast<double>(total) + 0x1p64 * static_cast<double>(overflows));
  bounds = {std::max(batch_.start.newest, time_of(batch_.first)) - worst, newest,
            newest > batch_.start.newest ? std::max(watermark, newest - delay()) : watermark};
  if (input_.rules.idle && bounds.earliest < watermark && batch_.start.newest - delay() < watermark) count_overtaken();
}

void ChunkReader::count_overtaken() {
  Time newest = batch_.start.newest;
  for (std::size_t index = batch_.first; index < batch_.first + batch_.count; ++index) {
    const Time time = time_of(index);
    newest = std::max(newest, time);
    if (time >= batch_.start.stamp.watermark || time < newest - delay()) continue;
    disorder_.overtaken.add(1);
    disorder_.overtaken_by.raise(batch_.start.stamp.watermark - time);
  }
}

const Meta* ChunkReader::stamp_records() {
  if (std::exchange(batch_.is_stamped, true)) return meta_.data();
  const std::uint32_t partition = batch_.start.stamp.place.partition;
  if (meta_[0].stamp.place.partition != partition) {
    for (Meta& meta : meta_) meta.stamp.place.partition = partition;
  }
  std::uint64_t position = first_position_ + batch_.first;
  Time watermark = batch_.start.stamp.watermark;
  Time newest = batch_.start.newest;
  const std::span batch = std::span(meta_).first(batch_.count);
  if (input_.rules.by_clock) {
    for (Meta& meta : batch) meta = {newest, {watermark, {partition, 0, position++}}};
    return meta_.data();
  }

  const Duration lag = delay();
  const std::byte* field = times_ + batch_.first * time_stride_;
  const std::size_t stride = time_stride_;
  for (Meta& meta : batch) {
    const Time time = *reinterpret_cast<const Time*>(field);
    field += stride;
    meta.time = time;
    meta.stamp.watermark = watermark;
    meta.stamp.place.position = position++;
    // A branch, since a new newest time is either rare or the rule.
    if (time > newest) {
      newest = time;
      watermark = std::max(watermark, time - lag);
    }
  }
  return meta_.data();
}

}  // namespace weir::detail

#include "reading/input.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weir::detail {
namespace {

constexpr Uptime dry_poll_interval = std::chrono::milliseconds{50};
constexpr Uptime clock_poll_interval = std::chrono::milliseconds{10};
constexpr Uptime discovery_interval = std::chrono::milliseconds{250};
constexpr Uptime silence_worth_a_warning = std::chrono::seconds{10};

std::optional<Duration> unless_off(std::optional<Duration> option) {
  return option == Duration::max() ? std::nullopt : option;
}

}  // namespace

InputRules::InputRules(const Plan& plan, std::size_t input) {
  const InputSpec& spec = plan.graph.inputs[input];
  const InputTuning& tuning = plan.tuning[input];
  const SourceTraits traits = spec.source->traits();
  const std::optional<Duration> chosen_delay = tuning.delay ? tuning.delay : spec.delay;
  by_clock = !spec.schema.time_field;
  held = plan.recount || (!by_clock && !chosen_delay && traits.finite_files);
  endless = traits.endless;
  skip_bad_records = tuning.skip_bad_records.value_or(traits.live);
  delay = by_clock ? Duration{} : chosen_delay.value_or(std::chrono::seconds{5});
  idle = unless_off(tuning.idle ? tuning.idle : spec.idle);
  max_future = unless_off(tuning.max_future.value_or(traits.live ? std::chrono::minutes{1} : std::chrono::hours{24}));
}

Input::Input(JobContext& job, std::size_t input_index, InputRole input_role)
    : index(input_index),
      spec(job.graph().inputs[index]),
      role(std::move(input_role)),
      rules(job.plan, index),
      rate(job.plan.tuning[index].rate),
      job_(job),
      listener_(*job.control.workers()[index % job.lanes()]) {}

void Input::open(const SavedInput* saved, Time floor, bool check_only) {
  const std::vector<SavedPartition> known = saved != nullptr ? saved->partitions : std::vector<SavedPartition>{};
  Source::Partitions readers =
      spec.source->open({.port = job_.port(spec.name, spec.schema, check_only),
                         .saved = saved != nullptr ? source_positions(*saved) : std::vector<PartitionPosition>{},
                         .wake = [this] { signal(); }});
  floor_ = floor;
  for (const SavedPartition& record : known) {
    const auto reader =
        std::ranges::find_if(readers, [&](const auto& one) { return one && one->number() == record.number; });
    if (reader == readers.end() && !record.ended) {
      throw Error(fmt::format("{} was being read, and is no longer part of the input", record.name));
    }
    add(reader == readers.end() ? nullptr : std::move(*reader), record);
  }
  if (!known.empty()) floor_ = std::max(floor_, progress().frontier.watermark);
  for (auto& reader : readers) {
    if (reader) add(std::move(reader), {});
  }
}

void Input::add(std::unique_ptr<Partition> reader, SavedPartition record) {
  if (reader) {
    record.number = reader->number();
    record.name = reader->name();
  }
  if (record.number >> partition_bits != 0) throw Error(fmt::format("{}: too many partitions", record.name));
  if (!record.ended) record.watermark = std::max(record.watermark, std::min(floor_, latest_time));

  auto partition = std::make_unique<PartitionState>();
  partition->input = this;
  partition->reader = std::move(reader);
  partition->ordinal = static_cast<std::uint32_t>(index << partition_bits) | record.number;
  partition->exhausted = record.ended;
  partition->shown.name = record.name;
  partition->shown.number = record.number;
  partition->shown.watermark.set(record.ended ? plus_infinity : record.watermark);
  clock_time_ = std::max(clock_time_, record.watermark);
  partition->record = std::move(record);
  (partitions_.empty() ? first_shown_ : partitions_.back()->next).store(partition.get(), std::memory_order_release);
  partitions_.push_back(std::move(partition));
  note_change();
}

bool Input::discover(Uptime now) {
  if (now < next_discovery()) return false;
  next_discovery_ = now + discovery_interval;
  Source::Partitions readers = spec.source->discover();
  floor_ = std::max(floor_, progress().frontier.watermark);
  for (auto& reader : readers) add(std::move(reader), {});
  return !readers.empty();
}

void Input::signal() {
  signals_.fetch_add(1);
  listener_.wake();
}

bool Input::notice_signals() {
  const std::uint64_t signals = signals_.load();
  return std::exchange(signals_noticed_, signals) != signals;
}

bool Input::is_dry(const PartitionState& partition, Uptime now) const {
  return now < partition.retry_at && partition.signals_when_asked == signals_noticed_;
}

void Input::note_records(PartitionState& partition) {
  partition.retry_at = Uptime::min();
  partition.dry_since = partition.silent_since = std::nullopt;
  partition.warned_of_silence = false;
  partition.shown.idle.set(false);
  partition.shown.waiting.set(false);
  idle_from_.reset();
}

void Input::note_dry(PartitionState& partition, Poll poll, Uptime now, Time others) {
  partition.retry_at = now + (rules.by_clock ? clock_poll_interval : dry_poll_interval);
  partition.dry_since = partition.dry_since.value_or(now);
  const bool silent = poll == Poll::caught_up && !partition.in_flight();
  partition.silent_since = silent ? std::optional(partition.silent_since.value_or(now)) : std::nullopt;
  const bool idle = silent && rules.idle && std::chrono::floor<Duration>(now - *partition.silent_since) >= *rules.idle;
  partition.shown.waiting.set(poll == Poll::waiting);
  partition.shown.idle.set(idle);

  if (rules.by_clock) {
    tick();
  } else if (idle) {
    // Only on the partition's own fresh answer, so that backpressure never passes for silence.
    follow_others(partition, now, others);
  } else {
    idle_from_.reset();
    const bool holds_back = partition.record.watermark < others && !role.operators.empty() &&
                            partition.record.watermark == progress().frontier.watermark;
    if (holds_back && now - *partition.dry_since >= silence_worth_a_warning &&
        !std::exchange(partition.warned_of_silence, true)) {
      job_.plan.warn(fmt::format("input '{}': {} has delivered nothing for 10s and holds the watermark back; {}",
                                 spec.name, partition.record.name,
                                 silent ? fmt::format("--set {}.idle=DURATION lets the job go on without it", spec.name)
                                        : "its source is not answering"));
    }
  }
}

void Input::follow_others(PartitionState& partition, Uptime now, Time others) {
  const Progress& current = progress();
  // An input that has never had a record has no time of its own to go on from.
  Time target = current.last_time == minus_infinity ? others : current.last_watermark;
  const bool all_idle =
      std::ranges::all_of(partitions_, [](const auto& one) { return one->record.ended || one->shown.idle.get(); });
  if (all_idle && current.last_time != minus_infinity) {
    if (!idle_from_) idle_from_.emplace(now, target);
    target = idle_from_->second + std::chrono::floor<Duration>(now - idle_from_->first);
  }
  raise_watermark(partition, target);
}

void Input::raise_watermark(PartitionState& partition, Time watermark) {
  watermark = std::min(watermark, latest_time);
  if (rules.held || partition.record.ended || watermark <= partition.record.watermark) return;
  partition.record.watermark = watermark;
  partition.shown.watermark.set(watermark);
  note_change();
}

Time Input::tick() {
  clock_time_ = std::max(clock_time_, job_.plan.clock->now());
  for (const auto& partition : partitions_) raise_watermark(*partition, clock_time_);
  return clock_time_;
}

void Input::end_if_drained(PartitionState& partition) {
  if (!partition.exhausted || partition.in_flight()) return;
  partition.record.ended = true;
  partition.shown.watermark.set(plus_infinity);
  partition.shown.idle.set(false);
  partition.shown.waiting.set(false);
  note_change();
}

bool Input::ended() const {
  return !rules.endless && std::ranges::all_of(partitions_, [](const auto& one) { return one->record.ended; });
}

const Progress& Input::progress() {
  if (std::exchange(progress_version_, version_) == version_) return progress_;
  Stamp lowest{plus_infinity, {}};
  for (const auto& partition : partitions_) {
    if (!partition->record.ended) lowest = std::min(lowest, partition->head());
    progress_.last_watermark = std::max(progress_.last_watermark, partition->record.watermark);
    progress_.last_time = std::max(progress_.last_time, partition->record.newest);
  }
  // An endless input with no partition to read is waiting for one.
  if (lowest.watermark != plus_infinity || !rules.endless) progress_.frontier = std::max(progress_.frontier, lowest);
  return progress_;
}

SavedInput Input::save() const {
  SavedInput saved{spec.name, spec.columns, {}};
  for (const auto& partition : partitions_) {
    SavedPartition& record = saved.partitions.emplace_back(partition->record);
    if (partition->reader) record.position = partition->reader->position();
  }
  return saved;
}

InputStatus Input::status() const {
  InputStatus status;
  status.name = spec.name;
  if (!rules.held && !rules.by_clock) status.delay = rules.delay;
  for (const auto* one = first_shown_.load(std::memory_order_acquire); one != nullptr;
       one = one->next.load(std::memory_order_acquire)) {
    const PartitionState::Shown& shown = one->shown;
    const Time watermark = shown.watermark.get();
    status.partitions.push_back({.number = shown.number,
                                 .name = shown.name,
                                 .records = shown.records.get(),
                                 .rejected = shown.rejected.get(),
                                 .watermark = watermark,
                                 .read = shown.read.get(),
                                 .total = shown.total.get(),
                                 .idle = shown.idle.get(),
                                 .ended = watermark == plus_infinity,
                                 .paused = shown.paused.get(),
                                 .waiting = shown.waiting.get()});
  }
  for (std::size_t lane = 0; lane < job_.lanes(); ++lane) job_.metrics.disorder[index][lane].add_to(status.disorder);
  return status;
}

}  // namespace weir::detail

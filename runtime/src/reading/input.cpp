#include "reading/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weir::detail {
namespace {

constexpr Uptime shortest_discovery_interval = std::chrono::milliseconds{250};
/// Listing a folder costs more the more files it has, so beyond a thousand it is done less often.
constexpr Uptime discovery_interval_a_partition = std::chrono::microseconds{250};
constexpr Uptime silence_worth_a_warning = std::chrono::seconds{10};

void add_to(SavedPartition& total, const SavedPartition& one) {
  if (one.number > total.number) total.name = one.name;
  total.number = std::max(total.number, one.number);
  total.watermark = std::max(total.watermark, one.watermark);
  total.newest = std::max(total.newest, one.newest);
  total.records += one.records;
  total.rejected += one.rejected;
}

}  // namespace

Input::Input(JobContext& job, std::size_t input_index, InputRole input_role)
    : index(input_index),
      spec(job.graph().inputs[index]),
      role(std::move(input_role)),
      rules(job.plan, index),
      rate(job.plan.tuning[index].rate),
      queue(rules),
      job_(job),
      watermarks_(rules, *job.plan.clock, index),
      idleness_(rules, watermarks_),
      next_discovery_(rules.endless ? Uptime::min() : Uptime::max()) {}

void Input::wake() {
  queue.signal();
  job_.control.workers()[index % job_.lanes()]->wake();
}

void Input::open(const SavedInput* saved, Time floor, bool check_only) {
  Source::Partitions readers =
      spec.source->open({.port = job_.port(spec.name, spec.schema, check_only),
                         .saved = saved != nullptr ? source_positions(*saved) : std::vector<PartitionPosition>{},
                         .wake = [this] { wake(); }});
  floor_ = floor;
  if (saved != nullptr && !saved->partitions.empty()) {
    std::unordered_map<std::uint32_t, std::unique_ptr<Partition>*> by_number;
    for (auto& reader : readers) by_number.emplace(reader->number(), &reader);
    for (const SavedPartition& record : saved->partitions) {
      const auto found = by_number.find(record.number);
      if (found == by_number.end() && !record.ended) {
        throw Error(fmt::format("{} was being read, and is no longer part of the input", record.name));
      }
      add(found == by_number.end() ? nullptr : std::move(*found->second), record);
    }
    std::erase(readers, nullptr);
    watermarks_.update_progress();
  }
  add_new(std::move(readers));
}

void Input::finish_discovery(Source::Partitions readers, Uptime now) {
  if (watermarks_.open_count() == 0) watermarks_.follow(elsewhere().progress);
  add_new(std::move(readers));
  next_discovery_ =
      now + std::max(shortest_discovery_interval,
                     discovery_interval_a_partition * static_cast<std::int64_t>(watermarks_.open_count()));
}

void Input::add_new(Source::Partitions readers) {
  floor_ = std::max(floor_, progress().frontier.watermark);
  for (auto& reader : readers) add(std::move(reader), {});
  watermarks_.update_progress();
}

void Input::add(std::unique_ptr<Partition> reader, SavedPartition record) {
  if (reader) {
    record.number = reader->number();
    record.name = reader->name();
  }
  if (record.number >> partition_bits != 0) throw Error(fmt::format("{}: too many partitions", record.name));
  if (!record.ended) record.watermark = std::max(record.watermark, std::min(floor_, latest_time));

  PartitionState& partition = *partitions_.emplace_back(std::make_unique<PartitionState>());
  partition.input = this;
  partition.index = partitions_.size() - 1;
  partition.ordinal = static_cast<std::uint32_t>(index << partition_bits) | record.number;
  partition.reader = std::move(reader);
  partition.exhausted = record.ended;
  partition.ahead_until = record.watermark;
  partition.record = std::move(record);
  warned_of_silence_.push_back(false);
  watermarks_.add(partition);
  if (!partition.exhausted) queue.add_ready(partition);
  (partition.index == 0 ? first_partition_ : partitions_[partition.index - 1]->next).store(&partition);
}

void Input::note_records(PartitionState& partition) {
  idleness_.note_activity(partition);
  warned_of_silence_[partition.index] = false;
}

std::optional<std::string> Input::note_dry(PartitionState& partition, Poll poll, Uptime now,
                                           const NeighbourProgress& neighbours) {
  idleness_.note_dry(partition, poll, now, neighbours, elsewhere());
  if (rules.by_clock) watermarks_.tick();
  queue.add_dry(partition, now, watermarks_.is_lowest(partition));

  const Time watermark = partition.record.watermark;
  const bool holds_back = !rules.by_clock && !role.operators.empty() && !partition.metrics.idle.get() &&
                          watermark == progress().frontier.watermark && watermark < neighbours.highest_watermark;
  if (!holds_back || queue.dry_for(partition, now) < silence_worth_a_warning || warned_of_silence_[partition.index]) {
    return std::nullopt;
  }
  warned_of_silence_[partition.index] = true;
  return fmt::format(
      "input '{}': {} has delivered nothing for 10s and holds the watermark back; {}", spec.name, partition.record.name,
      poll == Poll::caught_up ? fmt::format("--set {}.idle=DURATION lets the job go on without it", spec.name)
                              : "its source is not answering");
}

ChunkStart Input::admit(PartitionState& partition, const ChunkSummary& chunk) {
  partition.record.records += chunk.records;
  partition.record.rejected += chunk.rejected;
  partition.metrics.records.add(chunk.records);
  partition.metrics.rejected.add(chunk.rejected);
  const ChunkStart start = watermarks_.pass(partition, chunk);
  queue.reorder(partition);
  return start;
}

void Input::end_if_drained(PartitionState& partition) {
  if (!partition.exhausted || partition.chunks.any_in_flight()) return;
  idleness_.note_activity(partition);
  watermarks_.end(partition);
}

void Input::poll_again_if_idle() {
  if (idleness_.any_idle()) queue.signal();
}

void Input::show_paused_from(const PartitionState* partition) {
  paused_from_.set(partition != nullptr ? partition->record.watermark : plus_infinity);
}

SavedInput Input::save() const {
  SavedInput saved{spec.name, spec.columns, {}};
  // Those of an endless input come and go for as long as the job lives, so one record stands for all that have ended.
  std::optional<std::size_t> gone;
  for (const auto& partition : partitions_) {
    if (rules.endless && partition->record.ended && gone) {
      add_to(saved.partitions[*gone], partition->record);
      continue;
    }
    if (rules.endless && partition->record.ended) gone = saved.partitions.size();
    SavedPartition& record = saved.partitions.emplace_back(partition->record);
    if (!record.ended) record.watermark = std::max(record.watermark, watermarks_.ticked_watermark());
    if (partition->reader) record.position = partition->reader->position();
  }
  return saved;
}

InputStatus Input::status() const {
  InputStatus status;
  status.name = spec.name;
  if (!rules.held && !rules.by_clock) status.delay = rules.delay;
  for (const auto* one = first_partition_.load(); one != nullptr; one = one->next.load()) {
    const PartitionMetrics& metrics = one->metrics;
    const Time watermark = std::max(metrics.watermark.get(), watermarks_.ticked_watermark());
    const bool has_ended = watermark == plus_infinity;
    status.partitions.push_back({.number = one->record.number,
                                 .name = one->record.name,
                                 .records = metrics.records.get(),
                                 .rejected = metrics.rejected.get(),
                                 .watermark = watermark,
                                 .read = metrics.read.get(),
                                 .total = metrics.total.get(),
                                 .idle = metrics.idle.get(),
                                 .ended = has_ended,
                                 .paused = !has_ended && !metrics.dry.get() && watermark >= paused_from_.get(),
                                 .waiting = metrics.waiting.get()});
  }
  for (std::size_t lane = 0; lane < job_.lanes(); ++lane) job_.metrics.disorder[index][lane].add_to(status.disorder);
  return status;
}

}  // namespace weir::detail

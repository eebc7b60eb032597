#include "shuffle/shuffle.hpp"

#include <algorithm>

#include "weir/detail/stage.hpp"

namespace weir::detail {
namespace {

/// Makes `progress` that of both streams together.
void join_progress(Progress& progress, const Progress& other) {
  progress.frontier = std::min(progress.frontier, other.frontier);
  progress.take_highest_times(other);
}

}  // namespace

Shuffle::Shuffle(JobContext& job, std::string run_id, SavedShuffle saved, TaskLoop& coordinator)
    : job_(job),
      run_id_(std::move(run_id)),
      own_shard_(job.plan.shard.index),
      coordinator_(coordinator),
      other_shards_(job.plan),
      saved_(std::move(saved)) {
  for (const Node& node : job.graph().nodes) {
    if (node.stateful && !node.stateful->shapes().parcels.empty()) fed_.insert(&node);
  }
  saved_.progress.resize(job.plan.shard.count);
  for (ShardProgress& shard : saved_.progress) shard.inputs.resize(job.graph().inputs.size());
  heard_ = saved_.progress;
  other_shards_.update(heard_);
  for (Outbox& outbox : outboxes_) outbox.parcels.resize(job.plan.shard.count);
}

Time Shuffle::announced_watermark(std::size_t input) const {
  return saved_.progress[own_shard_].inputs[input].progress.frontier.watermark;
}

void Shuffle::add_parcels(std::uint64_t epoch, std::uint32_t shard, SentParcels parcels) {
  Outbox& outbox = outboxes_[epoch % 2];
  const std::lock_guard lock(mutex_);
  outbox.bytes += parcels.segment.size();
  outbox.parcels[shard].push_back(std::move(parcels));
  if (is_full(epoch)) coordinator_.wake();
}

void Shuffle::add_progress(std::uint64_t epoch, const std::string& operator_name, const Progress& progress) {
  const std::lock_guard lock(mutex_);
  join_progress(outboxes_[epoch % 2].progress.try_emplace(operator_name, progress).first->second, progress);
}

bool Shuffle::is_full(std::uint64_t epoch) const { return outboxes_[epoch % 2].bytes >= job_.plan.sizes.outbox_bytes; }

void Shuffle::note_taken(std::uint32_t sender, const ShardProgress& progress) {
  if (progress.inputs.size() != job_.graph().inputs.size()) ByteReader::malformed();
  heard_[sender].raise_to(progress);
  other_shards_.note_news_of(sender);
  other_shards_.update(heard_);
  ++version_;
}

Progress Shuffle::progress_to(const std::string& operator_name) const {
  std::optional<Progress> joined;
  for (std::size_t shard = 0; shard < heard_.size(); ++shard) {
    if (shard == own_shard_) continue;
    const auto found = heard_[shard].operators.find(operator_name);
    const Progress progress = found == heard_[shard].operators.end() ? Progress{} : found->second;
    joined ? join_progress(*joined, progress) : void(joined = progress);
  }
  return joined.value();
}

void Shuffle::note_progress_sent() {
  for (const Node* node : fed_) {
    if (progress_to(node->name).frontier.watermark != plus_infinity) return;
  }
  ended_ = true;
  coordinator_.wake();
}

void Shuffle::note_barrier(InboxPosition position) {
  const std::lock_guard lock(mutex_);
  saved_.inbox = std::move(position);
  for (std::size_t shard = 0; shard < heard_.size(); ++shard) {
    if (shard != own_shard_) saved_.progress[shard] = heard_[shard];
  }
}

SavedShuffle Shuffle::send(std::uint64_t epoch, std::vector<InputProgress> inputs) {
  // No task touches this outbox, or what is saved, before the next barrier.
  Outbox& outbox = outboxes_[epoch % 2];
  ShardProgress& announced = saved_.progress[own_shard_];
  const ShardProgress before = announced;
  announced.raise_to({std::exchange(outbox.progress, {}), std::move(inputs)});
  // Silence must mean that there is no news, or two shards would answer each other for ever. But a shard counts as idle
  // only while it keeps saying so.
  const bool has_news = announced != before || std::ranges::any_of(announced.inputs, &InputProgress::is_idle);
  for (std::uint32_t shard = 0; shard < outbox.parcels.size(); ++shard) {
    if (shard == own_shard_ || (!has_news && outbox.parcels[shard].empty())) continue;
    const Delivery delivery{std::exchange(outbox.parcels[shard], {}), announced};
    for (std::string& message : messages_of(delivery, run_id_, own_shard_, job_.plan.sizes.message_bytes)) {
      job_.metrics.shuffled_bytes.add(message.size());
      job_.plan.cluster->link->send_with_checkpoint(shard, std::move(message));
    }
  }
  outbox.bytes = 0;
  return saved_;
}

void Shuffle::note_durable() {
  if (saved_.inbox.offset) job_.plan.cluster->link->release_inbox(*saved_.inbox.offset);
}

}  // namespace weir::detail

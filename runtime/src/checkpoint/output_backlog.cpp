#include "checkpoint/output_backlog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "weir/detail/assert.hpp"

namespace weir::detail {
namespace {

// A waiting commit takes in later checkpoints' rows until it has this share of the limit. That keeps the queue short,
// and a commit small enough for one transaction.
constexpr std::uint64_t commits_in_a_full_backlog = 16;
constexpr std::uint64_t small_segment_bytes = std::uint64_t{1} << 20;

class RowsInStore final : public Pending {
 public:
  RowsInStore(std::uint64_t id, std::vector<PinnedSegment> segments) : id_(id), segments_(std::move(segments)) {}

  [[nodiscard]] std::uint64_t id() const override { return id_; }
  void read(const std::function<void(std::string_view)>& consume) override {
    std::string bytes;
    for (const PinnedSegment& segment : segments_) {
      segment.read(bytes);
      consume(bytes);
    }
  }

 private:
  std::uint64_t id_;
  std::vector<PinnedSegment> segments_;
};

}  // namespace

OutputBacklog::OutputBacklog(Committer& committer, CheckpointStore& store, SavedOutput& record,
                             std::uint64_t byte_limit)
    : committer_(committer), store_(store), record_(record), byte_limit_(byte_limit) {
  // Otherwise a chain of this name can only be one that --drop-state has thrown away.
  if (record_.commits.empty()) return;
  output().inherit_rows(record_.pending_rows);
  segments_ = chain_of(*store_.latest(), output_chain(record_.name));
  offer_first_commit();
  show();
}

Segment OutputBacklog::add(std::span<const std::string_view> parts) {
  const Segment segment = store_.add(parts);
  written_bytes_ += segment.size;
  return segment;
}

std::uint64_t OutputBacklog::take_written_bytes() { return std::exchange(written_bytes_, 0); }

void OutputBacklog::move_to_disk(std::uint64_t checkpoint) {
  output().buffers().take(checkpoint, [this](const EncodedRows& rows) {
    spilled_segments_.push_back(add(rows.parts));
    spilled_.rows += rows.rows;
    spilled_.bytes += rows.bytes;
  });
}

bool OutputBacklog::spill(std::uint64_t checkpoint) {
  if (!output().buffers().half_full(checkpoint)) return false;
  move_to_disk(checkpoint);
  show();
  return true;
}

void OutputBacklog::enqueue(std::uint64_t checkpoint, bool finished) {
  record_.close_owed = finished;
  move_to_disk(checkpoint);
  if (OutputWatermark* watermark = output().watermark()) {
    const std::string bytes = watermark->encode_news(watermark->at_barrier());
    if (!bytes.empty()) spilled_segments_.push_back(add(std::array{std::string_view(bytes)}));
    spilled_.bytes += bytes.size();
  }
  if (spilled_segments_.empty()) return;

  std::vector<SavedCommit>& commits = record_.commits;
  const bool last_may_change = commits.size() > (offered_ ? 1U : 0U);
  if (last_may_change && commits.back().bytes < byte_limit_ / commits_in_a_full_backlog) {
    join_small_segments();
  } else {
    commits.emplace_back();
  }
  commits.back().id = checkpoint;
  commits.back().rows += spilled_.rows;
  commits.back().bytes += spilled_.bytes;
  record_.pending_rows += spilled_.rows;
  record_.pending_bytes += spilled_.bytes;
  segments_.insert(segments_.end(), spilled_segments_.begin(), spilled_segments_.end());
  spilled_segments_.clear();
  spilled_ = {};
}

// A long outage adds a segment at each checkpoint, and every manifest lists them all. Joining them until each is over
// twice the size of the next keeps both their number and the copying logarithmic.
void OutputBacklog::join_small_segments() {
  auto first = segments_.end() - 1;
  std::uint64_t bytes = first->size;
  while (bytes < std::min(record_.commits.back().bytes, small_segment_bytes) && (first - 1)->size <= 2 * bytes) {
    bytes += (--first)->size;
  }
  if (first + 1 == segments_.end()) return;
  std::vector<std::string> parts;
  for (auto segment = first; segment != segments_.end(); ++segment) parts.push_back(store_.read(*segment));
  *first = add(std::vector<std::string_view>(parts.begin(), parts.end()));
  segments_.erase(first + 1, segments_.end());
}

std::vector<Segment>::const_iterator OutputBacklog::end_of_first_commit() const {
  const std::uint64_t wanted = record_.commits.front().bytes;
  auto end = segments_.begin();
  std::uint64_t bytes = 0;
  for (; bytes < wanted && end != segments_.end(); ++end) bytes += end->size;
  assert_that(bytes == wanted, "a commit is made of whole segments");
  return end;
}

void OutputBacklog::offer_first_commit() {
  const SavedCommit& commit = record_.commits.front();
  assert_that(commit.id > record_.last_commit, "the ids of an output's commits rise");
  std::vector<PinnedSegment> pinned;
  std::for_each(segments_.cbegin(), end_of_first_commit(),
                [&](const Segment& segment) { pinned.push_back(store_.pin(segment)); });
  committer_.offer(std::make_unique<RowsInStore>(commit.id, std::move(pinned)), commit.rows);
  offered_ = true;
}

bool OutputBacklog::hear_from_sink() {
  Committer::Report report = committer_.take_report();
  const bool changed = report.state || (report.closed && record_.close_owed);
  if (report.state) {
    assert_that(offered_, "only a commit that was offered is made");
    offered_ = false;
    has_unsaved_state_ = true;
    const SavedCommit commit = record_.commits.front();
    segments_.erase(segments_.begin(), end_of_first_commit());
    record_.commits.erase(record_.commits.begin());
    record_.state = std::move(*report.state);
    record_.last_commit = commit.id;
    record_.rows_committed += commit.rows;
    record_.pending_rows -= commit.rows;
    record_.pending_bytes -= commit.bytes;
    show();
  }
  if (report.closed) closed_ = true;
  if (report.gave_up) gave_up_ = std::move(report.gave_up);
  if (closed_) record_.close_owed = false;
  return changed;
}

void OutputBacklog::close_if_empty(bool finished) {
  if (record_.commits.empty() && !std::exchange(closing_, true)) committer_.close(finished);
}

void OutputBacklog::add_chains(Manifest& manifest) const {
  if (!segments_.empty()) manifest.chains[output_chain(record_.name)] = segments_;
  if (!spilled_segments_.empty()) manifest.chains[spilled_chain(record_.name)] = spilled_segments_;
}

void OutputBacklog::published() {
  // The store may have moved them.
  segments_ = chain_of(*store_.latest(), output_chain(record_.name));
  spilled_segments_ = chain_of(*store_.latest(), spilled_chain(record_.name));
  if (std::exchange(has_unsaved_state_, false)) committer_.note_state_saved();
  if (awaits_manifest()) offer_first_commit();
  show();
}

bool OutputBacklog::full() const {
  // With an empty queue a pause would not help, since only the next checkpoint can free the rows.
  return !record_.commits.empty() && record_.pending_bytes + spilled_.bytes >= byte_limit_;
}

std::optional<std::string> OutputBacklog::warning() const {
  if (!gave_up_) return std::nullopt;
  return fmt::format("{}. The checkpoint keeps its {} undelivered rows, and the next start commits them", *gave_up_,
                     record_.pending_rows);
}

void OutputBacklog::show() const { output().show_backlog(record_.pending_bytes, full()); }

}  // namespace weir::detail

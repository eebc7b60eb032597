#include "cluster/notice_board.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {
namespace {

/// A key starts with the version of its value.
constexpr std::string_view record_key = "1/job/";
constexpr std::string_view shard_key = "1/shard/";
/// After this the group, too, has given the owner up.
constexpr Duration notice_lasts = std::chrono::seconds{10};

void mark_shards_holding_back(std::vector<ShardStatus>& shards) {
  Time lowest = plus_infinity;
  Time highest = minus_infinity;
  bool is_any_down = false;
  for (ShardStatus& shard : shards) {
    shard.holds_back = shard.state == ShardStatus::State::no_owner || shard.state == ShardStatus::State::starting;
    is_any_down = is_any_down || shard.holds_back;
    lowest = std::min(lowest, shard.watermark);
    if (shard.watermark != plus_infinity) highest = std::max(highest, shard.watermark);
  }
  for (ShardStatus& shard : shards) {
    if (!is_any_down) shard.holds_back = shard.watermark == lowest && lowest < highest;
  }
}

}  // namespace

void NoticeBoard::read(ClusterBrokers& brokers, bool wait) {
  const auto visit = [&](std::string_view key, std::string_view value) {
    if (key.starts_with(shard_key)) return note(from_shaped_bytes<ShardNotice>(value));
    if (!key.starts_with(record_key)) throw Error("it holds a message that this version of weir did not write");
    if (record_) return;
    record_ = from_shaped_bytes<JobRecord>(value);
    shards_.resize(record_->shards);
  };
  brokers.read_notices(
      [&](std::string_view key, std::string_view value) {
        try {
          visit(key, value);
        } catch (const Error& error) {
          throw Error(fmt::format("{}: {}", brokers.name(), error.what()));
        }
      },
      wait);
}

void NoticeBoard::propose(ClusterBrokers& brokers, const JobRecord& record) {
  // Each has a key of its own, so that compaction cannot change which is first.
  brokers.post(fmt::format("{}{}", record_key, record.start.run_id), to_shaped_bytes(record), true);
}

void NoticeBoard::post(ClusterBrokers& brokers, const ShardNotice& notice) {
  brokers.post(fmt::format("{}{}", shard_key, notice.shard), to_shaped_bytes(notice), false);
  note(notice);
}

void NoticeBoard::note(ShardNotice notice) {
  if (!record_ || notice.run_id != record_->start.run_id || notice.shard >= shards_.size()) return;
  ShardNotice& latest = shards_[notice.shard];
  const bool is_older = std::tie(notice.owner, notice.at) < std::tie(latest.owner, latest.at);
  if (latest.state != ShardStatus::State::finished && (!is_older || notice.state == ShardStatus::State::finished))
    latest = std::move(notice);
}

bool NoticeBoard::all_finished() const {
  return std::ranges::count(shards_, ShardStatus::State::finished, &ShardNotice::state) == std::ssize(shards_);
}

void NoticeBoard::add_to(Status& status) const {
  const Time now = system_clock().now();
  for (const ShardNotice& notice : shards_) {
    const bool is_stale = notice.state != ShardStatus::State::finished && now - notice.at > notice_lasts;
    status.shards.push_back({.number = static_cast<std::uint32_t>(status.shards.size()),
                             .state = is_stale ? ShardStatus::State::no_owner : notice.state,
                             .process = notice.process,
                             .watermark = notice.watermark,
                             .records = notice.records_in});
    status.records_in += notice.records_in;
    status.records_late += notice.records_late;
    status.records_partly_late += notice.records_partly_late;
    status.records_rejected += notice.records_rejected;
  }
  mark_shards_holding_back(status.shards);
}

}  // namespace weir::detail

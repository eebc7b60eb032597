#include "commits/recent_rows.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "weir/internal/field_access.hpp"
#include "weir/internal/shortened.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t recent_row_limit = 500;
constexpr std::size_t recent_byte_limit = std::size_t{256} << 10;
constexpr std::size_t recent_value_bytes = 2'000;
// A lane keeps every row of a burst this long, and of a steady 5,000 a second over all lanes.
constexpr std::int64_t recent_burst_rows = 10'000;
constexpr Uptime recent_row_interval = std::chrono::microseconds{200};

void append_short_value(const Field& field, const void* row, std::string& json) {
  const std::string* text = field.type == FieldType::text ? field_value<std::string>(field, row) : nullptr;
  if (text != nullptr && text->size() > recent_value_bytes) {
    return append_json_string(shortened(*text, recent_value_bytes), json);
  }
  const std::size_t start = json.size();
  append_json_value(field, row, json);
  if (field.is_plain() || json.size() - start <= recent_value_bytes) return;
  const std::string nested = shortened(std::string_view(json).substr(start), recent_value_bytes);
  json.resize(start);
  append_json_string(nested, json);
  json.shrink_to_fit();
}

std::string short_json(const Schema& schema, const void* row) {
  std::string json;
  json.reserve(256);
  json += '{';
  for (const Field& field : schema.fields) {
    if (json.size() > 1) json += ',';
    append_json_string(has_several_types(schema) ? std::string_view("record") : field.name, json);
    json += ':';
    append_short_value(field, row, json);
  }
  json += '}';
  return json;
}

}  // namespace

void RecentRows::Newest::push(Row row) {
  bytes += row.json.size();
  rows.push_back(std::move(row));
  for (; rows.size() > recent_row_limit || (bytes > recent_byte_limit && rows.size() > 1); rows.pop_front()) {
    bytes -= rows.front().json.size();
  }
}

RecentRows::RecentRows(const OutputSpec& output, std::size_t lanes, const Clock& clock)
    : output_(output), clock_(clock), windows_(WindowFields::of(output.schema)), lanes_(lanes), rankings_(lanes) {}

/// The last row of a batch is always afforded, since it may be the last for a long time.
std::size_t RecentRows::afford(Lane& lane, std::size_t wanted, Uptime now) const {
  const Uptime interval = recent_row_interval * static_cast<std::int64_t>(lanes_.size());
  lane.spent_until = std::clamp(lane.spent_until, now - interval * recent_burst_rows, now);
  const std::size_t count = std::min(wanted, static_cast<std::size_t>((now - lane.spent_until) / interval));
  lane.spent_until += interval * static_cast<std::int64_t>(count);
  return std::max<std::size_t>(count, 1);
}

void RecentRows::add(std::size_t lane_number, const Rows& rows) {
  if (rows.count == 0) return;
  Lane& lane = lanes_[lane_number];
  std::unique_ptr<Tray> tray(lane.tray.exchange(nullptr));
  if (!tray) tray = std::make_unique<Tray>();
  if (windows_ && windows_->rank(rows, lane.ranking)) tray->ranking = lane.ranking;

  const Uptime now = clock_.uptime();
  const std::size_t first = rows.count - afford(lane, rows.count, now);
  for (std::size_t index = first; index < rows.count; ++index) {
    const void* row = rows.data + index * output_.schema.stride;
    if (output_.kind == OutputKind::rows && rows.follow_an_operator) {
      const Meta& meta = rows.meta[index];
      lane.progress = std::max(lane.progress, windows_ ? windows_->sent_at(row, meta) : meta.time);
    }
    tray->newest.push({lane.progress, now, index == first && first > 0, short_json(output_.schema, row)});
  }
  lane.tray = tray.release();
}

LatestRows RecentRows::get() const {
  const std::lock_guard lock(mutex_);
  std::deque<Row> rows = std::exchange(gathered_, {}).rows;
  LatestRows latest;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (const std::unique_ptr<Tray> tray{lanes_[lane].tray.exchange(nullptr)}) {
      std::ranges::move(tray->newest.rows, std::back_inserter(rows));
      if (tray->ranking) rankings_[lane] = std::move(*tray->ranking);
    }
    merge_ranking(rankings_[lane], latest.top);
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::pair(row.progress, row.added_at); });
  for (Row& row : rows) gathered_.push(std::move(row));

  for (const Row& row : gathered_.rows) {
    latest.sampled |= row.follows_a_gap;
    latest.rows.push_back(row.json);
  }
  if (windows_) windows_->describe(latest);
  return latest;
}

}  // namespace weir::detail

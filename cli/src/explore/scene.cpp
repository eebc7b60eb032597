#include "explore/scene.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "weir/internal/shortened.hpp"

namespace weir::cli {
namespace {

constexpr std::size_t drawn_keys = 8;
constexpr std::size_t drawn_windows = 480;
constexpr std::size_t drawn_dots = 1'500;
constexpr std::size_t watermark_points = 600;
constexpr std::size_t key_sample = 20'000;
constexpr std::size_t dot_key_bytes = 200;
/// By fate, and last those still to arrive.
constexpr std::array<std::string_view, 5> dot_groups{"counted", "corrected", "partlyLate", "late", "future"};

using Indexes = std::vector<std::size_t>;

/// The step that takes at most `most` of `count`.
std::size_t sample_step(std::size_t count, std::size_t most) {
  return std::max<std::size_t>(1, (count + most - 1) / most);
}

struct Dots {
  std::array<Indexes, dot_groups.size()> groups;
  bool sampled = false;
};

/// Each fate is sampled apart, so that a handful of late records among a million are all drawn. Ordinary records
/// share one step, so that their dots stay put as the replay moves.
Dots choose_dots(const Recording& recording, const View& view, const Replay& replay) {
  Indexes shown;
  for (std::size_t index = view.from; index < view.to; ++index) {
    if (!view.key || recording.key(index) == *view.key) shown.push_back(index);
  }
  Dots dots;
  const std::size_t step = sample_step(shown.size(), drawn_dots);
  dots.sampled = step > 1;
  for (std::size_t rank = 0; rank < shown.size(); ++rank) {
    const std::size_t index = shown[rank];
    const bool arrived = index < replay.fates.size();
    if ((arrived && replay.fates[index] != Fate::counted) || rank % step == 0) {
      dots.groups.at(arrived ? static_cast<std::size_t>(replay.fates[index]) : dot_groups.size() - 1).push_back(index);
    }
  }
  for (const Fate fate : {Fate::corrected, Fate::partly_late, Fate::late}) {
    Indexes& group = dots.groups.at(static_cast<std::size_t>(fate));
    const std::size_t thin = sample_step(group.size(), dots.sampled ? drawn_dots / 3 : drawn_dots);
    std::erase_if(group, [thin, rank = std::size_t{0}](std::size_t) mutable { return rank++ % thin != 0; });
  }
  return dots;
}

void write_dot(const Recording& recording, std::size_t index, detail::JsonWriter& json) {
  json.field("time", recording.time(index));
  json.field("arrival", index + 1);
  json.field("key", detail::shortened(recording.key(index), dot_key_bytes));
}

void write_dots(const Recording& recording, const Dots& dots, detail::JsonWriter& json) {
  for (std::size_t group = 0; group < dot_groups.size(); ++group) {
    json.objects_field(dot_groups.at(group), dots.groups.at(group),
                       [&](std::size_t index) { write_dot(recording, index, json); });
  }
}

/// The last record on view to have arrived, if there is one.
void write_newest_record(const Recording& recording, const Choice& choice, const View& view, const Replay& replay,
                         detail::JsonWriter& json) {
  std::size_t count = replay.fates.size();
  while (count > view.from && view.key && recording.key(count - 1) != *view.key) --count;
  if (count <= view.from) return;
  const std::size_t index = count - 1;
  json.object_field("newest", [&] {
    write_dot(recording, index, json);
    json.field("fate", dot_groups.at(static_cast<std::size_t>(replay.fates[index])));
    if (!replay.grid) return;
    const WindowGrid::Reach reach = replay.grid->reach(recording.time(index), recording.watermark(index, choice.delay));
    json.object_field("reach", [&] {
      json.field("firstStart", reach.first_start);
      json.field("windows", reach.windows);
      json.field("missed", reach.missed);
    });
  });
}

/// The numbers of arrivals after which the watermark is drawn.
Indexes watermark_samples(const Recording& recording, const View& view, std::size_t arrived) {
  Indexes samples;
  const std::size_t first = std::max<std::size_t>(view.from, 1);
  const std::size_t last = std::min({arrived, view.to, recording.size() - 1});
  const std::size_t step = sample_step(view.to - view.from, watermark_points);
  for (std::size_t count = first; count < last; count += step) samples.push_back(count);
  if (last >= first) samples.push_back(last);
  return samples;
}

/// How many records had arrived when the watermark reached `time`.
std::size_t arrivals_until(const Recording& recording, Duration delay, Time time) {
  const auto counts = std::views::iota(std::size_t{0}, recording.size() + 1);
  return *std::ranges::partition_point(counts,
                                       [&](std::size_t count) { return recording.watermark(count, delay) < time; });
}

std::string_view window_state(const WindowId& id, const WindowState& window, Time watermark) {
  if (window.retracted) return "retracted";
  if (id.end > watermark) return "open";
  return window.corrected ? "corrected" : "closed";
}

void write_totals(const Replay& replay, detail::JsonWriter& json) {
  json.field("arrived", replay.fates.size());
  json.field("counted", std::ranges::count(replay.fates, Fate::counted));
  json.field("corrected", std::ranges::count(replay.fates, Fate::corrected));
  json.field("late", std::ranges::count(replay.fates, Fate::late));
  json.field("partlyLate", std::ranges::count(replay.fates, Fate::partly_late));
  json.field("results", replay.results);
  json.field("corrections", replay.corrections);
  json.field("retractions", replay.retractions);
  json.field("open", replay.open_windows);
}

}  // namespace

std::vector<std::string> common_keys(const Recording& recording, const View& view, std::size_t count) {
  if (view.key) return {*view.key};
  std::map<std::string_view, std::size_t> seen;
  // Runs of neighbours, since a fixed step could keep time with keys that take turns.
  constexpr std::size_t run = 100;
  const std::size_t step = run * sample_step(view.to - view.from, key_sample);
  for (std::size_t first = view.from; first < view.to; first += step) {
    for (std::size_t index = first; index < std::min(first + run, view.to); ++index) ++seen[recording.key(index)];
  }
  std::vector<std::pair<std::string_view, std::size_t>> ranked(seen.begin(), seen.end());
  std::ranges::stable_sort(ranked, [](const auto& left, const auto& right) { return left.second > right.second; });
  std::vector<std::string> keys;
  for (std::size_t rank = 0; rank < std::min(count, ranked.size()); ++rank) keys.emplace_back(ranked[rank].first);
  return keys;
}

WindowFilter visible_windows(const Recording& recording, const Scales& scales, const View& view) {
  const std::vector<std::string> keys = common_keys(recording, view, drawn_keys);
  WindowFilter filter{.keys = {keys.begin(), keys.end()},
                      .from = detail::plus_infinity,
                      .to = detail::minus_infinity,
                      .limit = drawn_windows};
  for (std::size_t index = view.from; index < view.to; ++index) {
    if (scales.is_outlier(recording.time(index))) continue;
    filter.from = std::min(filter.from, recording.time(index));
    filter.to = std::max(filter.to, recording.time(index));
  }
  if (filter.from > filter.to) {
    filter.from = scales.earliest;
    filter.to = scales.latest;
  }
  return filter;
}

void write_scene(const Recording& recording, const Choice& choice, const View& view, const WindowFilter& filter,
                 const Replay& replay, detail::JsonWriter& json) {
  json.field("delay", choice.delay);
  json.field("size", choice.size);
  json.field("hop", choice.hop);
  json.field("from", view.from);
  json.field("to", view.to);
  json.field("earliest", filter.from);
  json.field("latest", filter.to);
  json.field("watermark", replay.watermark);
  json.object_field("totals", [&] { write_totals(replay, json); });
  write_newest_record(recording, choice, view, replay, json);

  const Dots dots = choose_dots(recording, view, replay);
  json.field("sampled", dots.sampled);
  json.object_field("dots", [&] { write_dots(recording, dots, json); });
  json.objects_field("watermarks", watermark_samples(recording, view, replay.fates.size()), [&](std::size_t count) {
    json.field("x", recording.watermark(count, choice.delay));
    json.field("y", count);
  });

  json.list_field("keys", filter.keys, [&](const std::string& key) { json.value(key); });
  json.field("windowsDropped", replay.windows_dropped);
  json.objects_field("windows", replay.windows, [&](const auto& entry) {
    const auto& [id, window] = entry;
    json.field("key", id.key);
    json.field("start", id.start);
    json.field("end", id.end);
    json.field("count", window.count);
    json.field("sum", window.sum);
    json.field("state", window_state(id, window, replay.watermark));
    json.field("closesAt", arrivals_until(recording, choice.delay, id.end));
    json.field("forgottenAt", arrivals_until(recording, choice.delay, id.end + choice.lateness));
  });
}

}  // namespace weir::cli

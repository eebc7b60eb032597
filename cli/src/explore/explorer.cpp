#include "explore/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/error.hpp"

namespace weir::cli {
namespace {

constexpr std::size_t listed_keys = 50;
constexpr std::size_t curve_points = 12;

/// Round durations from about `low` to the first that reaches `high`.
std::vector<Duration> round_durations(Duration low, Duration high) {
  using namespace std::chrono_literals;
  std::vector<Duration> all;
  const auto add = [&](Duration unit, std::initializer_list<int> counts) {
    for (const int count : counts) all.push_back(unit * count);
  };
  add(1ms, {1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 750});
  add(1s, {1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45});
  add(1min, {1, 2, 3, 5, 10, 15, 20, 30, 45});
  add(1h, {1, 2, 3, 6, 12});
  add(24h, {1, 2, 3, 7, 14, 30, 90, 180, 365});
  while (all.back() < high) all.push_back(std::min(all.back() * 2, detail::longest_duration));
  return {std::ranges::lower_bound(all, low), std::ranges::lower_bound(all, high) + 1};
}

Duration event_span(const Recording& recording) {
  const WindowFilter whole = visible_windows(recording, {.from = 0, .to = recording.size(), .key = {}});
  return std::max<Duration>(whole.to - whole.from, std::chrono::seconds{1});
}

Duration duration_in(const detail::Query& query, const char* name) {
  const std::string text = query.required(name);
  const auto duration = parse_duration(text);
  if (!duration || *duration < Duration::zero()) {
    throw UsageError(fmt::format("{}: found '{}', expected a duration such as 250ms, 5s or 1h30m", name, text));
  }
  return *duration;
}

Choice choice_in(const detail::Query& query) {
  return {query.required("window"), duration_in(query, "delay"), duration_in(query, "lateness")};
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (word.find_first_not_of(plain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + '\'';
}

void write_stops(std::string_view name, const std::vector<Duration>& stops, detail::JsonWriter& json) {
  json.list_field(name, stops, [&](Duration stop) { json.value(format_duration(stop)); });
}

}  // namespace

Explorer::Explorer(const detail::JobDefinition& job, ExploreOptions options, const Recording& recording, bool generated,
                   std::stop_token stop)
    : options_(std::move(options)),
      recording_(recording),
      generated_(generated),
      replayer_(job, options_.params, recording, std::move(stop)) {
  const Duration span = event_span(recording);
  sizes_ = round_durations(span / 2000, span);
  first_size_ = *std::ranges::lower_bound(sizes_, span / 16);
  const Duration worst = recording.worst_disorder() > Duration::zero() ? recording.worst_disorder() : first_size_;
  delays_ = round_durations(worst / 100, worst);
  delays_.insert(delays_.begin(), Duration::zero());
}

detail::Routes Explorer::routes() {
  return {{"/api/file", [this](const detail::Query&) { return file(); }},
          {"/api/scene", [this](const detail::Query& query) { return scene(query); }},
          {"/api/next", [this](const detail::Query& query) { return next_straggler(query); }},
          {"/api/curve", [this](const detail::Query& query) { return curve(query); }}};
}

std::string Explorer::param(std::string_view name, std::string otherwise) const {
  for (const auto& [given, value] : options_.params) {
    if (given == name) otherwise = value;
  }
  return otherwise;
}

std::string Explorer::command(const Choice& choice) const {
  std::string line = "weir run window --input " + shell_word("events=" + options_.file);
  const auto add = [&](std::string_view flag, const detail::Settings& pairs) {
    for (const auto& [name, value] : pairs) {
      line += fmt::format(" {} {}", flag, shell_word(fmt::format("{}={}", name, value)));
    }
  };
  add("--param", choice.applied_to(options_.params));
  add("--set", options_.settings);
  if (recording_.rejected() > 0) line += " --output rejected=rejected.jsonl";
  return line;
}

detail::Reply Explorer::file() const {
  detail::JsonWriter json;
  json.object([&] {
    json.field("name", options_.file);
    json.field("generated", generated_);
    json.field("records", recording_.size());
    json.field("rejected", recording_.rejected());
    json.field("rejection", recording_.rejection());
    json.field("worstDisorder", recording_.worst_disorder());
    json.field("window", param("window", "tumbling:" + format_duration(first_size_)));
    json.field("delay", param("delay", "0"));
    json.field("lateness", param("lateness", "0"));
    write_stops("sizes", sizes_, json);
    write_stops("delays", delays_, json);
    json.list_field("keys", common_keys(recording_, {.from = 0, .to = recording_.size(), .key = {}}, listed_keys),
                    [&](const std::string& key) { json.value(key); });
  });
  return {json.take()};
}

detail::Reply Explorer::scene(const detail::Query& query) {
  const Choice choice = choice_in(query);
  const std::size_t size = recording_.size();
  const std::size_t arrived = std::min<std::size_t>(query.number("arrived", size), size);
  // The view turns like pages, so that the axes stand still while records arrive.
  const std::size_t page = std::clamp<std::size_t>(query.number("zoom", size), 1, size);
  const std::size_t from = std::min((std::max<std::size_t>(arrived, 1) - 1) / page * page, size - page);
  const View view{.from = from, .to = from + page, .key = query.text("key")};

  const std::scoped_lock turn(scene_turn_);
  const WindowFilter filter = visible_windows(recording_, view);
  const Replay replay = replayer_.replay(choice, arrived, filter);
  detail::JsonWriter json;
  json.object([&] {
    json.field("command", command(choice));
    write_scene(recording_, choice, view, filter, replay, json);
  });
  return {json.take()};
}

detail::Reply Explorer::next_straggler(const detail::Query& query) {
  const Choice choice = choice_in(query);
  const std::size_t size = recording_.size();
  const std::size_t arrived = std::min<std::size_t>(query.number("arrived", 0), size);
  const std::optional<std::string> key = query.text("key");

  const std::scoped_lock turn(scene_turn_);
  const std::vector<Fate> fates = replayer_.replay(choice, size, {}).fates;
  std::optional<std::size_t> found;
  for (std::size_t ahead = 0; ahead < size && !found; ++ahead) {
    const std::size_t index = (arrived + ahead) % size;
    if (fates[index] != Fate::counted && (!key || recording_.key(index) == *key)) found = index + 1;
  }
  detail::JsonWriter json;
  json.object([&] { json.field("arrived", found); });
  return {json.take()};
}

detail::Reply Explorer::curve(const detail::Query& query) {
  Choice choice{.window = query.required("window"), .lateness = duration_in(query, "lateness")};
  std::vector<Duration> delays;
  const std::size_t points = std::min(curve_points, delays_.size());
  delays.reserve(points);
  for (std::size_t point = 0; point < points; ++point) {
    delays.push_back(delays_[point * (delays_.size() - 1) / (points - 1)]);
  }

  const std::scoped_lock turn(curve_turn_);
  detail::JsonWriter json;
  json.object([&] {
    json.objects_field("points", delays, [&](Duration delay) {
      choice.delay = delay;
      json.field("delay", delay);
      json.field("late", replayer_.count_late(choice));
    });
  });
  return {json.take()};
}

}  // namespace weir::cli

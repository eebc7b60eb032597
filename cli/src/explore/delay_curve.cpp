#include "explore/delay_curve.hpp"

#include <algorithm>
#include <map>

namespace weir::cli {
namespace {

constexpr std::size_t curve_points = 12;

struct Losses {
  std::uint64_t late = 0;
  /// The late and the partly late.
  std::uint64_t incomplete = 0;
};

/// Remembers each delay that it has tried, since that may have taken a run.
class DelayTrials {
 public:
  DelayTrials(const Recording& recording, const Scales& scales, const Replayer& replayer, Choice choice)
      : recording_(recording), scales_(scales), replayer_(replayer), choice_(std::move(choice)) {}

  Losses at(Duration delay) {
    if (const auto known = tried_.find(delay); known != tried_.end()) return known->second;
    choice_.delay = delay;
    const std::vector<Fate> fates = replayer_.losses(choice_);
    Losses losses;
    for (std::size_t index = 0; index < fates.size(); ++index) {
      if (fates[index] == Fate::counted || scales_.is_outlier(recording_.time(index))) continue;
      ++losses.incomplete;
      if (fates[index] == Fate::late) ++losses.late;
    }
    return tried_[delay] = losses;
  }

  /// The fewest milliseconds at which `count` is 0. No delay loses more than a shorter one, so this bisects.
  Duration shortest_without(std::uint64_t Losses::* count) {
    using std::chrono::milliseconds;
    milliseconds too_short{-1};
    auto enough = std::chrono::ceil<milliseconds>(furthest_behind());
    for (const auto& [delay, losses] : tried_) {
      const auto whole = std::chrono::floor<milliseconds>(delay);
      if (losses.*count > 0) too_short = std::max(too_short, whole);
      if (losses.*count == 0) enough = std::min(enough, whole);
    }
    while (enough - too_short > milliseconds{1}) {
      const milliseconds middle = (too_short + enough) / 2;
      (at(middle).*count == 0 ? enough : too_short) = middle;
    }
    return enough;
  }

 private:
  /// An outlier that is ahead does count here, since it moves the watermark for all that follow.
  [[nodiscard]] Duration furthest_behind() const {
    Duration furthest{};
    for (std::size_t index = 1; index < recording_.size(); ++index) {
      const Time time = recording_.time(index);
      if (!scales_.is_outlier(time)) furthest = std::max(furthest, recording_.watermark(index, {}) - time);
    }
    return furthest;
  }

  const Recording& recording_;
  const Scales& scales_;
  const Replayer& replayer_;
  Choice choice_;
  std::map<Duration, Losses> tried_;
};

}  // namespace

void write_delay_curve(const Recording& recording, const Scales& scales, const Replayer& replayer, const Choice& choice,
                       detail::JsonWriter& json) {
  const std::size_t points = std::min(curve_points, scales.delays.size());
  std::vector<Duration> delays(points);
  for (std::size_t point = 0; point < points; ++point) {
    delays[point] = scales.delays[point * (scales.delays.size() - 1) / (points - 1)];
  }

  DelayTrials trials(recording, scales, replayer, choice);
  json.objects_field("points", delays, [&](Duration delay) {
    const Losses losses = trials.at(delay);
    json.field("delay", delay);
    json.field("late", losses.late);
    json.field("incomplete", losses.incomplete);
  });
  json.field("noneLateAt", format_duration(trials.shortest_without(&Losses::late)));
  json.field("noneLostAt", format_duration(trials.shortest_without(&Losses::incomplete)));
}

}  // namespace weir::cli

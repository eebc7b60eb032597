#include "reading/input_rules.hpp"

namespace weir::detail {
namespace {

std::optional<Duration> unless_off(std::optional<Duration> option) {
  return option == Duration::max() ? std::nullopt : option;
}

}  // namespace

InputRules::InputRules(const Plan& plan, std::size_t input) {
  const InputSpec& spec = plan.graph.inputs[input];
  const InputTuning& tuning = plan.tuning[input];
  const SourceTraits traits = spec.source->traits();
  const std::optional<Duration> chosen_delay = tuning.delay ? tuning.delay : spec.delay;
  by_clock = !spec.has_event_time();
  held = plan.recount || (!by_clock && !chosen_delay && traits.finite_files);
  endless = traits.endless;
  live = traits.live;
  rejects_exceptions = plan.reject_exceptions;
  delay = by_clock ? Duration{} : chosen_delay.value_or(std::chrono::seconds{5});
  idle = unless_off(tuning.idle ? tuning.idle : spec.idle);
  max_future = unless_off(tuning.max_future.value_or(traits.live ? std::chrono::minutes{1} : std::chrono::hours{24}));
}

}  // namespace weir::detail

#include "console_run.hpp"

#include <string>
#include <utility>

#include "console.hpp"

namespace weir::cli {

detail::Status run_on_console(detail::Plan plan, detail::RunSetup setup) {
  plan.warn = show_warning;
  plan.log = [](const std::string& line) { standard_error().say(line); };
  setup.on_listening = [](const std::string& url) { standard_error().say("weir: the live page is at " + url); };
  return detail::run_plan(std::move(plan), setup);
}

}  // namespace weir::cli

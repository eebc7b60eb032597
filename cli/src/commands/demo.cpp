#include "commands/commands.hpp"
#include "process.hpp"

namespace weir::cli {

void execute(const DemoCommand& command) {
  const StopSignals signals;
  play_demo(command.options, signals.token());
}

}  // namespace weir::cli

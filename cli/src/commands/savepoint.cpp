#include "weir/internal/savepoint.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "commands/commands.hpp"
#include "console.hpp"
#include "weir/internal/checkpoint_store.hpp"

namespace weir::cli {

void execute(const SavepointCommand& command) {
  using namespace std::chrono_literals;
  const auto give_up_at = std::chrono::steady_clock::now() + 10s;
  detail::take_savepoint(detail::system_files(), command.directory, command.target, [&] {
    std::this_thread::sleep_for(100ms);
    return detail::CheckpointStore::is_in_use(detail::system_files(), command.directory) &&
           std::chrono::steady_clock::now() < give_up_at;
  });
  standard_error().say(fmt::format("the savepoint is in {0}; start from it with --from {0}", command.target));
}

}  // namespace weir::cli

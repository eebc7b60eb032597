#include "weir/internal/savepoint.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "commands/commands.hpp"
#include "console.hpp"
#include "weir/internal/checkpoint_store.hpp"
#include "weir/internal/cluster_view.hpp"

namespace weir::cli {
namespace {

void take_from_directory(const std::string& directory, const std::string& target) {
  using namespace std::chrono_literals;
  const auto give_up_at = std::chrono::steady_clock::now() + 10s;
  detail::take_savepoint(detail::system_files(), directory, target, [&] {
    std::this_thread::sleep_for(100ms);
    return detail::CheckpointStore::is_in_use(detail::system_files(), directory) &&
           std::chrono::steady_clock::now() < give_up_at;
  });
}

}  // namespace

void execute(const SavepointCommand& command) {
  const auto& [address, name, settings] = command.cluster;
  if (command.paths.size() != (address.empty() ? 2U : 1U) || (address.empty() && !settings.empty()))
    throw UsageError("expected weir savepoint DIR TARGET, or weir savepoint --cluster ADDRESS --name NAME TARGET");
  const std::string& target = command.paths.back();
  address.empty() ? take_from_directory(command.paths.front(), target)
                  : detail::ClusterView(address, name, settings, show_warning).take_savepoint(target);
  standard_error().say(fmt::format("the savepoint is in {0}; start from it with --from {0}", target));
}

}  // namespace weir::cli

#include "weir/internal/savepoint.hpp"

#include <fmt/format.h>

#include <array>

#include "checkpoint/saved_checkpoint.hpp"

namespace weir::detail {
namespace {

/// Names the outputs that `now` does not show to have all the rows of `taken`.
std::vector<std::string> undelivered(const SavedJob& taken, const SavedJob& now) {
  std::vector<std::string> outputs;
  for (const SavedOutput& output : taken.outputs) {
    const SavedOutput* later = now.run_id == taken.run_id ? find_named(now.outputs, output.name) : nullptr;
    if (!output.commits.empty() && (later == nullptr || later->last_commit < output.commits.back().id))
      outputs.push_back(fmt::format("output '{}' has yet to take {} rows", output.name, output.pending_rows));
  }
  return outputs;
}

/// The outputs stay only to tell how many rows came before the savepoint.
void make_header_of_savepoint(SavedJob& saved) {
  saved.run_id = new_run_id();
  saved.savepoint.clear();
  saved.dropped_from_savepoint.clear();
  for (SavedOutput& output : saved.outputs) {
    output = {.name = output.name,
              .columns = output.columns,
              .state = {},
              .rows_committed = output.rows_committed + output.pending_rows};
  }
}

}  // namespace

void take_savepoint(FileSystem& files, const std::string& directory, const std::string& target,
                    const std::function<bool()>& wait) {
  const SavedCheckpoint taken(files, directory);
  SavedJob saved = taken.header;
  for (auto lacking = undelivered(saved, saved); !lacking.empty();) {
    const bool may_wait_again = wait();
    lacking = undelivered(saved, SavedCheckpoint(files, directory).header);
    if (lacking.empty() || may_wait_again) continue;
    throw Error(fmt::format(
        "cannot take a savepoint of '{}': {}. Try again once the job has committed them, as it does when it is stopped "
        "with SIGTERM",
        directory, fmt::join(lacking, ", and ")));
  }

  CheckpointStore savepoint(files, target, CheckpointStore::Access::write_savepoint);
  Manifest manifest;
  for (const auto& [name, chain] : taken.manifest().chains) {
    if (is_chain_of_rows(name)) continue;
    for (const Segment& segment : chain)
      manifest.chains[name].push_back(savepoint.add(std::array<std::string_view, 1>{taken.store.read(segment)}));
  }
  make_header_of_savepoint(saved);
  manifest.header = encode_header(saved);
  savepoint.publish(std::move(manifest));
}

}  // namespace weir::detail

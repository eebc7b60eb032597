// A checkpoint directory or a savepoint, opened to be looked at. Safe beside the running job.
#pragma once

#include <string>

#include "checkpoint/saved_job.hpp"

namespace weir::detail {

struct SavedCheckpoint {
  /// Throws Error if there is none.
  SavedCheckpoint(FileSystem& files, const std::string& directory)
      : is_savepoint(CheckpointStore::holds_savepoint(files, directory)),
        store(files, directory,
              is_savepoint ? CheckpointStore::Access::read_savepoint : CheckpointStore::Access::read_only) {
    if (!store.latest()) throw Error("'" + directory + "' holds no checkpoint");
    header = decode_header(manifest().header);
  }

  [[nodiscard]] const Manifest& manifest() const { return *store.latest(); }

  bool is_savepoint;
  /// It keeps its files open, so they stay readable while the job goes on.
  CheckpointStore store;
  SavedJob header;
};

}  // namespace weir::detail

// Describes a checkpoint directory or a savepoint without running its job.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weir/detail/codec.hpp"
#include "weir/detail/graph.hpp"
#include "weir/internal/file_system.hpp"

namespace weir::detail {

/// What `weir inspect` shows.
struct CheckpointReport {
  struct Input {
    std::string name;
    struct Partition {
      std::string name;
      std::uint64_t records = 0;
      Time watermark;
    };
    std::vector<Partition> partitions;
  };
  struct Operator {
    std::string name;
    Settings settings;
    Time watermark;
    std::uint64_t keys = 0;
    std::uint64_t bytes = 0;
  };
  struct Output {
    std::string name;
    std::uint64_t rows_committed = 0;
    std::uint64_t rows_pending = 0;
  };
  std::string job;
  std::uint64_t id = 0;
  Time taken_at;
  unsigned workers = 0;
  bool finished = false;
  std::uint64_t bytes_on_disk = 0;
  std::vector<Input> inputs;
  std::vector<Operator> operators;
  std::vector<Output> outputs;
  bool is_savepoint = false;
};

/// Reads and checks every byte of the checkpoint. Throws Error if there is none or it is not sound.
CheckpointReport inspect_checkpoint(FileSystem& files, const std::string& directory);

/// All that an operator holds for one key.
struct KeyReport {
  /// Text stands for itself, and any other key is its JSON.
  std::string key;
  /// As a checkpoint would hold it afresh.
  std::uint64_t bytes = 0;
  /// The rest is only for a key that was asked for.
  std::string json;
  std::vector<Time> timers;
  /// Of a `process`: its optional state as it is saved, with the shape of that.
  std::string state;
  Shape state_shape;
};

/// Calls `visit` for each of the operator's keys in no fixed order, or only for `key`. Throws UsageError, listing the
/// operators, if there is no such one.
void inspect_keys(FileSystem& files, const std::string& directory, const std::string& operator_name,
                  const std::optional<std::string>& key, const std::function<void(KeyReport)>& visit);

}  // namespace weir::detail

// Describes a checkpoint directory without running its job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
};

/// Reads and checks every byte of the checkpoint. Throws Error if there is none or it is not sound.
CheckpointReport inspect_checkpoint(FileSystem& files, const std::string& directory);

}  // namespace weir::detail

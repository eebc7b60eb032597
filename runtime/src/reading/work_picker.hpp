// Picks what to ask of the sources next, among all the inputs.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "reading/input_group.hpp"

namespace weir::detail {

/// Ready partitions go lowest watermark first. Dry ones are polled as they come due, and neither kind can keep the
/// other waiting. Guarded by the scheduler's lock.
class WorkPicker {
 public:
  /// `inputs` outlive it.
  WorkPicker(std::deque<Input>& inputs, const Sizes& sizes);

  [[nodiscard]] InputGroup& group_of(const Input& input) { return groups_[input.role.group]; }

  /// At most one is set.
  struct Work {
    /// Its source is to be asked for new partitions.
    Input* discovery = nullptr;
    PartitionState* partition = nullptr;
  };
  /// What it returns is not picked again until the answer has been passed to its input.
  Work pick(Uptime now);
  /// When `pick` will next find something, if nothing changes. `Uptime::min()` stands for now.
  Uptime next_work(Uptime now);

 private:
  struct Candidates {
    Input* discovery = nullptr;
    PartitionState* ready = nullptr;
    PartitionState* dry = nullptr;
    /// When something that is not yet due will be.
    Uptime later = Uptime::max();
  };

  Candidates find_candidates(Uptime now);

  std::deque<Input>& inputs_;
  /// By `InputRole::group`. Some are empty.
  std::vector<InputGroup> groups_;
  /// The inputs take turns to have a dry partition polled.
  std::size_t last_polled_input_ = 0;
  std::size_t polls_in_a_row_ = 0;
};

}  // namespace weir::detail

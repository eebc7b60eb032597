// Loads one lane of one operator from a checkpoint, a segment at a time, so that the state is never held twice.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "weir/detail/codec.hpp"
#include "weir/detail/stage.hpp"
#include "weir/internal/checkpoint_store.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {

/// Calls `visit(group, entries)` for each run of a state segment. Throws if it is malformed.
void for_each_run(std::string_view segment, const std::function<void(std::size_t, std::string_view)>& visit);

/// What a lane starts from. Belongs to the lane.
struct LaneLoader {
  /// (saved, wanted), where the job's types have changed.
  using Conversion = std::shared_ptr<const std::pair<Shape, Shape>>;
  struct Part {
    PinnedSegment segment;
    StatePart::Lifetime lifetime;
    Conversion conversion;
    /// If set, it holds no state but parcels for that inlet, which were on their way between shards.
    std::optional<std::size_t> inlet;
  };

  [[nodiscard]] bool done() const { return parts.empty(); }
  void load_next(const OperatorFactory& factory, Operator& loaded, OperatorState& state, const Plan& plan,
                 std::size_t lane);

  /// The watermark that the operator had been told, and how far it had emitted.
  Time watermark = minus_infinity;
  ResumePoint resume_point;
  Time last_time = minus_infinity;
  /// Oldest first. They may also hold other lanes' key groups.
  std::deque<Part> parts;
};

}  // namespace weir::detail

// The interface between the compiled runtime and a job's templates: one virtual call a batch.
//
// A stage runs as one lane on each worker. A stateful operator is split in two: its `Sender` runs in the lanes of
// the stage before it and files records into parcels by key, and its `Operator` owns the state of a range of keys.
// Every object here belongs to one lane, and so to one thread. Factories are shared and immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/detail/codec.hpp"
#include "weir/detail/lateness.hpp"
#include "weir/detail/stamp.hpp"
#include "weir/detail/state/operator_state.hpp"

namespace weir::detail {

/// No batch is larger, so that one passes through a stage's steps inside the first-level cache.
inline constexpr std::size_t batch_capacity = 256;

/// The input that a batch's records were read from.
class Origin {
 public:
  virtual ~Origin() = default;
  virtual std::string where(const Place& place) = 0;
  virtual std::string text(const Place& place) = 0;
  virtual std::string original_json(const Place& place) = 0;
  /// The `Meta` of each record of the batch in hand.
  virtual const Meta* stamp_records() = 0;

  struct Bounds {
    /// No record of the batch in hand is earlier or later than these, or was read under a higher watermark.
    Time earliest;
    Time latest;
    Time watermark;
  };
  Bounds bounds{};
};

/// Borrowed for the length of one call.
struct Batch {
  /// One for each record.
  [[nodiscard]] const Meta* meta() const { return stamped != nullptr ? stamped : origin->stamp_records(); }

  const void* values = nullptr;
  /// Null for an input's batch that is stamped only if a step asks, since for some steps its bounds are enough.
  const Meta* stamped = nullptr;
  std::size_t size = 0;
  /// Null for rows that an operator made.
  Origin* origin = nullptr;
};

/// Call it while handling an exception from a user's function: it throws it again with the record's place.
[[noreturn]] void fail_at(const Batch& batch, std::size_t index);
[[noreturn]] void fail_at(Time event_time);

class Step {
 public:
  virtual ~Step() = default;
  virtual void push(const Batch& batch) = 0;
};

class StepFactory {
 public:
  virtual ~StepFactory() = default;
  virtual std::unique_ptr<Step> make(Step& next) const = 0;
  /// Whether it may make several records of one. They follow each other with the same stamp, until the runtime
  /// numbers them where their order could be lost.
  [[nodiscard]] virtual bool multiplies() const = 0;
};

/// What goes to the `late` output.
struct OriginalRecord {
  std::string where;
  std::string json;
};
WEIR_RECORD(OriginalRecord, where, json)

/// The runtime, as an operator and its senders see it.
class OperatorContext {
 public:
  virtual ~OperatorContext() = default;
  /// It outlives the operator. Senders use only its memory.
  virtual OperatorState& state() = 0;
  [[nodiscard]] virtual const Lateness& lateness() const = 0;
  /// How many rows, or keys, an operator handles before it lets its worker do something else.
  [[nodiscard]] virtual std::size_t work_quantum() const = 0;
  /// The bytes that a sender may hold to save work.
  [[nodiscard]] virtual std::size_t cache_budget() const = 0;
  /// Whether its rows reach an output in which a row replaces the last with its key.
  [[nodiscard]] virtual bool is_upserted() const = 0;
  /// Whether the run is a recount with `--replace`, which writes only final rows.
  [[nodiscard]] virtual bool is_replacing() const = 0;
  virtual void warn(const std::string& text) = 0;

  /// Empty if no `late` output is bound. Of a row that an operator made, it has no `json`.
  virtual OriginalRecord describe(const Batch& batch, std::size_t index) = 0;
  virtual void report_late(const Stamp& stamp, OriginalRecord record) = 0;
  virtual void count_partly_late() = 0;
  virtual void count_correction() = 0;
};

/// Records on their way from a sender to one lane. The runtime pools them.
class Parcel {
 public:
  virtual ~Parcel() = default;
  [[nodiscard]] virtual bool empty() const = 0;
  virtual void clear() = 0;
  /// These two take a parcel to another shard, as entries of the shape `StateShapes::parcels`. `load` adds to it.
  virtual void save(StateWriter& writer) const = 0;
  virtual void load(std::string_view entries) = 0;
};

class Sender : public Step {
 public:
  /// Moves into the parcels all that the operator needs before it may see `watermark`.
  virtual void flush(Time /*watermark*/) {}
  /// How many keys, or parts of them, it holds.
  [[nodiscard]] virtual std::size_t entries() const { return 0; }
};

/// An operator's logic, over the parts of state that it has made from its context.
///
/// `accept` and `advance` do a bounded piece of work, and until one returns true it is called again with the same
/// arguments. The exception is a barrier that has waited a moment for them: the operator is then given the parcels
/// before that barrier with `set_aside`, is saved, and goes on from there with a frontier that may be higher.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual bool accept(std::size_t inlet, Parcel& parcel) = 0;
  /// As `accept`, but all at once and with no rows. It may follow an `accept` of the same parcel that returned false.
  virtual void set_aside(std::size_t inlet, Parcel& parcel) = 0;
  /// No record with a stamp below `frontier` is still to come. `last_time` is the highest event time so far.
  virtual bool advance(const Stamp& frontier, Time last_time) = 0;
  /// After an `advance` that returned false: a watermark to resume from if it were saved now, or none if it must first
  /// go on. Minus infinity stands for that of the last `advance` that returned true.
  [[nodiscard]] virtual std::optional<Time> resume_point() const { return minus_infinity; }
};

struct StateShapes {
  Shape key;
  Shape entry;
  Shape transient;
  /// One for each inlet. Empty if the operator's records stay in the lane that made them.
  std::vector<Shape> parcels;
};

class OperatorFactory {
 public:
  virtual ~OperatorFactory() = default;
  [[nodiscard]] virtual std::unique_ptr<Parcel> make_parcel(std::size_t inlet) const = 0;
  /// `parcels` has one for each lane, of all the shards in a cluster. The runtime swaps them between calls.
  virtual std::unique_ptr<Sender> make_sender(std::size_t inlet, std::span<Parcel* const> parcels,
                                              OperatorContext& context) const = 0;
  virtual std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const = 0;
  [[nodiscard]] virtual StateShapes shapes() const = 0;
  [[nodiscard]] virtual std::size_t output_count() const { return 1; }
  /// Whether it emits up to its watermark and corrects those rows within its lateness, as a window does. Any other
  /// operator passes on its horizon as the watermark.
  [[nodiscard]] virtual bool corrects() const { return false; }
};

}  // namespace weir::detail

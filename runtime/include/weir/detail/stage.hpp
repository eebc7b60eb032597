// The interface between the compiled runtime and a job's templates: one virtual call a batch.
//
// A stage runs as one lane on each worker. A stateful operator is split in two: its `Sender` runs in the lanes of
// the stage before it and files records into parcels by key, and its `Operator` owns the state of a range of keys.
// Every object here belongs to one lane, and so to one thread. Factories are shared and immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/detail/codec.hpp"
#include "weir/detail/stamp.hpp"

namespace weir::detail {

/// No batch is larger, so that one passes through a stage's steps inside the first-level cache.
inline constexpr std::size_t batch_capacity = 256;

/// State is stored by key group, so that a restart can deal the groups to another number of workers.
inline constexpr std::size_t key_groups = 1024;

constexpr std::size_t group_of(std::uint64_t key_hash) { return key_hash % key_groups; }
constexpr std::size_t lane_of_group(std::size_t group, std::size_t lanes) { return group * lanes / key_groups; }

/// The input that a batch's records were read from.
class Origin {
 public:
  virtual ~Origin() = default;
  virtual std::string where(const Place& place) = 0;
  virtual std::string original_json(const Place& place) = 0;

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
  const void* values = nullptr;
  const Meta* meta = nullptr;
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
  /// Empty if no `late` output is bound.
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
};

struct StateSize {
  std::size_t entries = 0;
  /// What keys and values hold on the heap is estimated from a sample.
  std::size_t bytes = 0;
};

class Sender : public Step {
 public:
  /// Moves into the parcels all that the operator needs before it may see `watermark`.
  virtual void flush(Time /*watermark*/) {}
  [[nodiscard]] virtual StateSize size() const { return {}; }
};

/// Collects one lane's saved state by key group.
class StateWriter {
 public:
  StateWriter(std::size_t first_group, std::size_t group_count) : first_group_(first_group), groups_(group_count) {}

  /// Where to write one entry.
  ByteWriter& entry(std::uint64_t key_hash) {
    ++entries_;
    return groups_[group_of(key_hash) - first_group_];
  }

  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] std::size_t bytes() const;
  /// A table of contents, then each group's bytes. Valid until the next `entry` or `clear`.
  std::vector<std::string_view> parts();
  void clear();

 private:
  std::size_t first_group_;
  std::vector<ByteWriter> groups_;
  ByteWriter contents_;
  std::size_t entries_ = 0;
};

/// `accept` and `advance` do a bounded piece of work. Until one returns true it is called again with the same
/// arguments, and nothing else is called but `size`. `advance` follows every `accept`.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual bool accept(std::size_t inlet, Parcel& parcel) = 0;
  /// No record with a stamp below `frontier` is still to come. Once its watermark is plus infinity, `last_time` is
  /// the highest event time that was read.
  virtual bool advance(const Stamp& frontier, Time last_time) = 0;
  [[nodiscard]] virtual StateSize size() const = 0;

  /// Entries added, changed or removed since the last `save`.
  [[nodiscard]] virtual std::size_t changed_entries() const = 0;
  /// Writes every entry, or those that changed. A later entry for a key replaces an earlier one.
  virtual void save(StateWriter& out, bool everything) = 0;
  /// Writes the short-lived state, such as waiting stragglers, that each checkpoint holds afresh.
  virtual void save_transient(StateWriter& /*out*/) {}

  /// A restore calls `resume_at`, and then reads entries one at a time, oldest first.
  virtual void resume_at(Time watermark) = 0;
  virtual void load_entry(ByteReader& in) = 0;
  virtual void load_transient(ByteReader& /*in*/) {}
};

struct StateShapes {
  Shape key;
  Shape entry;
  Shape transient;
};

class OperatorFactory {
 public:
  virtual ~OperatorFactory() = default;
  [[nodiscard]] virtual std::unique_ptr<Parcel> make_parcel(std::size_t inlet) const = 0;
  /// `parcels` has one for each lane. The runtime swaps them between calls.
  virtual std::unique_ptr<Sender> make_sender(std::size_t inlet, std::span<Parcel* const> parcels,
                                              OperatorContext& context) const = 0;
  virtual std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const = 0;
  [[nodiscard]] virtual StateShapes shapes() const = 0;
  [[nodiscard]] virtual std::size_t output_count() const { return 1; }
  /// How far the watermark that it passes on is behind its own.
  [[nodiscard]] virtual Duration lag() const { return {}; }
};

}  // namespace weir::detail

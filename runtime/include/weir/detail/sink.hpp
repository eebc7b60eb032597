// How the runtime writes an output, in two steps. Workers encode rows into bytes, which the runtime holds and
// saves in the checkpoint. Once that is durable the sink commits them; after a crash it is asked to again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "weir/detail/port.hpp"
#include "weir/detail/stamp.hpp"
#include "weir/pending.hpp"

namespace weir::detail {

/// `count` records, `Schema::stride` bytes apart, each with its event time in `meta`. A correction or retraction
/// has the stamp of the straggler that caused it.
struct Rows {
  const std::byte* data = nullptr;
  const Meta* meta = nullptr;
  std::size_t count = 0;
  /// Otherwise only stateless steps lie between them and an input, and their stamps are their records'.
  bool follow_an_operator = false;
};

/// `[from, to)`.
struct TimeSpan {
  Time from;
  Time to;
};

struct SinkResume {
  /// `Sink::state()` as it was after the commit `last_commit`.
  std::string state;
  /// The last commit known to have completed; 0 if none.
  std::uint64_t last_commit = 0;
  /// If not 0, the first `commit` after `open` has this id. It may already have happened, in whole or in part.
  std::uint64_t pending_commit = 0;
  /// Of that one commit. More may wait behind it.
  std::uint64_t pending_bytes = 0;
};

struct SinkStart {
  Port port;
  /// Random, made at a fresh start and kept by restarts: it tells this job's commits from an earlier life's.
  std::string run_id;
  /// Absent on a fresh start.
  std::optional<SinkResume> resume;
  /// `--replace`: only rows of this span arrive. A table swaps them for its own at `close(true)`, in one transaction.
  std::optional<TimeSpan> replace;
  /// A fresh start that takes its state from a savepoint. It must not replace rows that came before that.
  bool from_savepoint = false;
};

/// Ends the refusal of an output that holds rows which the checkpoint does not know of.
inline constexpr const char* how_to_go_back =
    ". To go back to an earlier state, start from a savepoint with --from and a new checkpoint directory";

/// The order of calls is `check`, `open`, any number of `commit`, `close`; after a failure, only the destructor.
/// All but `encode` are called by one thread at a time, never a worker, and may wait. Each output has a thread of its
/// own, so one that waits holds up no other.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Whether a row with a key replaces the last with that key, so that their order decides what is left.
  [[nodiscard]] virtual bool upserts() const { return true; }
  /// Throws if the output cannot be written, or does not agree with `start.resume`. Changes nothing: every sink is
  /// checked before any is opened.
  virtual void check(const SinkStart& start) = 0;
  virtual void open() = 0;
  /// Appends the rows to `out` in the sink's own form, which checkpoints store, so it must stay readable by later
  /// versions. `out` may hold earlier batches. Called after `open` by many workers at once, and beside `commit`.
  virtual void encode(const Rows& rows, std::string& out) const = 0;
  /// Makes the rows visible; under checkpoints also durable, and once only. Never called with none. Without
  /// checkpoints it is called as soon as rows are there and the last call has returned.
  virtual void commit(Pending& rows) = 0;
  /// Saved in the next checkpoint. Called after `open` and after each `commit`.
  [[nodiscard]] virtual std::string state() const { return {}; }
  /// The last `state` is durable, so no commit so far can come again. Without checkpoints, it follows every commit.
  virtual void state_is_saved() {}

  /// If it has one, the sink is told when the output's watermark, less any lateness, reaches a multiple of it.
  [[nodiscard]] virtual std::optional<Duration> watermark_step() const { return std::nullopt; }
  /// As `encode`, for that multiple or for infinity. The bytes are committed after all the rows from before it.
  virtual void encode_watermark(Time /*watermark*/, std::string& /*out*/) const {}

  /// `finished`: the inputs ended, as opposed to the job being stopped. After a crash `close(true)` may come again.
  virtual void close(bool /*finished*/) {}
};

}  // namespace weir::detail

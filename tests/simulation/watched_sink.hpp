// Stands between the engine and a real sink, to check what a sink is promised and to make it wait. One thread only.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "weir/detail/sink.hpp"

namespace weir::simulation {

/// What one output has been through, in all of a job's processes.
struct SinkLog {
  std::uint64_t last_id = 0;
  std::string last_bytes;
  std::uint64_t openings = 0;
  std::uint64_t commits = 0;
  std::uint64_t repeated_commits = 0;
  /// Opened by the latest process, and not closed since.
  bool open = false;
  /// `close(true)` has returned since it was last opened.
  bool finished = false;
  /// A promise that was broken. Kept rather than thrown, since the engine would catch it.
  std::string broken;
};

class WatchedSink final : public detail::Sink {
 public:
  /// Called before and after each commit takes effect, and before the sink is closed. It may run other tasks, which
  /// is how a sink waits on one thread, and it may throw.
  using Wait = std::function<void(const detail::Port&)>;

  WatchedSink(std::shared_ptr<detail::Sink> sink, SinkLog& log, Wait wait)
      : sink_(std::move(sink)), log_(log), wait_(std::move(wait)) {
    log_.open = false;
  }

  /// As a table does, so that the order of a keyed output's rows is part of the answer.
  [[nodiscard]] bool upserts() const override { return true; }

  void check(const detail::SinkStart& start) override {
    port_ = start.port;
    sink_->check(start);
  }

  void open() override {
    sink_->open();
    ++log_.openings;
    log_.open = true;
    log_.finished = false;
  }

  void encode(const detail::Rows& rows, std::string& out) const override { sink_->encode(rows, out); }
  [[nodiscard]] std::string state() const override { return sink_->state(); }
  void state_is_saved() override { sink_->state_is_saved(); }
  [[nodiscard]] std::optional<Duration> watermark_step() const override { return sink_->watermark_step(); }
  void encode_watermark(Time watermark, std::string& out) const override { sink_->encode_watermark(watermark, out); }

  void commit(Pending& rows) override {
    note(rows);
    wait_(port_);
    sink_->commit(rows);
    wait_(port_);
  }

  void close(bool finished) override {
    expect(log_.open, "was closed while it was not open");
    wait_(port_);
    sink_->close(finished);
    log_.open = false;
    log_.finished = finished;
  }

 private:
  void expect(bool holds, const char* otherwise) {
    if (!holds) log_.broken = "the output " + port_.name + " " + otherwise;
  }

  void note(Pending& rows) {
    std::string bytes;
    rows.read([&](std::string_view block) { bytes += block; });
    expect(log_.open, "got a commit while it was not open");
    expect(!bytes.empty(), "got an empty commit");
    expect(rows.id() >= log_.last_id, "got a commit older than its last");
    if (rows.id() == log_.last_id) {
      expect(!has_committed_, "got a commit twice from one process");
      expect(bytes == log_.last_bytes, "got its last commit again with other bytes");
      ++log_.repeated_commits;
    }
    ++log_.commits;
    has_committed_ = true;
    log_.last_id = rows.id();
    log_.last_bytes = std::move(bytes);
  }

  std::shared_ptr<detail::Sink> sink_;
  SinkLog& log_;
  Wait wait_;
  detail::Port port_;
  bool has_committed_ = false;
};

}  // namespace weir::simulation

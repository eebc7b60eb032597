// The rows that wait for a commit are stored as runs: a period's start in microseconds, a number of bytes, and those
// bytes. A run of no bytes says that the periods before its own are complete.
#include "files/output/rolled_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "files/output/rolled_files.hpp"
#include "files/output/row_form.hpp"
#include "weir/detail/codec.hpp"

namespace weir::detail {
namespace {

/// Begins the saved state. Its digit is the version of that and of the runs.
constexpr std::string_view rolled_state_tag = "roll1";

/// The format's name, the header line, the period and the files.
using RolledState = std::tuple<std::string, std::string, Duration, SavedRolledFiles>;

struct RunHeader {
  std::int64_t period = 0;
  std::uint64_t bytes = 0;
};

class RolledSink final : public Sink {
 public:
  RolledSink(std::string path, Format format, Duration period, SinkFiles files)
      : path_(std::move(path)), format_(std::move(format)), period_(period), files_(path_, period, files) {}

  [[nodiscard]] bool upserts() const override { return false; }
  [[nodiscard]] std::optional<Duration> watermark_step() const override { return period_; }

  void check(const SinkStart& start) override {
    kind_ = start.port.kind;
    stride_ = start.port.schema.stride;
    encoder_ = format_->make_row_encoder(start.port.schema);
    header_ = encoder_->header();
    files_.check(start, start.resume ? std::optional(saved_files(start.resume->state)) : std::nullopt,
                 header_.empty() ? "" : header_ + '\n');
  }

  void open() override {
    files_.open();
    files_.rename_complete_files();
  }

  void encode(const Rows& rows, std::string& out) const override {
    for (std::size_t first = 0, end = 0; first < rows.count; first = end) {
      const Time period = floor_to_step(filing_time(rows, first), period_);
      const auto is_in_period = [&](Time time) { return time >= period && time < period + period_; };
      for (end = first + 1; end < rows.count && is_in_period(filing_time(rows, end));) ++end;
      const std::size_t start = out.size();
      out.append(sizeof(RunHeader), '\0');
      encoder_->append_batch(rows.data + first * stride_, end - first, out);
      const RunHeader header{period.time_since_epoch().count(), out.size() - start - sizeof(RunHeader)};
      std::memcpy(&out[start], &header, sizeof header);
    }
  }

  void encode_watermark(Time watermark, std::string& out) const override {
    const RunHeader header{watermark.time_since_epoch().count(), 0};
    out.append(reinterpret_cast<const char*>(&header), sizeof header);
  }

  void commit(Pending& rows) override {
    rows.read([&](std::string_view block) {
      for (ByteReader runs(block); !runs.done();) {
        RunHeader header;
        std::memcpy(&header, runs.take(sizeof header).data(), sizeof header);
        const Time period{Duration(header.period)};
        header.bytes > 0 ? files_.add_rows(period, runs.take(header.bytes)) : files_.complete(period);
      }
    });
    files_.end_commit();
  }

  [[nodiscard]] std::string state() const override {
    return std::string(rolled_state_tag) + to_bytes(RolledState(format_->name(), header_, period_, files_.save()));
  }

  void state_is_saved() override { files_.rename_complete_files(); }
  void close(bool /*finished*/) override { files_.close(); }

 private:
  /// A straggler's own period may be complete, and a bad record has no time at all.
  [[nodiscard]] Time filing_time(const Rows& rows, std::size_t index) const {
    const Meta& meta = rows.meta[index];
    if (kind_ == OutputKind::rows)
      return rows.follow_an_operator ? meta.time : std::max(meta.time, meta.stamp.watermark);
    return meta.stamp.watermark == minus_infinity ? Time() : meta.stamp.watermark;
  }

  [[nodiscard]] SavedRolledFiles saved_files(std::string_view state) const {
    const auto refuse = [&](const std::string& why) { refuse_resumed_output(path_, why); };
    if (!state.starts_with(rolled_state_tag)) refuse("the rows so far did not go to rolled files");
    auto [format, header, period, files] = from_bytes<RolledState>(state.substr(rolled_state_tag.size()));
    RowForm{format_->name(), header_}.require_same_as({format, header}, path_);
    if (period != period_)
      refuse(fmt::format("roll was {}, and is now {}", format_duration(period), format_duration(period_)));
    return files;
  }

  std::string path_;
  Format format_;
  Duration period_;
  RolledFiles files_;
  OutputKind kind_ = OutputKind::rows;
  std::size_t stride_ = 0;
  std::unique_ptr<RowEncoder> encoder_;
  std::string header_;
};

}  // namespace

std::unique_ptr<Sink> make_rolled_sink(std::string path, Format format, Duration period, SinkFiles files) {
  return std::make_unique<RolledSink>(std::move(path), std::move(format), period, files);
}

}  // namespace weir::detail

// One lane's means of reading one input: decodes a chunk, checks its times, and stamps its records.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "reading/scheduler.hpp"
#include "weir/detail/stage.hpp"

namespace weir::detail {

/// Belongs to one lane, and holds one chunk at a time.
class ChunkReader final : public Origin {
 public:
  ChunkReader(const Input& input, const Clock& clock, DisorderMetrics& disorder);

  Chunk& chunk() { return *chunk_; }
  /// Decodes what `Partition::take` has put in the chunk, if anything.
  ChunkSummary decode(const Taken& taken);
  /// In the order read.
  std::vector<RejectedRecord>& bad_records() { return decoded_.bad; }
  /// For each of those, the watermark that it was read under.
  [[nodiscard]] std::vector<Time> watermarks_of_bad_records(const ChunkStart& start) const;
  /// Pushes the good records into `head`, a batch at a time.
  void push(const ChunkStart& start, Step& head);

  std::string where(const Place& place) override { return chunk_->where(place.position - first_position_); }
  std::string text(const Place& place) override { return chunk_->text(place.position - first_position_); }
  std::string original_json(const Place& place) override {
    return chunk_->original_json(place.position - first_position_);
  }
  const Meta* stamp_records() override;

 private:
  struct BatchInHand {
    ChunkStart start;
    std::size_t first = 0;
    std::size_t count = 0;
    bool is_stamped = false;
  };

  [[nodiscard]] Time time_of(std::size_t index) const {
    return *reinterpret_cast<const Time*>(times_ + index * time_stride_);
  }
  void locate_times();
  void find_times_one_by_one();
  Time check_times();
  Time reject_wrong_times(Time now);
  [[nodiscard]] Duration delay() const;
  /// Finds the batch's bounds, and counts its disorder.
  void survey_batch();
  /// For a batch whose watermark is further on than its partition's own records have taken it.
  void count_overtaken();

  const Input& input_;
  const Clock& clock_;
  DisorderMetrics& disorder_;
  std::unique_ptr<Chunk> chunk_;
  std::unique_ptr<RecordBuffer> records_;
  Decoded decoded_;
  const std::byte* data_ = nullptr;
  std::size_t stride_;
  /// The first record's event time: in the record, or in `found_times_`.
  const std::byte* times_ = nullptr;
  std::size_t time_stride_;
  decltype(InputSpec::find_times) find_times_;
  std::vector<Time> found_times_;
  /// By index: why the time function has declared the record bad.
  std::map<std::size_t, std::string> declared_bad_;
  /// The indexes of decoded records whose time is wrong, ascending.
  std::vector<std::size_t> skipped_;
  std::uint64_t first_position_ = 0;
  BatchInHand batch_;
  std::array<Meta, batch_capacity> meta_;
};

}  // namespace weir::detail

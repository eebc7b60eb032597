#include "commits/row_buffers.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "weir/detail/assert.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t largest_block_bytes = std::size_t{256} << 10;

/// Returns how many bytes the sink added. The reader may yet commit the block, so a failure leaves nothing in it.
std::size_t encode_whole_batch(const Sink& sink, const Rows& rows, std::string& block) {
  const std::size_t before = block.size();
  try {
    sink.encode(rows, block);
    if (block.size() < before) throw Error("the sink's encode must append to its buffer, and has shortened it");
  } catch (...) {
    block.resize(before);
    throw;
  }
  return block.size() - before;
}

}  // namespace

RowBuffers::RowBuffers(std::size_t lanes, std::size_t byte_limit, bool checkpointed)
    : byte_limit_(byte_limit),
      block_bytes_(std::clamp<std::size_t>(byte_limit / (4 * lanes), 1, largest_block_bytes)),
      checkpointed_(checkpointed),
      lanes_(lanes),
      pool_(lanes, block_bytes_, 2 * byte_limit) {}

void RowBuffers::connect(TaskLoop& reader, std::span<TaskLoop* const> writers) {
  reader_ = &reader;
  writers_.assign(writers.begin(), writers.end());
}

void RowBuffers::write(std::size_t lane, std::uint64_t epoch, const Sink& sink, const Rows& rows) {
  assert_that(reader_ != nullptr, "rows reach only an output that is open");
  Lane& own = lanes_[lane];
  if (std::exchange(own.needs_turn, false)) own.turn = ++turns_;
  std::unique_lock lock(own.mutex);
  const bool news = append(lane, epoch, sink, rows);
  lock.unlock();
  if (news) reader_->wake();
}

bool RowBuffers::append(std::size_t lane, std::uint64_t epoch, const Sink& sink, const Rows& rows) {
  Lane& own = lanes_[lane];
  Epoch& shared = epochs_[slot(epoch)];
  Buffer& buffer = own.buffers[slot(epoch)][shared.side];
  if (!buffer.last_block_has_room) {
    buffer.blocks.push_back(pool_.take(lane));
    buffer.last_block_has_room = true;
  }
  RowBlock& block = *buffer.blocks.back();
  const std::size_t added = encode_whole_batch(sink, rows, block.bytes);
  if (added == 0) return false;

  const std::size_t size = block.bytes.size();
  const bool first = buffer.runs.empty();
  if (first || buffer.runs.back().block != &block || buffer.runs.back().turn != own.turn) {
    buffer.runs.push_back({.turn = own.turn, .block = &block, .begin = size - added});
  }
  buffer.runs.back().end = size;
  buffer.rows += rows.count;
  own.written_bytes.add(added);

  const bool commits_at_once = first && !checkpointed_;
  if (size + added < block_bytes_) return commits_at_once;
  buffer.last_block_has_room = false;
  buffer.filled_bytes += size;
  const std::uint64_t before = shared.filled_bytes.fetch_add(size);
  return commits_at_once || (2 * before < byte_limit_ && 2 * (before + size) >= byte_limit_);
}

std::uint64_t RowBuffers::held_bytes() const {
  const std::uint64_t taken = taken_bytes_.get();
  std::uint64_t written = 0;
  for (const Lane& lane : lanes_) written += lane.written_bytes.get();
  return written - std::min(written, taken);
}

void RowBuffers::take(std::uint64_t epoch, const std::function<void(const EncodedRows&)>& use) {
  gather(epoch);
  put_parts_in_order();
  EncodedRows rows{.parts = parts_, .rows = std::exchange(taken_.rows, 0)};
  for (const std::string_view part : parts_) rows.bytes += part.size();
  taken_bytes_.add(rows.bytes);
  if (rows.bytes > 0) use(rows);
  for (std::unique_ptr<RowBlock>& block : taken_.blocks) pool_.give_back(std::move(block));
  taken_.blocks.clear();
}

void RowBuffers::gather(std::uint64_t epoch) {
  Epoch& shared = epochs_[slot(epoch)];
  const std::size_t side = shared.side.fetch_xor(1);
  std::uint64_t filled = 0;
  for (Lane& lane : lanes_) {
    const std::lock_guard lock(lane.mutex);
    Buffer& buffer = lane.buffers[slot(epoch)][side];
    std::ranges::move(buffer.blocks, std::back_inserter(taken_.blocks));
    taken_.runs.insert(taken_.runs.end(), buffer.runs.begin(), buffer.runs.end());
    taken_.rows += std::exchange(buffer.rows, 0);
    filled += std::exchange(buffer.filled_bytes, 0);
    buffer.blocks.clear();
    buffer.runs.clear();
    buffer.last_block_has_room = false;
  }
  if (shared.filled_bytes.fetch_sub(filled) < byte_limit_) return;
  for (TaskLoop* writer : writers_) writer->wake();
}

void RowBuffers::put_parts_in_order() {
  std::vector<Run>& runs = taken_.runs;
  // A stable sort would allocate.
  for (std::size_t index = 0; index < runs.size(); ++index) runs[index].position = index;
  std::ranges::sort(runs, {}, [](const Run& run) { return std::pair(run.turn, run.position); });
  parts_.clear();
  for (std::size_t first = 0, last = 0; first < runs.size(); first = ++last) {
    while (last + 1 < runs.size() && runs[last + 1].block == runs[first].block) ++last;
    parts_.emplace_back(runs[first].block->bytes.data() + runs[first].begin, runs[last].end - runs[first].begin);
  }
  runs.clear();
}

}  // namespace weir::detail

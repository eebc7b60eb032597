// Standard input, a pipe or a device, which is read as it arrives and cannot be rewound.

#include <fmt/format.h>

#include "files/input/file_partitions.hpp"
#include "files/input/record_reader.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

class PipePartition final : public FilePartition {
 public:
  PipePartition(const FileInput& shared, NamedFile named, const PartitionPosition* saved)
      : FilePartition(shared, std::move(named)),
        reader_(shared, name(), file().format, make_pipe_stream(file().path, shared.wake), false),
        ended_(saved != nullptr && saved->ended) {
    if (saved == nullptr) return;
    if (FilePosition::decode(saved->position, name()).place.offset > 0) {
      throw Error(fmt::format("{} is a pipe or a device, but the checkpoint was made while reading a file", name()));
    }
    shared.warn(ended_
                    ? fmt::format("{} had ended before the checkpoint, and is not read again", name())
                    : fmt::format("{} cannot be rewound to the checkpoint: all that arrives is taken as new", name()));
  }

  Taken take(Chunk& chunk, std::size_t max_records) override {
    if (ended_) return {.poll = Poll::ended};
    const Taken taken = reader_.take(FileChunk::records_of(chunk), max_records);
    if (!reader_.header_problem().empty() && !std::exchange(warned_of_header_, true)) {
      input().warn(fmt::format("{}: waiting for the header, since so far {}", name(), reader_.header_problem()));
    }
    return taken;
  }

  std::string position() override { return FilePosition{}.encode(); }

 private:
  RecordReader reader_;
  bool ended_;
  bool warned_of_header_ = false;
};

}  // namespace

std::unique_ptr<Partition> open_pipe(const FileInput& input, NamedFile file, const PartitionPosition* saved) {
  return std::make_unique<PipePartition>(input, std::move(file), saved);
}

}  // namespace weir::detail::decoding

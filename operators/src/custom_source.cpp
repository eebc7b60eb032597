#include "weir/detail/custom_source.hpp"

#include <fmt/format.h>

#include <map>

#include "weir/error.hpp"

namespace weir::detail {
namespace {

class CustomChunk final : public Chunk {
 public:
  CustomChunk(const ErasedSource& source, const Schema& schema)
      : source_(source), schema_(schema), records_(source.make_records()) {}

  /// Where the partition's records go, the first of them being its `first`.
  RecordBuffer& receive(const std::string& partition, std::uint64_t first) {
    // Taking the buffer back keeps one in use rather than two in turn, which matters to the cache.
    if (lent_to_ != nullptr) source_.swap(*records_, *std::exchange(lent_to_, nullptr));
    partition_ = &partition;
    first_ = first;
    return *records_;
  }
  void set_count(std::size_t count) { count_ = count; }

  void decode(Decoded& out) override {
    source_.swap(*records_, out.records);
    lent_to_ = &out.records;
    out.count = count_;
    decoded_ = out.records.reserve(count_);
  }

  [[nodiscard]] std::string where(std::size_t index) override {
    return fmt::format("{}:{}", *partition_, first_ + index + 1);
  }
  [[nodiscard]] std::string text(std::size_t index) override { return original_json(index); }
  [[nodiscard]] std::string original_json(std::size_t index) override {
    std::string json;
    append_json_record(schema_, decoded_ + index * schema_.stride, json);
    return json;
  }

 private:
  const ErasedSource& source_;
  const Schema& schema_;
  std::unique_ptr<RecordBuffer> records_;
  RecordBuffer* lent_to_ = nullptr;
  const std::byte* decoded_ = nullptr;
  const std::string* partition_ = nullptr;
  std::uint64_t first_ = 0;
  std::size_t count_ = 0;
};

/// Its saved position is the number of records read, and then the source's own text.
class CustomPartition final : public Partition {
 public:
  using Position = std::pair<std::uint64_t, std::string>;

  CustomPartition(ErasedSource& source, const std::string& input, std::uint32_t number)
      : source_(source), name_(fmt::format("{}[{}]", input, number)), number_(number) {}

  [[nodiscard]] std::uint32_t number() const override { return number_; }
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string position() override { return to_bytes(Position{read_, source_.position(number_)}); }
  [[nodiscard]] Extent extent() const override { return {.read = read_}; }

  void seek(std::string_view saved) {
    const auto [read, own] = from_bytes<Position>(saved);
    read_ = read;
    source_.seek(number_, own);
  }

  Taken take(Chunk& erased, std::size_t max_records) override {
    auto& chunk = static_cast<CustomChunk&>(erased);
    const Read read = source_.read(number_, chunk.receive(name_, read_), max_records);
    if (read.count > max_records || (read.poll == Poll::records) != (read.count > 0)) {
      throw Error(fmt::format(
          "{}: the source's read gave a count of {}; it is from 1 to {} with Poll::records, and otherwise 0", name_,
          read.count, max_records));
    }
    chunk.set_count(read.count);
    read_ += read.count;
    return {read.poll, read.count, read.watermark};
  }

 private:
  ErasedSource& source_;
  std::string name_;
  std::uint32_t number_;
  std::uint64_t read_ = 0;
};

class SourceAdapter final : public Source {
 public:
  SourceAdapter(std::unique_ptr<ErasedSource> source, Schema schema)
      : source_(std::move(source)), schema_(std::move(schema)) {}

  [[nodiscard]] SourceTraits traits() const override { return {}; }
  std::unique_ptr<Chunk> make_chunk() override { return std::make_unique<CustomChunk>(*source_, schema_); }

  Partitions open(const SourceStart& start) override {
    source_->open(start.wake);
    std::map<std::uint32_t, const PartitionPosition*> positions;
    for (const PartitionPosition& saved : start.saved) positions.emplace(saved.number, &saved);
    Partitions partitions;
    for (std::uint32_t number = 0; number < source_->partitions(); ++number) {
      if (!start.port.shard.owns(number)) continue;
      auto partition = std::make_unique<CustomPartition>(*source_, start.port.name, number);
      if (const auto found = positions.find(number); found != positions.end()) {
        const PartitionPosition& saved = *found->second;
        if (saved.name != partition->name())
          throw Error(fmt::format("{} was being read, not the job's own source", saved.name));
        partition->seek(saved.position);
      }
      partitions.push_back(std::move(partition));
    }
    return partitions;
  }

 private:
  std::unique_ptr<ErasedSource> source_;
  Schema schema_;
};

}  // namespace

std::shared_ptr<Source> adapt_source(std::unique_ptr<ErasedSource> source, Schema schema) {
  return std::make_shared<SourceAdapter>(std::move(source), std::move(schema));
}

}  // namespace weir::detail

// Presents a user's typed source to the runtime.
#pragma once

#include <memory>
#include <vector>

#include "weir/detail/schema_of.hpp"
#include "weir/detail/source.hpp"
#include "weir/source.hpp"

namespace weir::detail {

template <class T>
class RecordBufferOf final : public RecordBuffer {
 public:
  static std::unique_ptr<RecordBuffer> make() { return std::unique_ptr<RecordBuffer>(new RecordBufferOf()); }

  std::byte* reserve(std::size_t count) override {
    if (values.size() < count) values.resize(count);
    return reinterpret_cast<std::byte*>(values.data());
  }

  std::vector<T> values;
};

/// A `weir::Source<T>` without its `T`. `RecordBuffer`s are always that type's.
class ErasedSource {
 public:
  virtual ~ErasedSource() = default;
  [[nodiscard]] virtual std::size_t partitions() const = 0;
  virtual void open(std::function<void()> wake) = 0;
  virtual Read read(std::size_t partition, RecordBuffer& into, std::size_t max_records) = 0;
  [[nodiscard]] virtual std::string position(std::size_t partition) const = 0;
  virtual void seek(std::size_t partition, std::string_view position) = 0;
  [[nodiscard]] virtual std::unique_ptr<RecordBuffer> make_records() const = 0;
  virtual void swap(RecordBuffer& one, RecordBuffer& other) const = 0;
};

/// `schema` has every field of the record, for the `late` and `rejected` outputs.
std::shared_ptr<Source> adapt_source(std::unique_ptr<ErasedSource> source, Schema schema);

template <class T>
class CustomSource final : public ErasedSource {
 public:
  explicit CustomSource(std::unique_ptr<weir::Source<T>> source) : source_(std::move(source)) {}

  [[nodiscard]] std::size_t partitions() const override { return source_->partitions(); }
  void open(std::function<void()> wake) override { source_->open(std::move(wake)); }
  Read read(std::size_t partition, RecordBuffer& into, std::size_t max_records) override {
    return source_->read(partition, {reinterpret_cast<T*>(into.reserve(max_records)), max_records});
  }
  [[nodiscard]] std::string position(std::size_t partition) const override { return source_->position(partition); }
  void seek(std::size_t partition, std::string_view position) override { source_->seek(partition, position); }
  [[nodiscard]] std::unique_ptr<RecordBuffer> make_records() const override { return RecordBufferOf<T>::make(); }
  void swap(RecordBuffer& one, RecordBuffer& other) const override {
    static_cast<RecordBufferOf<T>&>(one).values.swap(static_cast<RecordBufferOf<T>&>(other).values);
  }

 private:
  std::unique_ptr<weir::Source<T>> source_;
};

}  // namespace weir::detail

// An output that all of a job's shards write, which keeps each one's commits apart as a PostgreSQL table does.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "weir/detail/sink.hpp"
#include "weir/record.hpp"

namespace weir::simulation {

struct ModelTable {
  struct Writer {
    std::uint64_t owner = 0;
    std::uint64_t last_commit = 0;
  };

  /// JSON Lines.
  std::string rows;
  /// By the run and the shard.
  std::map<std::pair<std::string, std::uint32_t>, Writer> writers;
};
WEIR_RECORD(ModelTable::Writer, owner, last_commit)
WEIR_RECORD(ModelTable, rows, writers)

/// For one thread.
class ModelTableSink final : public detail::Sink {
 public:
  /// `interrupt` is called before and after each commit takes effect. It may step other processes, and may throw.
  ModelTableSink(ModelTable& table, bool fences, std::function<void()> interrupt)
      : table_(table), fences_(fences), interrupt_(std::move(interrupt)) {}

  void check(const detail::SinkStart& start) override { start_ = start; }
  void open() override { take_ownership(); }

  void encode(const detail::Rows& rows, std::string& out) const override {
    for (std::size_t row = 0; row < rows.count; ++row) {
      append_json_record(start_.port.schema, rows.data + row * start_.port.schema.stride, out);
      out += '\n';
    }
  }

  void commit(Pending& rows) override {
    interrupt_();
    if (std::exchange(take_ownership().last_commit, rows.id()) != rows.id())
      rows.read([&](std::string_view block) { table_.rows += block; });
    interrupt_();
  }

 private:
  ModelTable::Writer& take_ownership() {
    ModelTable::Writer& writer = table_.writers[{start_.run_id, start_.port.shard.index}];
    const std::uint64_t owner = start_.port.owner ? start_.port.owner->number : 0;
    if (fences_ && owner < writer.owner) throw Error("a later owner has the table");
    writer.owner = owner;
    return writer;
  }

  ModelTable& table_;
  bool fences_;
  std::function<void()> interrupt_;
  detail::SinkStart start_;
};

}  // namespace weir::simulation

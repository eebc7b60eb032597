#include "demo/count_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "weir/internal/field_access.hpp"

namespace weir::cli {
namespace {

class CountSink : public detail::Sink {
 public:
  CountSink(std::string field, CountHandler handle) : field_name_(std::move(field)), handle_(std::move(handle)) {}

  void check(const detail::SinkStart& start) override {
    const auto& schema = start.port.schema;
    const auto found = std::ranges::find(schema.fields, field_name_, &detail::Field::name);
    if (found == schema.fields.end()) {
      throw Error(fmt::format("the output {} has no field '{}'", start.port.name, field_name_));
    }
    field_ = *found;
    stride_ = schema.stride;
  }

  void open() override {}

  void encode(const detail::Rows& rows, std::string& out) const override {
    for (std::size_t index = 0; index < rows.count; ++index) {
      std::string text;
      const bool present = detail::append_field_text(field_, rows.data + index * stride_, text);
      // A window's row has the event time of its last instant.
      const WindowCount count{rows.meta[index].time.time_since_epoch().count() + 1, present ? std::stoull(text) : 0};
      out.append(reinterpret_cast<const char*>(&count), sizeof count);
    }
  }

  void commit(Pending& rows) override {
    rows.read([this](std::string_view block) {
      for (WindowCount count{}; !block.empty(); block.remove_prefix(sizeof count)) {
        std::memcpy(&count, block.data(), sizeof count);
        handle_(Time{Duration{count.window_end_us}}, count.value);
      }
    });
  }

 private:
  struct WindowCount {
    std::int64_t window_end_us;
    std::uint64_t value;
  };

  std::string field_name_;
  CountHandler handle_;
  detail::Field field_;
  std::size_t stride_ = 0;
};

}  // namespace

std::shared_ptr<detail::Sink> make_count_sink(std::string field, CountHandler handle) {
  return std::make_shared<CountSink>(std::move(field), std::move(handle));
}

}  // namespace weir::cli

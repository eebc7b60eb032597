// A topic's message, as a job's own decoder or encoder sees it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/detail/schema_of.hpp"
#include "weir/time.hpp"

namespace weir {

/// A plain value. Its strings hold bytes, which need not be text. A file's line is a message with only a value.
struct Message {
  /// The value of the last header of that name.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const {
    std::optional<std::string_view> last;
    for (const auto& [its_name, its_value] : headers) {
      if (its_name == name) last = its_value;
    }
    return last;
  }

  friend bool operator==(const Message&, const Message&) = default;

  std::optional<std::string> key{};
  /// A tombstone has none.
  std::optional<std::string> value{};
  /// (name, value), in order.
  std::vector<std::pair<std::string, std::string>> headers{};
  /// Kafka keeps whole milliseconds. A message that is written without one gets the time of its commit.
  std::optional<Time> timestamp{};
};

namespace detail {

/// Reads a message's value in its input's format.
class ValueReader {
 public:
  virtual ~ValueReader() = default;
  /// Throws `weir::Error` unless the value is one good record.
  virtual void read(const Message& message, Schema (*schema)(), void* record) = 0;
};

}  // namespace detail

/// What a decoder is called with. It is valid during that call only.
class InputMessage : public Message {
 public:
  explicit InputMessage(detail::ValueReader& reader) : reader_(&reader) {}

  /// The value, read in the input's `format`. If it is no such record, this throws what makes the message a bad one.
  template <detail::RecordType T>
  [[nodiscard]] T value_as() const {
    T record{};
    reader_->read(*this, detail::schema_of<T>, &record);
    return record;
  }

 private:
  detail::ValueReader* reader_;
};

}  // namespace weir

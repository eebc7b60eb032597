// What the streams that turn one kind of bytes into another share. Used by one thread at a time.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "files/input/byte_stream.hpp"
#include "weir/error.hpp"

namespace weir::detail::decoding {

class ConvertingStream : public ByteStream {
 public:
  ConvertingStream(std::string name, std::string_view kind, Lookahead input)
      : name_(std::move(name)), kind_(kind), input_(std::move(input)) {}
  ConvertingStream(const ConvertingStream&) = delete;
  ConvertingStream& operator=(const ConvertingStream&) = delete;

  Fetched read(std::span<char> into) final {
    constexpr std::size_t input_bytes = 16 << 10;
    std::size_t filled = 0;
    while (filled < into.size()) {
      std::string_view input = input_.held();
      const std::size_t offered = input.size();
      const std::size_t made = convert(input, into.subspan(filled));
      input_.drop(offered - input.size());
      filled += made;
      if (made > 0 || input.size() < offered) continue;

      const Poll poll = input_.fill(offered + std::max(offered, input_bytes));
      if (input_.held().size() > offered) continue;
      if (filled > 0) break;
      if (poll == Poll::ended && (offered > 0 || !at_boundary())) fail("is cut off");
      return {.poll = poll};
    }
    return {.bytes = filled};
  }

 protected:
  [[noreturn]] void fail(std::string_view what) const {
    throw Error(fmt::format("{}: the {} data {}", name_, kind_, what));
  }

 private:
  /// Removes what it uses from `input`, and returns how many bytes it wrote.
  virtual std::size_t convert(std::string_view& input, std::span<char> into) = 0;
  /// Whether the input may end here.
  [[nodiscard]] virtual bool at_boundary() const = 0;

  std::string name_;
  std::string_view kind_;
  Lookahead input_;
};

}  // namespace weir::detail::decoding

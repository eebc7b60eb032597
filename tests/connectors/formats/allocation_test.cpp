// Once their buffers have grown, the decoders and the encoders allocate nothing.
// The sanitizers have an `operator new` of their own.
#ifndef WEIR_SANITIZED

#include <fmt/format.h>

#include <cstdlib>
#include <new>
#include <optional>

#include "format_rig.hpp"
#include "formats/block_decoder.hpp"
#include "formats/field_reader.hpp"
#include "formats/padded_text.hpp"

namespace {
thread_local std::size_t allocations_so_far = 0;
}  // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations_so_far;
  return std::malloc(size == 0 ? 1 : size);
}
void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace weir::test {
namespace {

using detail::FieldType;

struct Visit {
  Time time;
  std::string user;
  std::optional<std::string> referrer;
  std::optional<Decimal> amount;
};

detail::Schema visit_schema() {
  detail::Schema schema;
  schema.fields = {{"time", FieldType::time, false, offsetof(Visit, time)},
                   {"user", FieldType::text, false, offsetof(Visit, user)},
                   {"referrer", FieldType::text, true, offsetof(Visit, referrer)},
                   {"amount", FieldType::decimal, true, offsetof(Visit, amount)}};
  schema.stride = sizeof(Visit);
  return schema;
}

/// Every second one has a referrer, which needs quotes and escapes. `first` says which.
std::vector<Visit> some_visits(std::size_t first) {
  std::vector<Visit> visits;
  for (std::size_t number = first; number < first + 200; ++number) {
    visits.push_back({.time = Time(std::chrono::hours(500'000 + number)),
                      .user = fmt::format("0123abcd-0123-4567-89ab-{:012}", number),
                      .referrer = number % 2 == 0 ? std::optional("https://example.org/?q=\"é\",b") : std::nullopt,
                      .amount = Decimal::from_units(Decimal::Units{10'000'000} * 77 * number)});
  }
  return visits;
}

template <class Work>
std::size_t allocations_once_warm(Work work) {
  for (int round = 0; round < 3; ++round) work();
  const std::size_t before = allocations_so_far;
  work();
  return allocations_so_far - before;
}

class Allocations : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Formats, Allocations, testing::Values("csv", "jsonl"));

TEST_P(Allocations, NoneInTheEncoder) {
  const auto encoder = row_encoder(GetParam(), visit_schema());
  const std::size_t before = allocations_so_far;
  const std::vector<Visit> visits = some_visits(0);
  ASSERT_GT(allocations_so_far, before) << "they are counted";
  std::string text;
  const auto encode = [&] {
    text.clear();
    encoder->append_batch(visits.data(), visits.size(), text);
    encoder->append(visits.data(), text);
  };
  EXPECT_EQ(allocations_once_warm(encode), 0);
}

TEST_P(Allocations, NoneInTheDecoderThoughOptionalTextComesAndGoes) {
  using namespace detail::decoding;
  const auto encoder = row_encoder(GetParam(), visit_schema());
  const auto format = format_for(detail::FormatUse::file_input, GetParam());
  const std::vector<FieldReader> fields = make_field_readers(visit_schema(), rules_with());
  const auto layout = format->find_header({.text = encoder->header(), .whole = true}, fields).layout;
  std::vector<PaddedText> blocks;
  for (const std::size_t first : {0U, 1U}) {
    std::string text;
    encoder->append_batch(some_visits(first).data(), 200, text);
    blocks.emplace_back(text);
  }

  const auto decoder = format->make_block_decoder(fields);
  std::vector<Visit> visits(200);
  BlockOutput out;
  out.records = reinterpret_cast<std::byte*>(visits.data());
  out.stride = sizeof(Visit);
  const auto decode = [&] {
    for (const PaddedText& block : blocks) {
      out.good.clear();
      decoder->decode(block.view(), *layout, out);
    }
  };
  EXPECT_EQ(allocations_once_warm(decode), 0);
  std::string again;
  encoder->append_batch(visits.data(), out.good.size(), again);
  EXPECT_EQ(again, blocks.back().view());
}

}  // namespace
}  // namespace weir::test

#endif

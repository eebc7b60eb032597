#include "weir/internal/parallel.hpp"

#include <gmock/gmock.h>

#include "weir/error.hpp"

namespace weir::detail {
namespace {

TEST(Parallel, EachIndexIsWorkedOnOnce) {
  for (const std::size_t count : {0U, 3U, 10'000U}) {
    std::vector<int> calls(count);
    for_each_in_parallel(count, 4, [&](std::size_t index) { ++calls[index]; });
    EXPECT_EQ(calls, std::vector<int>(count, 1));
  }
}

TEST(Parallel, TheErrorIsThatOfTheLowestIndex) {
  const auto fail_from_4000 = [](std::size_t index) {
    if (index >= 4000) throw Error(std::to_string(index));
  };
  EXPECT_THAT([&] { for_each_in_parallel(10'000, 4, fail_from_4000); },
              ::testing::ThrowsMessage<Error>(::testing::StrEq("4000")));
}

}  // namespace
}  // namespace weir::detail

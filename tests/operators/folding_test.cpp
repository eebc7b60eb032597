// When a sender folds records before the exchange.
#include <gtest/gtest.h>

#include "weir/detail/fixed_window_sender.hpp"

namespace weir::detail {
namespace {

TEST(FoldingPolicy, KeepsFoldingWhileKeysRepeatButBoundsWhatItHolds) {
  FoldingPolicy policy;
  int flushes = 0;
  std::size_t held = 0;
  for (int batch = 0; batch < 10'000; ++batch) {
    held += 100;
    if (policy.folded(1000, 100, false)) {
      policy.flushed(std::exchange(held, 0));
      ++flushes;
    }
    ASSERT_TRUE(policy.folding());
    ASSERT_LT(held, 262'144U);
  }
  EXPECT_EQ(flushes, 3);
}

TEST(FoldingPolicy, StopsWhenKeysAreNewAndTriesAgainLater) {
  FoldingPolicy policy;
  EXPECT_FALSE(policy.folded(131'071, 131'071, false));
  EXPECT_TRUE(policy.folded(1, 1, false));
  policy.flushed(131'072);
  policy.forwarded(8'000'000);
  EXPECT_FALSE(policy.folding());
  policy.forwarded(1'000'000);
  EXPECT_TRUE(policy.folding());
}

TEST(FoldingPolicy, SendsWhatItHoldsWhenThatIsItsShareOfTheMemoryLimit) {
  FoldingPolicy policy;
  EXPECT_FALSE(policy.folded(1000, 10, false));
  EXPECT_TRUE(policy.folded(1000, 10, true));
  EXPECT_TRUE(policy.folding());
}

}  // namespace
}  // namespace weir::detail

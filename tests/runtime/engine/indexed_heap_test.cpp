#include "reading/indexed_heap.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace weir::test {
namespace {

struct HeapItem {
  std::size_t index = 0;
};

struct CountedKey {
  friend bool operator<(const CountedKey& left, const CountedKey& right) {
    ++*left.comparisons;
    return left.value < right.value;
  }

  std::size_t value = 0;
  std::size_t* comparisons = nullptr;
};

TEST(IndexedHeap, AgreesWithASortedSetInLogarithmicWork) {
  constexpr std::size_t levels = 12;
  std::vector<HeapItem> items(std::size_t{1} << levels);
  for (std::size_t index = 0; index < items.size(); ++index) items[index].index = index;
  detail::IndexedHeap<CountedKey, HeapItem> heap;
  std::vector<std::size_t> keys(items.size());
  std::set<std::size_t> sorted;
  std::mt19937 random(1);
  std::size_t comparisons = 0;
  for (int step = 0; step < 30'000; ++step) {
    HeapItem& item = random() % 4 == 0 && !heap.empty() ? *heap.top() : items[random() % items.size()];
    if (heap.contains(item)) sorted.erase(keys[item.index]);
    comparisons = 0;
    if (random() % 3 == 0) {
      heap.erase(item);
    } else {
      keys[item.index] = random() % 1000 * items.size() + item.index;
      sorted.insert(keys[item.index]);
      heap.set(item, {keys[item.index], &comparisons});
    }
    ASSERT_LE(comparisons, 2 * levels + 2);
    ASSERT_EQ(heap.size(), sorted.size());
    if (!sorted.empty()) {
      ASSERT_EQ(keys[heap.top()->index], *sorted.begin());
    }
  }
}

}  // namespace
}  // namespace weir::test

// What the state layer counts, gives back and saves.
#include "weir/detail/state/keyed_state.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <deque>
#include <list>
#include <map>
#include <random>
#include <set>
#include <unordered_map>

#include "weir/error.hpp"

namespace weir::detail {
namespace {

struct Listed {
  std::string name;
  std::optional<std::string> note;
  int number = 0;
};
WEIR_RECORD(Listed, name, note, number)

struct WithMore {
  std::string name;
  bool unlisted = false;
  int number = 0;
};
WEIR_RECORD(WithMore, name, number)

struct Derived : WithMore {};
WEIR_RECORD(Derived, name, number)

struct Outer {
  Listed inner;
};
WEIR_RECORD(Outer, inner)

TEST(Packing, IsOnlyForTypesThatBytesLoseNothingOf) {
  EXPECT_TRUE(Packed<Listed>);
  EXPECT_TRUE(Packed<Outer>);
  EXPECT_TRUE((Packed<std::tuple<std::optional<std::string>, int>>));
  EXPECT_FALSE(Packed<WithMore>);
  EXPECT_FALSE(Packed<Derived>);
  EXPECT_FALSE(Packed<std::optional<WithMore>>);
}

TEST(HeapBytes, AreThoseThatMallocHolds) {
#ifdef WEIR_SANITIZED
  GTEST_SKIP() << "a sanitizer has a malloc of its own";
#endif
  const auto expect_counted = [](auto container, auto add) {
    const auto in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
    const double before = in_use();
    for (int number = 0; number < 20'000; ++number)
      add(container, number, std::string(number % 300 == 0 ? 5000 : 20, 'x'));
    EXPECT_NEAR(static_cast<double>(heap_bytes(container)) / (in_use() - before), 1, 0.03);
  };
  const auto append = [](auto& items, int /*number*/, const std::string& text) { items.push_back(text); };
  const auto insert = [](auto& items, int number, const std::string& text) { items.emplace(number, text); };
  expect_counted(std::vector<std::string>{}, append);
  expect_counted(std::deque<std::string>{}, append);
  expect_counted(std::list<std::string>{}, append);
  expect_counted(std::map<int, std::string>{}, insert);
  expect_counted(std::unordered_map<int, std::string>{}, insert);
}

TEST(StateArray, KeepsItsItemsAsItGrowsAndShrinks) {
  StateMemory memory;
  {
    StateArray<std::string> array(memory);
    constexpr std::size_t count = 700'000;  // Beyond the addresses of its first mapping.
    for (std::size_t index = 0; index < count; ++index) array.emplace_back(1, static_cast<char>(index));
    EXPECT_NEAR(static_cast<double>(memory.bytes()) / (count * sizeof(std::string)), 1.05, 0.05);
    for (const std::size_t size : {count, count / 5, count / 1000}) {
      array.resize(size);
      array.shrink();
      for (std::size_t index = 0; index < size; index += 97)
        ASSERT_EQ(array[index], std::string(1, static_cast<char>(index)));
    }
  }
  EXPECT_LT(memory.bytes(), 300'000U);
}

TEST(StateMemory, ARefusalComesBeforeTheMemoryIsTaken) {
  StateMemory memory([](std::size_t bytes) {
    if (bytes > 10'000'000) throw Error("too much");
  });
  StateArray<std::uint64_t> array(memory);
  EXPECT_THROW(while (array.size() < 2'000'000) array.emplace_back(), Error);
  EXPECT_LE(array.size() * sizeof(std::uint64_t), 10'000'000U);
}

struct Value {
  Time due = plus_infinity;
  std::set<std::string> words;

  friend bool operator==(const Value&, const Value&) = default;
};
WEIR_RECORD(Value, due, words)

struct DueOf {
  Time operator()(const Value& value, std::uint64_t /*key_hash*/) const { return value.due; }
};

class Chain final : public StateWriter {
 public:
  Chain() : StateWriter(100) {}
  std::string entries;

 private:
  void take(Piece piece) override { entries += piece.entries.view(); }
};

class Keyed : public ::testing::Test {
 protected:
  using Table = KeyedState<std::string, Value, DueOf>;

  Keyed() {
    state.save_to(chain, unused);
    table.emplace(state, DueOf{});
  }

  /// Some are too long to be held in the entry.
  static std::string key_of(std::size_t number) { return std::string(number % 50, '-') + std::to_string(number); }

  template <class Change>
  void update(const std::string& key, const Change& change) {
    table->update(ref_of(key, packer), change);
  }
  void expire(Time until, const std::function<void(std::string_view)>& seen = [](std::string_view) {}) {
    const auto fire = [&](const KeyRef<std::string>& key, Value& value) {
      if (value.due > until) return;
      seen(key.view);
      value = {};
    };
    for (std::size_t budget = 7; !table->expire(until, budget, fire);) budget = 7;
  }

  void expect_chain_holds(const std::map<std::string, Value>& wanted) {
    OperatorState loaded_state;
    const Table loaded(loaded_state, {});
    loaded_state.load(chain.entries, StatePart::Lifetime::lasting);
    ASSERT_EQ(loaded.entries(), wanted.size());
    for (const auto& [key, value] : wanted) {
      const Value* const found = loaded.find(ref_of(key, packer));
      ASSERT_TRUE(found != nullptr && *found == value) << key;
    }
  }

  Chain chain;
  Chain unused;
  OperatorState state;
  std::optional<Table> table;
  KeyPacker<std::string> packer;
};

TEST_F(Keyed, ACheckpointHoldsTheStateAtItsBarrierWhateverChangesWhileItIsWritten) {
  std::mt19937_64 random(1);
  std::map<std::string, Value> model;
  Time now{};
  const auto change_some = [&](std::size_t changes, std::size_t keys) {
    for (; changes > 0; --changes) {
      const std::string key = key_of(random() % keys);
      const auto change = [due = now + Duration{1 + random() % 300},
                           word = std::to_string(random() % 9)](Value& value) {
        value.due = due;
        value.words.insert(word);
      };
      update(key, change);
      change(model[key]);
    }
    expire(now += Duration{1}, [&](std::string_view key) { ASSERT_EQ(model.erase(std::string(key)), 1U); });
  };
  for (int barrier = 0; barrier < 24; ++barrier) {
    change_some(barrier % 8 == 0 ? 2500 : 30, barrier % 8 == 0 ? 100'000 : 60);  // A burst that goes is compacted.
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `change_some` goes on changing the model.
    const std::map<std::string, Value> at_barrier = model;
    const bool everything = barrier % 5 == 0;
    if (everything) chain.entries.clear();
    state.begin_save(everything);
    for (bool done = false; !done; change_some(2, 60)) {
      do {
        done = state.save_some();
        chain.hand_on();
      } while (!state.may_change());
    }
    ASSERT_NO_FATAL_FAILURE(expect_chain_holds(at_barrier)) << "barrier " << barrier;
    ASSERT_EQ(table->entries(), model.size());
  }
}

TEST_F(Keyed, OneHotKeyAmongManyIsCountedInFull) {
  for (std::size_t key = 0; key < 2000; ++key) update(key_of(key), [](Value& value) { value.due = never_due; });
  const std::size_t before = state.memory().bytes();
  for (int word = 0; word < 20'000; ++word) {
    update(key_of(1001),
           [&](Value& value) { value.words.insert(std::string(word < 100 ? 0 : 200, 'x') + std::to_string(word)); });
  }
  const std::size_t held = heap_bytes(*table->find(ref_of(key_of(1001), packer)));
  EXPECT_NEAR(static_cast<double>(state.memory().bytes() - before) / static_cast<double>(held), 0.97, 0.031);
}

TEST_F(Keyed, TheMemoryOfABurstComesBackThoughSomeKeysStay) {
  for (std::size_t key = 0; key < 50'000; ++key) {
    update(key_of(key), [&](Value& value) { value = {key % 5000 == 0 ? never_due : Time{Duration{key}}, {"word"}}; });
  }
  EXPECT_GT(state.memory().bytes(), 10'000'000U);
  expire(Time{Duration{50'000}});
  EXPECT_EQ(table->entries(), 10U);
  EXPECT_LT(state.memory().bytes(), 500'000U);
  EXPECT_NE(table->find(ref_of(key_of(45'000), packer)), nullptr);
}

TEST_F(Keyed, TimersThatWereReplacedDoNotPileUp) {
  const auto fire = [](const KeyRef<std::string>& /*key*/, Value& value) { value.due = latest_time; };
  for (Time now{}; now < Time{Duration{100'000}}; now += Duration{1}) {
    update("busy", [&](Value& value) { value.due = now; });
    std::size_t budget = 10;
    ASSERT_TRUE(table->expire(now, budget, fire));
  }
  EXPECT_LT(state.memory().bytes(), 300'000U);
}

}  // namespace
}  // namespace weir::detail

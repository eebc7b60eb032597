// The hash of a key, and the operators' containers against the standard library's.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "weir/detail/places.hpp"
#include "weir/detail/state/key_index.hpp"
#include "weir/detail/state/timeline.hpp"
#include "weir/detail/state/timer_queue.hpp"

namespace weir::detail {
namespace {

struct SeatKey {
  std::string row;
  int number = 0;
};
WEIR_RECORD(SeatKey, row, number)

// Checkpoints file state by these values: if one changes, saved jobs lose their keys.
TEST(KeyHash, NumbersNeverChange) {
  EXPECT_EQ(hash_key(0), 0x363FD8C04EADDA99U);
  EXPECT_EQ(hash_key(std::int64_t{42}), 0x27EEADA3B1AFB905U);
  EXPECT_EQ(hash_key(std::uint8_t{42}), 0x27EEADA3B1AFB905U);
  EXPECT_EQ(hash_key('*'), 0x27EEADA3B1AFB905U);
  EXPECT_EQ(hash_key(Duration{42}), 0x27EEADA3B1AFB905U);
  EXPECT_EQ(hash_key(std::int16_t{-1}), 0x28D87A55F418E589U);
  EXPECT_EQ(hash_key(true), 0xAA16A74B33002032U);
  EXPECT_EQ(hash_key(Change::correction), 0xAA16A74B33002032U);
  EXPECT_EQ(hash_key(Decimal::from_units(-1'500'000'000)), 0x7C4C0C982CC2B1B2U);
  EXPECT_EQ(hash_key(Time{Duration{1'773'489'600'000'000}}), 0x5CC3148972E09FE9U);
}

TEST(KeyHash, TextNeverChanges) {
  EXPECT_EQ(hash_key(std::string()), 0x363FD8C04EADDA99U);
  EXPECT_EQ(hash_key(std::string("a")), 0xC9A5E53DB3411FDDU);
  EXPECT_EQ(hash_key(std::string("\xC3\xA9")), 0x13812F57B1AFFF24U);
  EXPECT_EQ(hash_key(std::string("row")), 0xFC789F5F6B38503AU);
  EXPECT_EQ(hash_key(std::string("stalls")), 0x42B1896564C138EBU);
  EXPECT_EQ(hash_key(std::string("matinees")), 0xF9A9D1AB3C5F3498U);
  EXPECT_EQ(hash_key(std::string("upper circle, left side")), 0x050E0D6346747FA6U);
}

TEST(KeyHash, CompositesNeverChange) {
  EXPECT_EQ(hash_key(NoKey{}), 0xF77136DBD830B610U);
  EXPECT_EQ(hash_key(std::optional<int>()), 0x363FD8C04EADDA99U);
  EXPECT_EQ(hash_key(std::optional(42)), 0xDBC2AE6E01E5DAF2U);
  EXPECT_EQ(hash_key(std::tuple(std::string("row"), 42)), 0xEA746872A7BBCA4EU);
  EXPECT_EQ(hash_key(SeatKey{"row", 42}), 0xEA746872A7BBCA4EU);
}

TEST(KeyHash, TextOfEveryLengthDiffersByAnyOneByte) {
  for (std::size_t size = 0; size <= 20; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(same_key(text, std::string(size, 'a')));
    EXPECT_FALSE(same_key(text, text + 'a'));
    for (std::size_t changed = 0; changed < size; ++changed) {
      std::string other = text;
      other[changed] = 'b';
      EXPECT_FALSE(same_key(text, other)) << other;
      EXPECT_NE(hash_key(text), hash_key(other)) << other;
    }
  }
}

TEST(TimerQueue, AgreesWithAMultimapAtEveryScale) {
  for (unsigned bits = 1; bits <= 49; bits += 4) {
    std::mt19937_64 random(bits);
    const auto some_time = [&] { return Duration{random() % (std::uint64_t{1} << (1 + random() % bits))}; };
    StateMemory memory;
    TimerQueue queue(memory);
    std::multimap<Time, std::uint32_t> model;
    Time now{Duration{-(std::int64_t{20} << bits)}};  // It crosses 1970 on the way.
    for (std::uint32_t entry = 0; entry <= 3000; ++entry) {
      const Time due = random() % 8 == 0 ? now - some_time() : now + 4 * some_time();
      queue.add(due, entry);
      model.emplace(due, entry);
      if (entry % 3 != 0) continue;

      now = entry == 3000 ? plus_infinity : now + some_time();
      std::set<std::pair<Time, std::uint32_t>> got;
      while (const auto* timer = queue.next_due(now)) ASSERT_TRUE(got.emplace(timer->due, timer->entry).second);
      ASSERT_TRUE(got == decltype(got)(model.begin(), model.upper_bound(now))) << bits << " bits, entry " << entry;
      model.erase(model.begin(), model.upper_bound(now));
      ASSERT_EQ(queue.size(), model.size());
    }
  }
}

TEST(KeyIndex, AgreesWithAMapHoweverHashesCollide) {
  const std::vector<std::uint64_t (*)(std::uint64_t)> hashes{
      [](std::uint64_t key) { return hash_key(key); }, [](std::uint64_t key) { return hash_key(key % 20); },
      [](std::uint64_t key) {
        return ~(key % 3 << 32 | key % 50 << 24);
      },  // Overflows wrap round the end of the table.
  };
  for (const auto hash : hashes) {
    std::mt19937_64 random(1);
    StateMemory memory;
    KeyIndex index(memory);
    std::map<std::uint64_t, std::uint32_t> model;
    std::vector<std::uint64_t> key_of_entry;
    for (int step = 1; step <= 12'000; ++step) {
      const std::uint64_t key = random() % 300;
      const std::uint32_t found =
          index.find(hash(key), [&](std::uint32_t entry) { return key_of_entry[entry] == key; });
      ASSERT_EQ(found, model.contains(key) ? model[key] : no_entry) << "step " << step;
      if (found == no_entry) {
        model[key] = static_cast<std::uint32_t>(key_of_entry.size());
        key_of_entry.push_back(key);
        index.insert(hash(key), model[key], [&](std::uint32_t entry) { return hash(key_of_entry[entry]); });
      } else if (random() % 2 == 0) {
        index.erase(hash(key), found);
        const std::uint64_t last = key_of_entry.back();
        if (last != key) index.renumber(hash(last), model[last], found);
        key_of_entry[model[last] = found] = last;
        key_of_entry.pop_back();
        model.erase(key);
      }
      if (step % 5000 == 0) {
        index.clear();
        model.clear();
        key_of_entry.clear();
      }
      ASSERT_EQ(index.size(), model.size());
    }
  }
}

struct Numbered {
  Time time;
  int number = 0;
};
WEIR_RECORD(Numbered, time, number)

template <class Items>
std::vector<int> numbers_in(const Items& timeline, Time from = minus_infinity, Time to = plus_infinity) {
  std::vector<int> numbers;
  timeline.visit(from, to, [&](const Numbered& item) { numbers.push_back(item.number); });
  return numbers;
}

/// Returns the bytes that it took.
template <class Items>
std::size_t save_into(Items& copy, Items& timeline, bool whole, StateMemory& memory) {
  ByteWriter out;
  while (!timeline.save(out, std::exchange(whole, false))) continue;
  for (ByteReader in(out.view()); !in.done();) copy.load(in, memory);
  return out.size();
}

template <std::size_t InPlace>
void check_timeline(std::size_t most_items) {
  std::mt19937_64 random(most_items);
  const auto some_time = [&] { return Time{Duration{static_cast<std::int64_t>(random() % 12) - 6}}; };
  StateMemory memory;
  Timeline<Numbered, InPlace> timeline;
  Timeline<Numbered, InPlace> restored;
  std::multimap<Time, int> model;
  for (int number = 0; number < 3000; ++number) {
    const Time time = some_time();
    if (model.size() < most_items && random() % 5 < (number / 300 % 2 == 0 ? 4U : 1U)) {
      timeline.insert({time, number}, memory);
      model.emplace(time, number);
    } else if (const auto next = model.lower_bound(time); next == model.end()) {
      ASSERT_EQ(timeline.first_from(time), nullptr);
    } else if (random() % 4 == 0) {
      timeline.change(*timeline.first_from(time)).number = next->second = number;
    } else {
      ASSERT_NE(timeline.first_from(time), nullptr);
      ASSERT_EQ(timeline.take(timeline.first_from(time)).number, next->second);
      model.erase(next);
    }
    ASSERT_EQ(timeline.size(), model.size());

    const auto [from, to] = std::minmax({some_time(), some_time()});
    std::vector<int> wanted;
    for (auto at = model.lower_bound(from); at != model.upper_bound(to); ++at) wanted.push_back(at->second);
    ASSERT_EQ(numbers_in(timeline, from, to), wanted);
    if (random() % 7 != 0) continue;
    save_into(restored, timeline, random() % 20 == 0, memory);
    ASSERT_EQ(numbers_in(restored), numbers_in(timeline));
  }
}

TEST(Timeline, AgreesWithAMultimapInEveryFormAndWhenSaved) {
  for (const std::size_t most_items : {1U, 2U, 3U, 12U, 60U}) {
    check_timeline<0>(most_items);
    check_timeline<1>(most_items);
    check_timeline<2>(most_items);
  }
}

TEST(Timeline, AHotKeyIsSavedAsItChanges) {
  StateMemory memory;
  Timeline<Numbered, 1> timeline;
  Timeline<Numbered, 1> restored;
  for (int number = 0; number < 5000; ++number) timeline.insert({Time{Duration{number / 3}}, number}, memory);
  EXPECT_GT(save_into(restored, timeline, false, memory), 5000 * 12U);
  for (int number = 5000; number < 5010; ++number) {
    timeline.take(timeline.first());
    timeline.insert({Time{Duration{number / 3}}, number}, memory);
  }
  EXPECT_LT(save_into(restored, timeline, false, memory), 20 * 12U);
  EXPECT_EQ(numbers_in(restored), numbers_in(timeline));
}

TEST(Places, ChildrenSortByTheirIndexesWhereTheirParentStood) {
  const std::vector<std::uint64_t> indexes{0, 1, 2, 3, 6, 7, 500, 1023};
  std::vector<Place> places{{3, 0, 6}};
  for (const std::uint64_t first : indexes) {
    for (const std::uint64_t second : indexes) {
      for (const std::uint64_t third : indexes)
        places.push_back(child_place(child_place(child_place({3, 0, 7}, first), second), third));
    }
  }
  places.push_back(child_place({3, 0, 8}, 1'000'000'000));
  places.push_back({3, 0, 9});
  EXPECT_EQ(std::ranges::adjacent_find(places, std::greater_equal{}), places.end());
}

TEST(Places, ThoseTooDeepToKeepTheirOrderStillDiffer) {
  std::set<Place> places;
  Place parent{1, 0, 1};
  for (std::uint64_t depth = 0; depth < 100; ++depth) {
    for (const std::uint64_t index : {0ULL, 1ULL, 1ULL << 30, 1ULL << 40})
      ASSERT_TRUE(places.insert(child_place(parent, index)).second);
    parent = child_place(parent, depth % 3);
  }
}

}  // namespace
}  // namespace weir::detail

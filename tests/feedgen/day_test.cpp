#include "feedgen/day.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace penstock::feedgen {
namespace {

std::vector<std::string> events_of(const Day& day) {
  std::vector<std::string> events;
  EXPECT_TRUE(generate(day, [&](Bytes event) {
    events.emplace_back(text_of(event));
    return Result<>{};
  }));
  return events;
}

std::uint64_t field(std::string_view event, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (const unsigned char byte : event.substr(at, size)) value = value << 8 | byte;
  return value;
}

/// A feed handler's books, which object to any event that does not fit them.
class Books {
 public:
  void apply(std::string_view event) {
    const std::uint64_t reference = field(event, 11, 8);
    switch (event[0]) {
      case 'A':
      case 'F':
        return open(reference,
                    {field(event, 1, 2), event[19], field(event, 20, 4), field(event, 32, 4)});
      case 'E':
      case 'C':
      case 'X': return reduce(reference, field(event, 19, 4));
      case 'D': return reduce(reference, orders_.at(reference).shares);
      case 'U': {
        const Order old = orders_.at(reference);
        reduce(reference, old.shares);
        return open(field(event, 19, 8),
                    {old.locate, old.side, field(event, 27, 4), field(event, 31, 4)});
      }
      default: return;
    }
  }

 private:
  struct Order {
    std::uint64_t locate;
    char side;
    std::uint64_t shares;
    std::uint64_t price;
  };

  void open(std::uint64_t reference, Order order) {
    ASSERT_TRUE(orders_.emplace(reference, order).second);
    prices_[{order.locate, order.side}].insert(order.price);
    const auto& bids = prices_[{order.locate, 'B'}];
    const auto& asks = prices_[{order.locate, 'S'}];
    ASSERT_TRUE(bids.empty() || asks.empty() || *bids.rbegin() < *asks.begin());
  }

  void reduce(std::uint64_t reference, std::uint64_t shares) {
    Order& order = orders_.at(reference);
    ASSERT_TRUE(shares > 0 && shares <= order.shares);
    order.shares -= shares;
    if (order.shares > 0) return;
    prices_[{order.locate, order.side}].extract(order.price);
    orders_.erase(reference);
  }

  std::map<std::uint64_t, Order> orders_;
  std::map<std::pair<std::uint64_t, char>, std::multiset<std::uint64_t>> prices_;
};

TEST(Day, HasEveryTypeAtItsSizeAndMostlyAddsAndDeletes) {
  const std::map<char, std::size_t> sizes{
      {'S', 12}, {'R', 39}, {'H', 25}, {'Y', 20}, {'L', 26}, {'V', 35}, {'W', 12}, {'K', 28},
      {'J', 35}, {'h', 21}, {'A', 36}, {'F', 40}, {'E', 31}, {'C', 36}, {'X', 23}, {'D', 19},
      {'U', 35}, {'P', 44}, {'Q', 40}, {'B', 19}, {'I', 50}, {'N', 20}, {'O', 48}};
  std::map<char, int> counts;
  for (const std::string& event : events_of({.events = 100'000})) {
    ASSERT_EQ(event.size(), sizes.at(event[0])) << event[0];
    ++counts[event[0]];
  }
  EXPECT_EQ(counts.size(), sizes.size());
  EXPECT_NEAR(counts['A'], 45'000, 4'000);
  EXPECT_NEAR(counts['D'], 41'000, 4'000);
}

TEST(Day, KeepsItsBooksConsistentAndItsTimeInOrder) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    Books books;
    std::uint64_t time = 0;
    for (const std::string& event : events_of({.seed = seed, .events = 60'000, .symbols = 30})) {
      ASSERT_NO_FATAL_FAILURE(books.apply(event)) << "seed " << seed;
      ASSERT_LE(std::exchange(time, field(event, 5, 6)), field(event, 5, 6)) << "seed " << seed;
    }
  }
}

TEST(Day, HasExactlyTheEventsAskedFor) {
  for (const std::size_t events : {30, 999, 12'345}) {
    EXPECT_EQ(events_of({.events = events}).size(), events);
  }
  EXPECT_EQ(events_of({.events = 200'000, .symbols = kMaxSymbols}).size(), 200'000);
}

TEST(Day, DependsOnItsSeedAlone) {
  const auto digest = [](std::uint64_t seed) {
    std::uint64_t sum = 0;
    for (const std::string& event : events_of({.seed = seed, .events = 20'000})) {
      for (const unsigned char byte : event) sum = sum * 1'000'003 + byte;
    }
    return sum;
  };
  // Pinned, so that a compiler or library that changes the bytes is noticed.
  EXPECT_EQ(digest(1), 5352572350981641510U);
  EXPECT_NE(digest(2), digest(1));
}

TEST(Day, RefusesImpossibleSettings) {
  EXPECT_FALSE(check({.events = 1'000, .symbols = 1'000}));
  EXPECT_FALSE(check({.symbols = 0}));
  EXPECT_FALSE(check({.symbols = kMaxSymbols + 1}));
  EXPECT_FALSE(check({.events = kMaxEvents + 1}));
}

TEST(Day, EndsWhenTheSinkFails) {
  int calls = 0;
  const Result<> result = generate({}, [&](Bytes) -> Result<> { return fail("full {}", ++calls); });
  EXPECT_EQ(result.error().message, "full 1");
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace penstock::feedgen

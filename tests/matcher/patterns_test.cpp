#include "matcher/language/patterns.h"

#include <gmock/gmock.h>
#include <re2/re2.h>

#include <random>
#include <thread>

#include "matcher/text/regex_set.h"
#include "tests/matcher/select.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

using support::itch;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string add_of(std::string_view stock) {
  return support::encode(itch(), 'A', {{"stock", stock}});
}

TEST(Like, AgreesWithTheRegularExpressionThatItStandsFor) {
  using Symbol = std::pair<const char*, const char*>;
  constexpr std::array kSymbols{Symbol{"a", "a"}, Symbol{"é", "é"}, Symbol{"%", ".*"},
                                Symbol{"_", "."}, Symbol{"\\%", "%"}};
  std::mt19937 random{1};
  int matches = 0;
  for (int round = 0; round < 5'000; ++round) {
    std::string like;
    std::string regex;
    std::string text;
    for (unsigned left = random() % 6; left > 0; --left) {
      const Symbol symbol = kSymbols.at(random() % kSymbols.size());
      like += symbol.first;
      regex += symbol.second;
    }
    for (unsigned left = random() % 6; left > 0; --left)
      text += std::array{"a", "é", "%"}.at(random() % 3);
    ASSERT_EQ(is_like(text, like), RE2::FullMatch(text, regex)) << text << " like " << like;
    matches += is_like(text, like) ? 1 : 0;
  }
  EXPECT_GT(matches, 500);
}

TEST(Under, TakesOneLevelForAStarAndOneOrMoreAtTheEnd) {
  for (const char* pattern : {"md.us.AAPL", "md.*.AAPL", "*.*.*", "md.>", "md.us.>", ">"})
    EXPECT_TRUE(is_under("md.us.AAPL", pattern)) << pattern;
  for (const char* pattern : {"md.us", "md.*", "md.us.AAPL.>", "md.us.AAPL.*", "m.>", "*"})
    EXPECT_FALSE(is_under("md.us.AAPL", pattern)) << pattern;
}

TEST(Patterns, AreRefusedWithTheReason) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"shares like '1%'", "expected a text field"},
      {"stock like attribution", "a pattern in quotes"},
      {"stock under 'a.>.b'", "can only end"},
      {"stock under 'a..b'", "level 2"},
      {"stock under 'a.B*'", "whole levels"},
      {"stock{1} like 'A%'", "the event itself"},
      {"stock matches '(*UTF8)a'", "matches bytes"},
      {"stock not similar 'a'", "'like'"},
      {"stock like '" + std::string(2000, '%') + "'", "limit is 1024"}};
  for (const auto& [filter, reason] : cases)
    EXPECT_THAT(compile(itch(), filter).error().message, HasSubstr(reason));
}

TEST(Regexes, OfOneCountAreToldApartAndLimited) {
  Collector collector{itch(), {.targets = 1}};
  collector.change(
      std::vector<Item>{{"count(stock matches '^A' && !(stock matches 'B$'), 1s) > 0", 0}});
  collector.play(std::vector{add_of("AB"), add_of("CB"), add_of("AC")});
  EXPECT_THAT(collector.got[0], ElementsAre(2));

  std::string many = "false";
  for (int i = 0; i < 17; ++i) many += fmt::format(" || stock matches 'X+{}'", i);
  const std::string filter = fmt::format("count({}, 1s) > 0", many);
  const auto added = collector.selection.add(std::array{Selection::Request{filter}});
  EXPECT_THAT(added.error().error.message, HasSubstr("at most 16 regular expressions"));
}

TEST(Regexes, OneThatHyperscanRefusesIsNamedAndChangesNothing) {
  Collector collector{itch(), {.targets = 101}};
  std::vector<Item> good{{"stock matches '.*'", 100}};
  for (TargetId target = 0; target < 100; ++target)
    good.push_back({fmt::format("stock matches 'X+{}$'", target), target});
  for (const char* bad : {"stock matches 'A(?=B)'", "stock matches '(A)\\1'", "stock matches '('",
                          "count(stock matches 'A(?=B)', 1s) > 1"}) {
    std::vector<Selection::Request> requests;
    requests.reserve(good.size() + 1);
    for (const Item& item : good) requests.push_back({item.filter, {}, item.target});
    requests.insert(requests.begin() + 60, {bad});
    const auto added = collector.selection.add(requests);
    collector.selection.commit_now();
    ASSERT_FALSE(added) << bad;
    EXPECT_EQ(added.error().position, 60);
    EXPECT_THAT(added.error().error.message, HasSubstr("cannot use the regular expression"));
  }
  collector.play(std::vector{add_of("XX7")});
  collector.change(good);
  collector.play(std::vector{add_of("XX7"), add_of("")});
  EXPECT_THAT(collector.got[7], ElementsAre(1));
  EXPECT_THAT(collector.got[8], IsEmpty());
  EXPECT_THAT(collector.got[100], ElementsAre(1, 2));
}

TEST(Regexes, OfARefusedBatchDoNotHoldUpAPlainFilter) {
  using Requests = std::vector<Selection::Request>;
  Collector collector{itch()};
  EXPECT_FALSE(collector.selection.add(Requests{{"stock matches 'A(?=B)'"}, {"no_such_field"}}));
  EXPECT_TRUE(collector.selection.add(Requests{{"shares > 1"}}));
}

TEST(Regexes, AnExplosiveOneIsRefusedAlone) {
  Collector collector{itch()};
  const std::string filter = "stock matches '([a-z]{1,300}.?x?){90}'";
  const auto added =
      collector.selection.add(std::vector<Selection::Request>{{"stock matches 'A+B'"}, {filter}});
  collector.selection.commit_now();
  ASSERT_FALSE(added);
  EXPECT_EQ(added.error().position, 1);
}

TEST(Regexes, ThatCameOneByOneAreMergedAndThoseThatWentAreDropped) {
  RegexSet set;
  const auto commit = [&] {
    Patch patch;
    set.commit(patch);
    patch.apply();
  };
  const auto settle = [&] {
    for (commit(); set.is_merging(); commit()) std::this_thread::yield();
  };
  std::vector<Key> keys;
  for (int i = 0; i < 32; ++i) {
    set.use(keys.emplace_back(must(set.intern(fmt::format("x|y{}", i), 0))), 1);
    ASSERT_TRUE(set.compile());
    commit();
    ASSERT_THAT(set.scan("x", 0), ::testing::UnorderedElementsAreArray(keys));
  }
  settle();
  EXPECT_LE(set.tiers(), 4);
  for (; keys.size() > 1; keys.pop_back()) set.use(keys.back(), -1);
  settle();
  EXPECT_LE(set.scan("x", 0).size(), 2);
  EXPECT_THAT(set.scan("x", 0), ::testing::Contains(keys.front()));
}

}  // namespace
}  // namespace penstock::matcher

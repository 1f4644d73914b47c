#include "ctl/daemon/cluster/routing/cover.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "matcher/covering.h"
#include "tests/matcher/generator.h"
#include "tests/matcher/reference.h"

namespace penstock::cluster_test {
namespace {

using ctl::cluster::Cover;
using plant::Want;
using ::testing::ElementsAre;

schemas::SchemaPtr quote_schema() {
  return must(schemas::open_schema("Quote", "struct Quote { @key string symbol; int32 size; };"));
}

std::vector<std::string> filters_of(const Cover& cover) {
  std::vector<std::string> filters;
  for (const Want& each : cover.wants())
    filters.emplace_back(each.filter);  // NOLINT(performance-*)
  return filters;
}

TEST(Cover, LeavesOutWhatOthersCoverAndBringsItBackWhenTheyGo) {
  Cover cover{quote_schema(), false};
  const Want narrow{"symbol == 'IBM' && size > 500 && size % 2 == 0"};
  const Want wide{"symbol in ('AAPL', 'IBM') && size > 100"};
  const Want apart{"symbol == 'MSFT' && size > 500"};
  for (const Want& each : {narrow, wide, apart}) cover.add(each);
  EXPECT_THAT(filters_of(cover), ElementsAre(apart.filter, wide.filter));
  cover.reset({narrow, apart});
  EXPECT_THAT(filters_of(cover), ElementsAre(narrow.filter, apart.filter));
}

TEST(Cover, AsksForEverythingWhereFiltersWillNotDo) {
  Cover looks_back{quote_schema(), false};
  looks_back.add({"size > size{1}"});
  EXPECT_TRUE(looks_back.wants_everything());

  Cover many{quote_schema(), false};
  for (std::size_t i = 0; i < Cover::kMaxWants; ++i) many.add({fmt::format("size == {}", i)});
  EXPECT_FALSE(many.wants_everything());
  many.add({"size == -1"});
  EXPECT_TRUE(many.wants_everything());
  many.reset({{"size == 1"}});
  EXPECT_THAT(filters_of(many), ElementsAre("size == 1"));
}

TEST(Cover, DoesNotNarrowUnderAStreamThatFollowsOrders) {
  const schemas::SchemaPtr itch = must(schemas::open_schema("itch50", ""));
  const Want book{"stock == 'AAPL'", "order"};
  Cover cover{itch, true};
  cover.add({"stock in ('AAPL', 'IBM')"});
  cover.add(book);
  EXPECT_EQ(cover.wants().size(), 2) << "later events of an order may pass neither filter";
  cover.add({});
  cover.reset({book});
  EXPECT_TRUE(cover.wants_everything());
  Cover without_state{itch, false};
  without_state.add(book);
  EXPECT_TRUE(without_state.wants_everything());
}

TEST(Covering, NeverClaimsWhatAnEventDisproves) {
  const schemas::Schema& schema = matcher::odd_schema();
  std::size_t claims = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    matcher::Generator dice{
        schema, {"id", "note", "tiny", "money", "type"}, seed, {.patterns = true}};
    std::vector<matcher::Rule> rules;
    std::vector<std::vector<bool>> verdicts;
    std::vector<std::string> texts(300);
    std::vector<schemas::Event> events;
    for (std::string& each : texts) {
      each = dice.event();
      const schemas::Layout* layout = schema.declared->layout_of(bytes_of(each));
      if (layout != nullptr) events.push_back({bytes_of(each), layout});
    }
    while (rules.size() < 60) {
      const std::string text = dice.filter();
      const bool has_status = rules.size() % 3 == 0;
      Result<matcher::Rule> rule = matcher::compile(schema, text, {.include_status = has_status});
      if (!rule) continue;
      rules.push_back(std::move(*rule));
      const matcher::Reference reference{schema, text};
      std::vector<bool>& passes = verdicts.emplace_back(events.size());
      for (std::size_t i = 0; i < events.size(); ++i)
        passes[i] = reference.passes(events, i, has_status);
    }
    for (std::size_t pair = 0; pair < rules.size() * rules.size(); ++pair) {
      const auto [wide, narrow] = std::pair{pair / rules.size(), pair % rules.size()};
      if (wide == narrow || !matcher::covers(rules[wide], rules[narrow])) continue;
      claims += std::ranges::count(verdicts[narrow], true) != 0 ? 1 : 0;
      for (std::size_t i = 0; i < events.size(); ++i) {
        ASSERT_TRUE(verdicts[wide][i] || !verdicts[narrow][i])
            << "seed " << seed << ", pair " << pair;
      }
    }
  }
  EXPECT_GT(claims, 100);
}

}  // namespace
}  // namespace penstock::cluster_test

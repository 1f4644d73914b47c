#include <gmock/gmock.h>

#include "matcher/memory/window.h"
#include "schemas/catalog.h"
#include "schemas/ndr/json/parser.h"
#include "tests/matcher/select.h"
#include "tests/support/events.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

using support::encode;
using support::itch;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string trade(std::int64_t locate, std::int64_t shares, std::int64_t second = 0) {
  return encode(itch(), 'P',
                {{"locate", locate}, {"shares", shares}, {"timestamp", second * 1'000'000'000}});
}

std::vector<std::size_t> select(const char* filter, const std::vector<std::string>& events) {
  Collector collector{itch()};
  collector.subscribe({filter});
  collector.play(events);
  return collector.got[0];
}

TEST(History, IsOfTheKeysEventsThatCarryTheField) {
  const std::vector events{trade(1, 5), trade(2, 5), encode(itch(), 'D', {{"locate", 1}}),
                           trade(1, 5), trade(1, 6), trade(1, 7)};
  EXPECT_THAT(select("shares{1} == 5", events), ElementsAre(3, 4));
  EXPECT_THAT(select("changed(shares)", events), ElementsAre(4, 5));
  EXPECT_THAT(select("!changed(shares)", events), ElementsAre(3));
  EXPECT_THAT(select("shares{0..2} in (5, 6)", events), ElementsAre(4));
  EXPECT_THAT(select("shares{0 .. 1} > shares{1..2}", events), ElementsAre(5));
  EXPECT_THAT(select("(shares{0..1} + 1) % 7 == 6", events), ElementsAre(3));
}

TEST(History, IsSharedAndOutlastsOtherFiltersButNotItsLastOrTheSession) {
  Collector collector{itch(), {.targets = 3}};
  const auto first = collector.subscribe({"shares{1} > 0", 0});
  collector.play(std::vector{trade(1, 5)});
  const auto second = collector.subscribe({"shares{1} == 5", 1});
  collector.unsubscribe(collector.subscribe({"shares{200} == 5", 2}));
  collector.play(std::vector{trade(1, 5)});
  collector.forget();
  collector.play(std::vector{trade(1, 5), trade(1, 5)});
  collector.change({}, std::array{first, second});
  collector.subscribe({"shares{1} > 0", 2});
  collector.play(std::vector{trade(1, 5), trade(1, 5)});
  EXPECT_THAT(collector.got, ElementsAre(ElementsAre(1, 3), ElementsAre(1, 3), ElementsAre(5)));
}

TEST(History, KeysPastTheLimitHaveNoneAndAreCounted) {
  Collector collector{itch(), {.keys = 1}};
  collector.subscribe({"shares{1} == 5"});
  collector.play(std::vector{trade(1, 5), trade(2, 5), trade(2, 5), trade(1, 5)});
  EXPECT_THAT(collector.got[0], ElementsAre(3));
  EXPECT_EQ(collector.selection.readings().back().value, 2);
}

TEST(History, TakesKeysOfSeveralFieldsAndTellsLongTextsApart) {
  const auto schema = must(schemas::open_schema(
      "T", "struct T { @key string desk; @key short book[2]; string state; };"));
  Collector collector{*schema, {.targets = 2}};
  collector.change(
      std::vector<Item>{{"changed(state)", 0}, {"state{1} == 'waiting for the open'", 1}});
  std::vector<std::string> events;
  for (const char* json :
       {R"({"desk":"a","book":[1,2],"state":"waiting for the open"})",
        R"({"desk":"a","book":[1,3],"state":"x"})", R"({"desk":"b","book":[1,2],"state":"y"})",
        R"({"desk":"a","book":[1,2],"state":"waiting for the close"})",
        R"({"desk":"b","book":[1,2],"state":"y"})"}) {
    ndr::Draft draft;
    std::vector<std::byte> bytes;
    ASSERT_FALSE(ndr::parse_json(json, draft));
    must(ndr::build(*schema->format, draft, bytes));
    events.emplace_back(text_of(bytes));
  }
  collector.play(events);
  EXPECT_THAT(collector.got, ElementsAre(ElementsAre(3), ElementsAre(3)));
  EXPECT_THAT(compile(*schema, "state{1} < 'x'").error().message, HasSubstr("no order"));
  EXPECT_THAT(compile(*schema, "count(true, 1s) > 1").error().message, HasSubstr("no @time"));
}

TEST(Count, HoldsTheKeysEventsLaterThanTheWindowsStart) {
  const std::vector events{trade(1, 9, 10), trade(2, 9, 99), trade(1, 1, 11),
                           trade(1, 9, 14), trade(1, 9, 15), trade(1, 1, 19)};
  EXPECT_THAT(select("count(shares > 5, 5s) == 2", events), ElementsAre(3, 4));
  EXPECT_THAT(select("count(shares > 5, 5001 ms) == 3", events), ElementsAre(4));
}

TEST(Count, IsUnknownRatherThanWrongWhenItsRoomRunsOut) {
  Window window{10, 3, 2};
  EXPECT_EQ(window.step({1}, 0, true), 1);
  EXPECT_EQ(window.step({1}, 1, true), 2);
  EXPECT_EQ(window.step({2}, 2, true), 1);
  EXPECT_EQ(window.step({1}, 9, false), std::nullopt);
  EXPECT_EQ(window.step({1}, 10, false), 1);
}

TEST(Orders, AreRecalledAsTheyStoodBeforeTheEvent) {
  const auto step = [](char type, std::int64_t order, std::int64_t shares) {
    return encode(
        itch(), type,
        {{"order_ref", order}, {"shares", shares}, {"price", 70'000}, {"new_order_ref", 2}});
  };
  const std::vector events{
      encode(itch(), 'A', {{"order_ref", 1}, {"shares", 100}, {"price", 50'000}, {"side", "S"}}),
      step('E', 1, 30),
      step('U', 1, 10),
      step('E', 1, 1),
      step('E', 2, 10),
      step('D', 2, 0)};
  EXPECT_THAT(select("order.price == 5", events), ElementsAre(1, 2));
  EXPECT_THAT(select("order.side == 'S'", events), ElementsAre(1, 2, 4));
  EXPECT_THAT(select("order.shares == 70 || shares * order.price == 70", events),
              ElementsAre(2, 4));
}

TEST(Recalls, AreRefusedWithTheReason) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"price{256} > 1", "at most 255"},
      {"changed(price{255})", "at most 255"},
      {"price{3..1} > 1", "price{0..9}"},
      {"price{1 2} > 1", "price{0..9}"},
      {"price{-1} > 1", "price{0..9}"},
      {"price{0..2} > price{0..3}", "one length"},
      {"changed(price + 1)", "takes a field"},
      {"count(true) > 1", "a duration"},
      {"count(true, 0s) > 1", "longer than 0"},
      {"count(count(true, 1s) > 1, 1s) > 1", "do not nest"},
      {"order.match > 1", "no event that opens"},
      {"order.prise > 1", "did you mean 'price'"},
      {"order > 1", "expected '.'"}};
  for (const auto& [filter, reason] : cases)
    EXPECT_THAT(compile(itch(), filter).error().message, HasSubstr(reason)) << filter;
  EXPECT_THAT(compile(itch(), "order.price > 1", {.follow = "order"}).error().message,
              HasSubstr("no add can match"));
}

}  // namespace
}  // namespace penstock::matcher

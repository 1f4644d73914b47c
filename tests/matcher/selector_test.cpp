#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/matcher/select.h"
#include "tests/support/events.h"

namespace penstock::matcher {
namespace {

using support::encode;
using support::itch;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string add(std::int64_t order, std::int64_t shares, std::string_view stock = "AAPL") {
  return encode(itch(), 'A', {{"order_ref", order}, {"shares", shares}, {"stock", stock}});
}

std::string step(char type, std::int64_t order, std::int64_t shares = 0, std::int64_t next = 0) {
  return encode(itch(), type, {{"order_ref", order}, {"shares", shares}, {"new_order_ref", next}});
}

Item following(std::string filter, TargetId target = 0) {
  return {std::move(filter), target, {.follow = "order"}};
}

TEST(Lookup, GivesAnEventTheStockLastCarriedByItsLocate) {
  const auto listing = [](std::int64_t locate, std::string_view stock) {
    return encode(itch(), 'R', {{"locate", locate}, {"stock", stock}});
  };
  const auto deletion = [](std::int64_t locate) {
    return encode(itch(), 'D', {{"locate", locate}});
  };
  const std::vector events{deletion(1), listing(1, "AAPL"), deletion(1), listing(1, "MSFT"),
                           deletion(1), listing(0, "AAPL"), deletion(0), listing(2, "AAPL")};
  Collector collector{itch(), {}};
  collector.subscribe({"stock == 'AAPL' && type == 'D'"});
  collector.play(events);
  EXPECT_EQ(collector.reader.unresolved(), 1);
  collector.forget();
  collector.play(std::vector{deletion(2)});
  EXPECT_THAT(collector.got[0], ElementsAre(2));
  EXPECT_EQ(collector.reader.unresolved(), 2);
}

TEST(Lookup, AgreesWithAPlainMap) {
  constexpr std::array<std::string_view, 5> kStocks{
      "A", "AB", "ABCDEFGH", "", {"\0\0\0\0\0\0\0\0", 8}};
  std::mt19937 random{1};
  std::map<std::int64_t, std::string_view> known;
  std::vector<std::string> events;
  std::vector<std::string_view> wanted;
  while (events.size() < 5000) {
    const auto locate = static_cast<std::int64_t>(random() % 4 * (random() % 100));
    const char type = "ADLDQz"[random() % 6];
    const std::string_view stock = kStocks.at(random() % kStocks.size());
    events.push_back(encode(itch(), type, {{"locate", locate}, {"stock", stock}}));
    const bool carries = type != 'D' && type != 'z';
    if (carries) known[locate] = schemas::without_padding(stock);
    wanted.push_back(carries || (locate != 0 && known.contains(locate)) ? known[locate] : "none");
  }
  Collector collector{itch(), {}};
  collector.play(events);
  const schemas::FieldId stock = itch().find("stock").value();
  for (std::size_t i = 0; i < events.size(); ++i) {
    const schemas::Event& event = collector.seen[i];
    ASSERT_EQ(event.text({stock}).value_or("none"), wanted[i]) << "event " << i;
  }
}

TEST(Status, PassesUnlessItsStockRulesItOut) {
  const std::vector events{encode(itch(), 'S', {}), encode(itch(), 'H', {{"stock", "AAPL"}}),
                           encode(itch(), 'H', {{"stock", "MSFT"}}),
                           encode(itch(), 'L', {{"stock", "AAPL"}})};
  const std::string filter = "stock == 'AAPL' && type == 'A'";
  Collector collector{itch(), {.targets = 2}};
  collector.change(std::vector<Item>{{filter, 0, {.include_status = true}}, {filter, 1}});
  collector.play(events);
  EXPECT_THAT(collector.got[0], ElementsAre(0, 1));
  EXPECT_THAT(collector.got[1], IsEmpty());
}

TEST(Follow, SendsAnOrdersEventsWhereItsAddWentAndNowhereElse) {
  const std::vector events{
      add(1, 100),        add(2, 5),    step('E', 1, 10), step('E', 2, 500), step('X', 1, 10),
      step('U', 1, 1, 3), step('D', 1), step('D', 3),     step('P', 0, 100), step('D', 3)};
  Collector collector{itch(), {}};
  collector.subscribe(following("shares >= 100"));
  collector.play(events);
  EXPECT_THAT(collector.got[0], ElementsAre(0, 2, 4, 5, 7, 8));
  EXPECT_EQ(collector.selectors[0]->followed_orders(), 0);
}

TEST(Follow, ANewFilterJudgesOnlyLaterAdds) {
  Collector collector{itch(), {}};
  const Selection::Ticket first = collector.subscribe(following("stock == 'AAPL'"));
  collector.play(std::vector{add(1, 9), add(2, 9, "MSFT")});
  collector.change(std::vector{following("stock == 'MSFT'")}, {&first, 1});
  collector.play(std::vector{step('D', 1), step('D', 2), add(3, 9), add(4, 9, "MSFT")});
  EXPECT_THAT(collector.got[0], ElementsAre(0, 2, 5));
}

TEST(Follow, AnotherStreamOrSessionInheritsNoOrders) {
  Collector collector{itch(), {}};
  collector.subscribe(following(""));
  collector.play(std::vector{add(1, 9)});
  collector.selection.open(0, true);
  collector.selection.commit_now();
  collector.play(std::vector{step('D', 1), add(2, 9)});
  collector.forget();
  collector.play(std::vector{step('D', 2)});
  EXPECT_THAT(collector.got[0], ElementsAre(0, 2));
}

TEST(Follow, AnAddThatCannotBeFollowedIsWithheldInItsPlace) {
  Collector collector{itch(), {.orders = 1}};
  collector.subscribe(following(""));
  collector.play(std::vector{add(1, 9), add(2, 9), step('D', 2), step('D', 1), add(3, 9)});
  EXPECT_THAT(collector.got[0], ElementsAre(0, Collector::kWithheld, 3, 4));
}

TEST(Follow, AnEndedStreamsOrdersMakeRoomForOthers) {
  Collector collector{itch(), {.targets = 2, .orders = 3}};
  const Selection::Ticket leaver = collector.subscribe(following("shares == 9"));
  collector.subscribe({"shares == 5", 1, {.follow = "order"}});
  collector.play(std::vector{add(1, 9), add(2, 5), add(3, 9)});
  collector.selection.open(0, false);
  collector.unsubscribe(leaver);
  collector.play(std::vector{add(4, 5), add(5, 5), add(6, 5), step('D', 2), step('D', 5)});
  EXPECT_THAT(collector.got[1], ElementsAre(1, 3, 4, Collector::kWithheld, 6, 7));
  collector.play(std::vector{add(7, 5), add(8, 5)});
  collector.selectors.front()->forget(1);
  collector.play(std::vector{add(9, 5)});
  EXPECT_EQ(collector.got[1].back(), 10);
}

/// One follower's orders, kept in the plainest way.
class Model {
 public:
  explicit Model(std::int64_t least_shares) : least_shares_{least_shares} {}

  bool wants(char type, std::int64_t order, std::int64_t shares, std::int64_t next) {
    if (type == 'A') {
      left_.erase(order);
      return shares >= least_shares_ && left_.emplace(order, shares).second;
    }
    if (type == 'U' && next != order) left_.erase(next);
    if (!left_.contains(order)) return false;
    if (type != 'E' || (left_[order] -= shares) <= 0) left_.erase(order);
    if (type == 'U') left_[next] = shares;
    return true;
  }

  [[nodiscard]] std::size_t size() const { return left_.size(); }

 private:
  std::int64_t least_shares_;
  std::map<std::int64_t, std::int64_t> left_;
};

TEST(Follow, AgreesWithAPlainModelWhereverBurstsEnd) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random{seed};
    const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
    std::vector<Model> models;
    std::vector<Item> items;
    for (TargetId target = 0; target < 4; ++target) {
      models.emplace_back(target * 20);
      for (const TargetId overlap : {0, 30}) {
        items.push_back(following(fmt::format("shares >= {}", target * 20 + overlap), target));
      }
    }
    std::vector<std::string> events;
    std::vector<std::vector<std::size_t>> wanted(models.size());
    while (events.size() < 2000) {
      const char type = "AAEEDU"[below(6)];
      const std::int64_t order = below(40);
      const std::int64_t shares = 1 + below(100);
      const std::int64_t next = below(40);
      for (std::size_t i = 0; i < models.size(); ++i) {
        if (models[i].wants(type, order, shares, next)) wanted[i].push_back(events.size());
      }
      events.push_back(step(type, order, shares, next));
    }
    Collector collector{itch(), {.targets = models.size(), .orders = 160}};
    collector.change(items);
    collector.play(events, 1 + seed);
    ASSERT_EQ(collector.got, wanted) << "seed " << seed;
    std::size_t open = 0;
    for (const Model& model : models) open += model.size();
    ASSERT_EQ(collector.selectors[0]->followed_orders(), open) << "seed " << seed;
  }
}

}  // namespace
}  // namespace penstock::matcher

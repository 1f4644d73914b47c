#include <gmock/gmock.h>

#include "tests/dataplane/desks.h"

namespace penstock::dataplane {
namespace {

using namespace std::chrono_literals;
using support::adds;
using support::mold;
using ::testing::HasSubstr;

TEST(Changes, ANewFilterKeepsTheSessionAndItsNumbers) {
  Floor floor;
  floor.subscribe(subscription("desk", "shares == 1"));
  floor.send({mold(1, adds(1, 2))});
  floor.subscribe(subscription("desk", "shares == 4"));
  floor.send({mold(3, adds(3, 4))});
  EXPECT_EQ(floor.desk().story, "[1:1 2:4 ");
}

TEST(Changes, ARemovedStreamIsFlushedAndEndedAndItsSuccessorIsNew) {
  Floor floor;
  floor.subscribe(subscription("desk", "", 0, {.follow = "order"}));
  floor.put({mold(1, adds(1, 1))});
  floor.appliance.step();
  must(floor.appliance.updater.apply({.remove_subscriptions = {"desk"}}));
  floor.subscribe(subscription("desk", "", 0, {.follow = "order"}));
  floor.send({mold(2, std::vector{support::encode(support::itch(), 'D', {{"order_ref", 1}})}),
              mold(3, adds(3, 3))});
  EXPECT_EQ(floor.desk().story, "[1:1 ]2 [1:3 ");
}

TEST(Changes, AStreamReopenedOnAQuietFeedHasANewName) {
  Floor floor;
  floor.send({mold(1, adds(1, 1))});
  for (int time = 0; time < 3; ++time) {
    floor.subscribe(subscription("desk", ""));
    must(floor.appliance.updater.apply({.remove_subscriptions = {"desk"}}));
  }
  floor.collect();
  EXPECT_EQ(floor.desk().story, "[]1 []1 []1 ");
}

TEST(Changes, ARemovedChannelPassesOnWhatWasWaiting) {
  Floor floor;
  floor.subscribe(subscription("desk", ""));
  floor.send({mold(1, adds(1, 1)), mold(3, adds(3, 3))});
  must(floor.appliance.updater.apply({.remove_channels = {"nasdaq"}}));
  floor.send({mold(4, adds(4, 4))});
  EXPECT_EQ(floor.desk().story, "[1:1 3:3 ]4 ");
}

TEST(Changes, AStreamOpenedBetweenTwoGapsIsToldOfTheSecond) {
  Floor floor;
  floor.send({mold(1, adds(1, 1)), mold(5, {})});
  floor.wait(60ms);
  floor.subscribe(subscription("late", ""));
  floor.send({mold(9, adds(9, 9))});
  floor.wait(60ms);
  EXPECT_EQ(floor.desk().numbers, std::vector<std::uint64_t>{2});
}

TEST(Changes, ARefusedOneChangesNothing) {
  Floor floor;
  floor.subscribe(subscription("desk", ""));
  const plant::Channel other = support::itch_channel("other", support::desk(9));
  const std::vector<std::pair<plant::Subscription, std::string>> refused{
      {subscription("bad", "stok == 'A'", 1), "did you mean 'stock'"},
      {subscription("odd", "", 2, {.include_status = true}), "disagrees"},
      {subscription("far", "", 1, {.via = "nowhere"}), "no port 'nowhere'"}};
  for (const auto& [last, message] : refused) {
    const Result<> result =
        floor.appliance.updater.apply({.remove_subscriptions = {"desk"},
                                       .add_channels = {other},
                                       .put_subscriptions = {subscription("good", "", 2), last}});
    ASSERT_FALSE(result);
    EXPECT_THAT(result.error().message, HasSubstr(message));
  }
  floor.send({mold(1, adds(1, 1))});
  EXPECT_EQ(floor.desk(0).story, "[1:1 ");
  EXPECT_EQ(floor.desk(2).story, "");
  EXPECT_TRUE(floor.appliance.updater.apply({.add_channels = {other}}));
}

TEST(Changes, ReconcilingDisturbsOnlyWhatDiffers) {
  Floor floor;
  for (const std::uint32_t desk : {0, 1, 2}) {
    floor.subscribe(subscription(std::to_string(desk), "", desk));
  }
  floor.send({mold(1, adds(1, 1))});
  plant::Plant plant{
      {support::itch_channel()},
      {subscription("0", "", 0), subscription("1", "shares == 3", 1), subscription("3", "", 3)}};
  must(floor.appliance.updater.reconcile(plant));
  floor.send({mold(2, adds(2, 3))});
  EXPECT_EQ(floor.desk(0).story, "[1:1 2:2 3:3 ");
  EXPECT_EQ(floor.desk(1).story, "[1:1 2:3 ");
  EXPECT_EQ(floor.desk(2).story, "[1:1 ]2 ");
  EXPECT_EQ(floor.desk(3).story, "[1:2 2:3 ");

  plant.channels[0].gap_timeout = 1s;
  must(floor.appliance.updater.reconcile(plant));
  floor.send({mold(4, adds(4, 4))});
  EXPECT_EQ(floor.desk(0).story, "[1:1 2:2 3:3 ]4 [1:4 ");
}

TEST(Changes, TwoLinesFillEachOther) {
  plant::Channel channel = support::itch_channel();
  channel.listen.push_back(support::desk(9));
  Floor floor{support::ring_config(), channel};
  floor.subscribe(subscription("desk", ""));
  floor.send({mold(1, adds(1, 2)), mold(5, adds(5, 5))});
  floor.send({mold(1, adds(1, 3)), mold(4, adds(4, 5))}, channel.listen[1]);
  floor.wait(100ms);
  EXPECT_EQ(floor.desk().events, adds(1, 5));
}

}  // namespace
}  // namespace penstock::dataplane

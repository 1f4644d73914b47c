#include <gtest/gtest.h>

#include "tests/cluster/world.h"

namespace penstock::cluster_test {
namespace {

using namespace std::chrono_literals;

void settle_and_expect_complete(World& world) {
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  for (const Desk& desk : world.desks) EXPECT_TRUE(desk.is_complete(world.sent()));
}

TEST(Routing, ALinkCarriesOnceWhatIsWantedBeyondItAndNothingElse) {
  World world{{.links = {{0, 1}, {1, 2}, {1, 3}, {0, 4}}}};
  const Desk& wide = world.subscribe(2, 30);
  world.subscribe(2, 5);
  const Desk& narrow = world.subscribe(3, 10);
  world.play(500ms);
  settle_and_expect_complete(world);
  EXPECT_EQ(world.carried(0, 1, "events"), wide.items.size());
  EXPECT_EQ(world.carried(1, 2, "events"), wide.items.size());
  EXPECT_EQ(world.carried(1, 3, "events"), narrow.items.size());
  EXPECT_EQ(world.carried(0, 4, "events"), 0);
  EXPECT_EQ(world.carried(0, 2, "events"), 0);
}

TEST(Routing, FloodingCarriesEverythingEverywhere) {
  World world{{.size = 3, .links = World::chain(3), .spread = {.routing = plant::Routing::kFlood}}};
  world.subscribe(1, 1);
  world.play(200ms);
  world.run_for(10ms);
  settle_and_expect_complete(world);
  EXPECT_EQ(world.carried(1, 2, "events"), world.sent().front());
}

TEST(Routing, ByRendezvousEachKeyMeetsItsFiltersAtOnePoint) {
  World world{{.size = 6, .spread = {.routing = plant::Routing::kRendezvous}}};
  for (Node node = 1; node < 6; ++node) world.subscribe(node, 3);
  world.run_for(200ms);
  world.play(1s);
  world.run_for(10ms);
  settle_and_expect_complete(world);
  std::uint64_t from_home = 0;
  std::uint64_t from_points = 0;
  for (Node node = 1; node < 6; ++node) {
    EXPECT_LT(world.carried(0, node, "events"), world.sent().front() / 2);
    from_home += world.carried(0, node, "events");
    for (Node other = 1; other < 6; ++other) from_points += world.carried(node, other, "events");
  }
  EXPECT_EQ(from_home, world.sent().front());
  EXPECT_EQ(from_points, 4 * world.desks.front().items.size());
}

TEST(Routing, ASubscriptionThatIsAddedInTrafficHasNoHoleAtItsStart) {
  World world{{.links = World::chain(5), .framing = plant::Framing::kNative}};
  world.subscribe(4, 10);
  Trader& trader = world.add_publisher(2);
  world.weather = {.loss = 0.05, .delay = 0.2};
  for (const std::uint32_t keys : {20, 50, 100}) {
    trader.due += 3000;
    world.subscribe(4, keys);
    world.play(50ms);
  }
  settle_and_expect_complete(world);
}

TEST(SoftLinks, SkipThoseThatOnlyForwardUntilTheyWantTheSame) {
  World world{{.links = World::chain(5), .spread = {.mode = plant::Mode::kFast}}};
  world.subscribe(4, 50);
  world.run_for(500ms);
  EXPECT_EQ(world.trunk(4).hops, 4);
  world.play(1s);
  EXPECT_EQ(world.trunk(4).hops, 1);
  EXPECT_TRUE(world.trunk(4).has_soft_link);
  const std::uint64_t skipped = world.carried(0, 1, "events");
  world.play(500ms);
  EXPECT_EQ(world.carried(0, 1, "events"), skipped);

  world.subscribe(2, 50);
  world.play(1s);
  EXPECT_EQ(world.trunk(4).sources.at(0).source, 3);
  EXPECT_EQ(world.trunk(4).hops, 2);
  world.run_for(11s);
  EXPECT_EQ(world.trunk(4).hops, 4) << "with no traffic, they are dropped";
  world.play(100ms);
  settle_and_expect_complete(world);
}

TEST(Links, HoldAFastPublisherBackRatherThanLoseWhatIsOnItsWay) {
  World world{{.size = 3, .links = World::chain(3), .framing = plant::Framing::kNative}};
  world.subscribe(2, kKeys);
  Trader& trader = world.add_publisher(0);
  world.play(100ms);
  world.pause(2);
  trader.due += 40'000;
  world.run_for(1s);
  EXPECT_LT(trader.sender.acknowledged(), 20'000);
  world.pause(2, false);
  settle_and_expect_complete(world);
}

TEST(Links, IgnoreWhatIsAlteredAndAreNotMisledByWhatIsRecorded) {
  World world{{.size = 3, .links = World::chain(3)}};
  world.subscribe(2, kKeys);
  std::vector<nic::UdpMessage> heard;
  world.overhear = [&](const nic::UdpMessage& each) {
    if (each.destination.port == each.source.port) heard.push_back(each);
  };
  world.play(200ms);
  world.overhear = nullptr;
  ASSERT_GT(heard.size(), 400);
  for (nic::UdpMessage& each : heard) {
    world.inject(each);
    each.payload[world.dice() % each.payload.size()] ^= std::byte{1};
    world.inject(each);
    world.play(1ms);
  }
  settle_and_expect_complete(world);
  std::uint64_t strays = 0;
  for (Node node = 0; node < 3; ++node)
    strays += value_of(world.report(node).counters, "link_strays");
  EXPECT_EQ(strays, heard.size());
}

}  // namespace
}  // namespace penstock::cluster_test

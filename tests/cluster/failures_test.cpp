#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/cluster/world.h"
#include "wire/cluster/message.h"

namespace penstock::cluster_test {
namespace {

using namespace std::chrono_literals;
using plant::Framing;
using plant::Routing;

/// `PENSTOCK_SEEDS` multiplies them, for a longer hunt.
unsigned seeds(unsigned usual) {
  const char* factor = secure_getenv("PENSTOCK_SEEDS");
  return usual * (factor != nullptr ? std::stoul(factor) : 1);
}

void expect_complete(World& world) {
  EXPECT_TRUE(world.run_until([&] { return world.have_all_arrived(); })) << world.story();
  for (const Desk& desk : world.desks) {
    EXPECT_TRUE(desk.is_killed || desk.is_complete(world.sent()))
        << desk.is_complete(world.sent()).message();
  }
}

struct Trial {
  Framing framing = Framing::kMoldUdp64;
  Routing routing = Routing::kContent;
  std::size_t size = 0;  ///< 0 for a few
};

/// Mostly long branches, with a few rings.
World::Settings random_cluster(Trial trial, unsigned seed) {
  std::mt19937 dice{seed};
  const unsigned tolerance = 1 + dice() % 3;
  World::Settings settings{.size = trial.size != 0 ? trial.size : tolerance + 2 + dice() % 6,
                           .framing = trial.framing,
                           .spread = {.routing = trial.routing, .tolerance = tolerance},
                           .link_log = 4 << 20,
                           .seed = seed};
  for (Node node = 1; node < settings.size; ++node) {
    settings.links.emplace_back(node - 1 - dice() % std::min<Node>(node, trial.size != 0 ? 12 : 2),
                                node);
    if (dice() % 8 == 0) settings.links.emplace_back(dice() % node, node);
  }
  std::set<std::string> homes{World::name_of(dice() % settings.size)};
  while (trial.framing == Framing::kNative && homes.size() <= tolerance)
    homes.insert(World::name_of(dice() % settings.size));
  settings.spread.homes.assign(homes.begin(), homes.end());
  return settings;
}

/// As many as the tolerance, and where they hurt: on the way to one appliance. Returns the killed.
std::set<Node> break_things(World& world, const World::Settings& settings) {
  std::vector<Node> way{world.dice() % settings.size};
  for (auto sources = world.trunk(way.back()).sources;
       !sources.empty() && way.size() < settings.size; sources = world.trunk(way.back()).sources) {
    way.push_back(sources[world.dice() % sources.size()].source - 1);
  }
  std::set<Node> killed;
  for (unsigned failure = 0; failure < settings.spread.tolerance; ++failure) {
    const Node one = failure + 1 < way.size() && world.dice() % 4 != 0
                         ? way[failure + 1]
                         : world.dice() % settings.size;
    const bool is_source = settings.framing != Framing::kNative &&
                           World::name_of(one) == settings.spread.homes.front();
    if (is_source || world.dice() % 3 == 0) {
      world.cut(way.front(), one);
    } else {
      world.kill(one);
      killed.insert(one);
    }
    world.play(1ms * (world.dice() % 2 == 0 ? 0 : world.dice() % 300));
  }
  return killed;
}

void outlast_failures(Trial trial, unsigned seed) {
  SCOPED_TRACE(seed);
  const World::Settings settings = random_cluster(trial, seed);
  World world{settings};
  if (seed % 2 == 1) world.weather = {.loss = 0.03, .duplication = 0.02, .delay = 0.05};
  for (Node node = 0; node < settings.size; node += trial.size != 0 ? 1 + world.dice() % 5 : 1) {
    world.subscribe(node, 1 + world.dice() % (node % 2 == 0 ? kKeys : 5));
  }
  for (int i = 0; trial.framing == Framing::kNative && i < 2; ++i)
    world.add_publisher(world.dice() % settings.size);
  for (int round = 0; round < 2 && !::testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(round);
    world.play(1ms * (100 + world.dice() % 100));
    const std::set<Node> killed = break_things(world, settings);
    world.play(300ms);
    expect_complete(world);  // with all that still broken
    world.heal();
    for (const Node node : killed) world.restart(node);
    world.play(600ms, 1);
    const std::size_t standbys = trial.framing == Framing::kNative ? settings.spread.tolerance : 0;
    ASSERT_TRUE(world.run_until([&] { return world.claim().in_step.size() == standbys; }));
  }
  expect_complete(world);
  world.run_for(500ms);
  for (const Desk& desk : world.desks)
    EXPECT_TRUE(desk.accounts_for(world.sent())) << world.story();
}

void outlast_failures_often(Trial trial, unsigned count) {
  for (unsigned seed = 0; seed < seeds(count) && !::testing::Test::HasFailure(); ++seed)
    outlast_failures(trial, seed);
}

TEST(Failures, WithinTheToleranceCostAFeedNothing) { outlast_failures_often({}, 12); }

TEST(Failures, WithinTheToleranceCostPublishersNothingThoughTheirHomeDies) {
  outlast_failures_often({Framing::kNative}, 12);
}

TEST(Failures, CostNothingByFlooding) {
  outlast_failures_often({Framing::kNative, Routing::kFlood}, 2);
}

TEST(Failures, CostNothingByRendezvous) {
  outlast_failures_often({Framing::kMoldUdp64, Routing::kRendezvous}, 3);
  outlast_failures_often({Framing::kNative, Routing::kRendezvous}, 3);
}

TEST(Failures, CostNothingAmongAHundredAppliances) {
  for (unsigned seed = 0; seed < seeds(1); ++seed) {
    outlast_failures(
        {seed % 2 == 0 ? Framing::kNative : Framing::kMoldUdp64, Routing::kContent, 100}, seed + 1);
  }
}

TEST(Failures, BeyondTheToleranceAreNeverSilentAndDeliveryResumes) {
  unsigned with_gaps = 0;
  for (unsigned seed = 0; seed < seeds(10) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World::Settings settings =
        random_cluster({seed % 2 == 0 ? Framing::kNative : Framing::kMoldUdp64,
                        Routing{static_cast<int>(seed % 3)}},
                       seed);
    settings.link_log = 1 << 20;
    if (seed % 5 == 0) settings.spread.mode = plant::Mode::kFast;
    World world{settings};
    for (Node node = 0; node < settings.size; ++node)
      world.subscribe(node, 1 + world.dice() % kKeys);
    if (settings.framing == Framing::kNative) world.add_publisher(0);
    std::set<Node> down;
    for (int mishap = 0; mishap < 12; ++mishap) {
      const Node one = world.dice() % settings.size;
      // The feed's own home is no concern of the cluster's, and one desk must live to tell.
      const bool is_spared = one == 0 || (settings.framing != Framing::kNative &&
                                          World::name_of(one) == settings.spread.homes.front());
      if (down.erase(one) != 0) {
        world.restart(one);
      } else if (is_spared || world.dice() % 2 == 0) {
        for (Node other = 0; other < settings.size; other += 1 + world.dice() % 4 / 3)
          world.cut(one, other);
      } else {
        world.kill(*down.insert(one).first);
      }
      world.play(1ms * (world.dice() % 400), 10);
    }
    world.heal();
    for (const Node node : down) world.restart(node);
    world.play(8s, 1);
    world.run_for(500ms);
    EXPECT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
    for (const Desk& desk : world.desks) {
      EXPECT_TRUE(desk.accounts_for(world.sent())) << world.story();
      with_gaps += !desk.is_killed && desk.missing != 0 ? 1 : 0;
    }
  }
  EXPECT_GT(with_gaps, 0);
}

TEST(Partition, CatchesUpWhenItHealsAndIsStaleMeanwhile) {
  World world{{.links = World::chain(5)}};
  const Desk& near = world.subscribe(1, 50);
  const Desk& far = world.subscribe(4, 50);
  world.play(100ms);
  for (const Node a : {0, 1, 2}) {
    for (const Node b : {3, 4}) world.cut(a, b);
  }
  world.play(2s);
  EXPECT_TRUE(far.is_stale);
  EXPECT_EQ(world.trunk(4).state, "cut off");
  EXPECT_GT(near.items.size(), 10 * far.items.size());
  world.heal();
  world.play(200ms);
  expect_complete(world);
  EXPECT_FALSE(far.is_stale);
}

TEST(Partition, ThatOutlastsTheLogIsOneGapOfTheRightSize) {
  World world{{.size = 2}};
  const Desk& desk = world.subscribe(1, kKeys);
  world.play(100ms);
  world.cut(0, 1);
  world.play(500ms, 50);
  world.heal();
  world.play(1s);
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_TRUE(desk.accounts_for(world.sent()));
  EXPECT_EQ(desk.sessions, 1);
  EXPECT_GT(desk.missing, 25'000);
  EXPECT_EQ(desk.items.size() - 1 + desk.missing, world.sent().front());
  EXPECT_EQ(value_of(world.report(1).counters, "lost"), desk.missing);
}

TEST(Partition, ThatHidesTheFirstEventsIsAGap) {
  World::Settings settings{.size = 2, .framing = Framing::kNative};
  settings.spread.homes = {World::name_of(0)};
  World world{settings};
  world.subscribe(1, kKeys);
  world.add_publisher(0);
  world.cut(0, 1);
  world.play(4s, 10);
  world.heal();
  world.play(2s, 1);
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_NE(world.desks.front().missing, 0);
  EXPECT_TRUE(world.desks.front().accounts_for(world.sent()));
}

TEST(Partition, ThatHidesAWholeSessionIsAGap) {
  World world{{.size = 2}};
  const Desk& desk = world.subscribe(1, kKeys);
  world.play(100ms);
  world.end_session();
  world.run_for(200ms);
  world.cut(0, 1);
  world.play(500ms, 50);
  world.end_session();
  world.run_for(200ms);
  ASSERT_EQ(desk.missing, 0);
  world.heal();
  EXPECT_TRUE(world.run_until([&] { return desk.missing != 0; }));
  world.play(100ms);
  EXPECT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_EQ(desk.sessions, 3);
}

TEST(Publishers, AreAnsweredByTheWayThatTheyCameThoughAnotherClaimsToServeThem) {
  World world{{.size = 4,
               .links = World::chain(4),
               .framing = Framing::kNative,
               .spread = {.homes = {"0", "2"}}}};
  unsigned misled = 0;
  world.overhear = [&](const nic::UdpMessage& message) {
    const auto packet = wire::cluster::parse(message.payload);
    const auto* carried = packet ? std::get_if<wire::cluster::Carried>(&packet->message) : nullptr;
    misled += carried != nullptr && carried->is_reply && packet->envelope.to == 2 ? 1 : 0;
  };
  world.subscribe(1, kKeys);
  const Trader& trader = world.add_publisher(3);
  world.weather = {.delay = 0.2};
  world.play(1s);
  EXPECT_TRUE(world.run_until([&] { return trader.sender.acknowledged() == trader.due; }));
  EXPECT_EQ(misled, 0);
}

TEST(Etcd, IsNotNeededToForwardOrToGoRoundAFailure) {
  World world{{.links = World::chain(5)}};
  world.subscribe(4, 10);
  world.is_etcd_up = false;
  world.play(100ms);
  world.kill(2);
  world.play(400ms);
  expect_complete(world);
  world.restart(2);
  world.play(400ms);
  expect_complete(world);
  EXPECT_EQ(world.trunk(4).hops, 4);
}

TEST(Fencing, APausedHomeThatWakesUpRepeatsAndLosesNothing) {
  for (unsigned seed = 0; seed < seeds(4) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world{{.size = 4,
                 .links = World::chain(4),
                 .framing = Framing::kNative,
                 .spread = {.homes = {"0", "1"}},
                 .link_log = 4 << 20,
                 .seed = seed}};
    for (Node node = 0; node < 4; ++node) world.subscribe(node, kKeys);
    world.add_publisher(0);
    world.add_publisher(3);
    world.play(1ms * (50 + seed));
    world.pause(0);
    world.play(2500ms);
    ASSERT_EQ(world.claim().home, "1");
    world.is_etcd_up = seed % 2 == 0;  // or it must find out from the others
    world.pause(0, false);
    world.play(500ms);
    expect_complete(world);
    EXPECT_EQ(world.trunk(0).state, "fed");
  }
}

TEST(Fencing, NoEventIsSafeWhileAStandbyThatCouldTakeOverLacksIt) {
  World world{{.size = 3, .framing = Framing::kNative, .spread = {.homes = {"0", "1"}}}};
  const Desk& desk = world.subscribe(2, kKeys);
  const Trader& trader = world.add_publisher(0);
  world.play(100ms);
  ASSERT_TRUE(world.run_until([&] { return trader.sender.acknowledged() == trader.due; }));
  const std::uint64_t safe = trader.due;
  world.is_etcd_up = false;
  world.pause(1);
  world.play(3s, 1);
  EXPECT_EQ(trader.sender.acknowledged(), safe);
  EXPECT_GT(desk.items.size(), safe + 2000) << "forwarding does not wait";
  world.is_etcd_up = true;
  EXPECT_TRUE(world.run_until([&] { return trader.sender.acknowledged() == trader.due; }));
  EXPECT_TRUE(world.claim().in_step.empty());
}

TEST(Succession, AFeedsSecondHomeTakesOverWithANewSession) {
  World world{{.size = 4, .links = World::chain(4), .spread = {.homes = {"0", "1"}}}};
  const Desk& at_standby = world.subscribe(1, kKeys);
  const Desk& beyond = world.subscribe(3, kKeys);
  world.play(100ms);
  world.kill(0);
  world.play(3s);
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_TRUE(at_standby.is_complete(world.sent()));
  EXPECT_TRUE(beyond.accounts_for(world.sent()));
  EXPECT_EQ(beyond.sessions, 2);
}

TEST(Succession, InFastModeSaysThatTheLatestEventsMayBeLost) {
  World world{{.size = 3,
               .framing = Framing::kNative,
               .spread = {.homes = {"0", "1"}, .mode = plant::Mode::kFast}}};
  const Desk& desk = world.subscribe(2, kKeys);
  const Trader& trader = world.add_publisher(0);
  world.play(100ms);
  world.cut(0, 1);
  world.cut(0, 2);
  world.play(20ms);
  ASSERT_TRUE(world.run_until([&] { return trader.sender.acknowledged() == trader.due; }));
  world.kill(0);
  world.play(3s, 1);
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_NE(desk.missing, 0);
  EXPECT_TRUE(desk.accounts_for(world.sent()));
}

TEST(Succession, AnOnlyHomeThatRestartsNeedsNoEtcd) {
  World world{{.size = 3, .links = World::chain(3)}};
  const Desk& desk = world.subscribe(2, 10);
  world.play(100ms);
  world.is_etcd_up = false;
  world.kill(0);
  world.play(100ms);
  world.restart(0);
  world.play(1s);
  ASSERT_TRUE(world.run_until([&] { return world.have_all_arrived(); }));
  EXPECT_TRUE(desk.accounts_for(world.sent()));
  EXPECT_EQ(desk.sessions, 2);
}

TEST(Operator, RelinksDrainsAndMovesTheHomeAndNothingIsLost) {
  for (unsigned seed = 0; seed < seeds(4) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    World world{{.size = 6,
                 .links = World::chain(6),
                 .framing = Framing::kNative,
                 .spread = {.homes = {"0", "1"}},
                 .seed = seed}};
    for (Node node = 0; node < 6; ++node) world.subscribe(node, 1 + world.dice() % kKeys);
    world.add_publisher(5);
    for (int change = 0; change < 6; ++change) {
      world.play(500ms);
      const auto any = [&] { return World::name_of(world.dice() % 6); };
      world.edit([&](ctl::cluster::Topology& topology, plant::Spread& spread) {
        if (change % 3 == 0) {
          for (ctl::cluster::Cable& link : topology.links) link = {any(), any()};
        } else if (change % 3 == 1) {
          topology.members[world.dice() % 6].is_drained = change == 1;
        } else {
          spread.homes = {any()};
          if (const std::string second = any(); second != spread.homes.front())
            spread.homes.push_back(second);
        }
      });
    }
    world.play(1s);
    expect_complete(world);
  }
}

}  // namespace
}  // namespace penstock::cluster_test

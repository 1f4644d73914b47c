// Loss before the appliance, and on both sides of it at once.

#include <gmock/gmock.h>

#include "tests/delivery/simulation.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;
using plant::Framing;

plant::Channel recovering() {
  plant::Channel channel = two_lines();
  channel.recover_from = kRequestServer;
  return channel;
}

/// Each seed has its own weather, and may lack the exchange's server, or have a queue overflow.
void run_stormy_day(Simulation& day, unsigned seed) {
  constexpr EventId kLast = 151;
  day.reset(seed);
  const bool can_recover = seed % 3 != 0;
  plant::Channel channel = can_recover ? recovering() : two_lines();
  channel.gap_timeout = can_recover ? 2s : 10ms;
  channel.workers = 1 + seed % 2;
  const plant::Flow flow =
      seed % 5 == 0 ? plant::Flow{.rate = 1000, .max_queue = 16} : plant::Flow{};
  const std::string filter = "type == 'A' && shares % 5 != 0";
  day.start(0, {{channel},
                {subscription_to(0, filter, {.framing = Framing::kNative, .flow = flow}),
                 subscription_to(1, filter, {.flow = flow})}});
  const std::array<const Listener*, 3> listeners{&day.listen_natively(0),
                                                 &day.listen_natively(0, {.request_delay = 1ms}),
                                                 &day.listen_to_mold(1)};
  day.announce();
  const auto chance = [&](double most) {
    return std::uniform_real_distribution{0.0, most}(day.dice);
  };
  day.weather = {.loss = chance(0.25), .duplication = chance(0.1), .delay = chance(0.3)};
  day.play(kLast - 1);
  // So that there is a last event to wait for. Its way out is as stormy as any other's.
  const Simulation::Weather weather = std::exchange(day.weather, {});
  day.play(kLast);
  day.weather = weather;

  ASSERT_TRUE(day.run_until_all_reach(kLast));
  const std::vector<EventId> matched =
      ids_where(kLast, [](EventId id) { return id % 3 != 0 && id % 5 != 0; });
  const std::uint64_t lost = day.count("lost");
  ASSERT_TRUE(lost == 0 || !can_recover);
  ASSERT_EQ(day.count("events") + lost, kLast);
  for (const Listener* listener : listeners) {
    SCOPED_TRACE(listener->story());
    ASSERT_TRUE(listener->accounts_for(matched, lost == 0));
    ASSERT_TRUE(listener->missing() == 0 || lost != 0 || flow.rate != 0);
    ASSERT_EQ(listener->sessions, 1);
  }
}

TEST(Recovery, WhatIsDeliveredOrReportedLostIsWhatMatched) {
  config::Config config = support::ring_config();
  config.dataplane.workers = 2;
  Simulation day{1, config};
  for (unsigned seed = 1; seed <= 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    run_stormy_day(day, seed);
  }
}

TEST(Recovery, EachLineCountsItsWinsGapsAndSilence) {
  Simulation day;
  plant::Channel channel = two_lines();
  channel.stale_after = 200ms;
  day.start(0, {{channel}});
  day.loses = [](const nic::UdpMessage& message, Ipv4) {
    return message.destination == kLineA &&
           (carries_any_of(message, 3, 4) || carries_any_of(message, 8, 8));
  };
  day.play(10, 1);
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return message.destination == kLineB; };
  day.run_for(500ms);
  EXPECT_EQ(day.count("line_a_wins"), 7);
  EXPECT_EQ(day.count("line_b_wins"), 3);
  EXPECT_EQ(day.count("line_a_gaps"), 2);
  EXPECT_EQ(day.count("line_a_missed"), 3);
  EXPECT_EQ(day.count("line_b_gaps"), 0);
  EXPECT_LT(day.count("line_a_silent_ms"), 100);
  EXPECT_GT(day.count("line_b_silent_ms"), 400);
  EXPECT_EQ(day.count("line_a_silences"), 0);
  EXPECT_EQ(day.count("line_b_silences"), 1);
  EXPECT_EQ(day.channel().state, "live");
}

TEST(Recovery, ALateStartFetchesTheDayWhileTheFeedOverflowsItsBuffer) {
  constexpr EventId kLast = 250'000;
  config::Config config = support::ring_config();
  config.dataplane.reorder_bytes = std::size_t{1} << 20;
  Simulation day{1, config};
  day.loses = [](const nic::UdpMessage&, Ipv4) { return true; };
  day.play(150'000, 10'000);
  day.loses = nullptr;

  plant::Channel channel = recovering();
  channel.from_start = true;
  day.start(0, {{channel}, {subscription_to(0, "timestamp % 1000 == 0")}});
  const Listener& desk = day.listen_to_mold(0);
  day.weather.loss = 0.02;
  day.play(kLast, 200);
  ASSERT_TRUE(day.run_until_all_reach(kLast));
  EXPECT_EQ(desk.ids(), ids_where(kLast, [](EventId id) { return id % 1000 == 0; }));
  EXPECT_EQ(day.count("lost"), 0);
  EXPECT_EQ(day.channel().first_sequence, 1);
  EXPECT_GT(day.count("refetched"), 0);
  day.run_for(10ms);
  EXPECT_EQ(day.count("received"), kLast + day.count("duplicates") + day.count("refetched"));
}

TEST(Recovery, APartThatTheServerLacksCostsNoLaterOne) {
  constexpr EventId kLast = 150'000;
  Simulation day;
  day.loses = [](const nic::UdpMessage&, Ipv4) { return true; };
  day.play(kLast - 1, 10'000);
  day.loses = [](const nic::UdpMessage& message, Ipv4) {
    const nic::UdpMessage as_on_a_line{support::kExchange, kLineA, message.payload};
    return message.source == kRequestServer && carries_any_of(as_on_a_line, 1000, 1000);
  };
  plant::Channel channel = recovering();
  channel.from_start = true;
  day.start(0, {{channel}});
  day.play(kLast);
  ASSERT_TRUE(day.run_until([&] { return day.channel().next_sequence > kLast; }));
  EXPECT_THAT(day.count("lost"), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(100)));
}

TEST(Recovery, AServerThatIsDownCostsOneGapAndAFewRequests) {
  Simulation day;
  day.start(0, {{recovering()}, {subscription_to(0, "", {.framing = Framing::kNative})}});
  const Listener& desk = day.listen_natively(0);
  day.is_exchange_up = false;
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return carries_any_of(message, 4, 6); };
  day.play(10, 1);
  day.run_for(1s);
  EXPECT_TRUE(desk.accounts_for(ids_where(10), true));
  EXPECT_EQ(desk.missing(), 3);
  EXPECT_THAT(day.count("requests"), ::testing::AllOf(::testing::Gt(4), ::testing::Lt(15)));
}

TEST(Recovery, OnlyTheServerCanRepair) {
  Simulation day;
  day.start(0, {{recovering()}});
  day.loses = [&](const nic::UdpMessage& message, Ipv4) {
    if (message.source == kRequestServer) {
      day.send({{{0xC000020A}, 5000}, message.destination, message.payload});
    }
    return message.source == kRequestServer || carries_any_of(message, 4, 4);
  };
  day.play(10, 1);
  day.run_for(100ms);
  EXPECT_EQ(day.count("lost"), 1);
  EXPECT_GT(day.count("stray_replies"), 0);
}

TEST(Recovery, SubscribersHearWhenTheFeedOrTheApplianceStops) {
  using enum wire::native::Receiver::Freshness;
  Simulation day;
  plant::Channel channel = two_lines();
  channel.stale_after = 200ms;
  day.start(0, {{channel}, {subscription_to(0, "", {.framing = Framing::kNative})}});
  const NativeListener& desk = day.listen_natively(0);
  day.play(5);
  day.run_for(6s);
  EXPECT_THAT(desk.moods, ::testing::IsEmpty());

  day.is_exchange_up = false;
  day.run_for(300ms);
  EXPECT_THAT(desk.moods, ::testing::ElementsAre(kFeedStopped));
  day.run_for(6s);
  day.is_exchange_up = true;
  day.play(10);
  day.run_for(100ms);
  EXPECT_THAT(desk.moods, ::testing::ElementsAre(kFeedStopped, kLive));

  day.kill(0);
  day.run_for(6s);
  EXPECT_THAT(desk.moods, ::testing::ElementsAre(kFeedStopped, kLive, kSilent));
  ++channel.incarnation;
  day.start(0, {{channel}, {subscription_to(0, "", {.framing = Framing::kNative})}});
  day.play(15);
  ASSERT_TRUE(day.run_until_all_reach(15));
  EXPECT_EQ(desk.moods.back(), kLive);
  EXPECT_EQ(desk.sessions, 2);
  EXPECT_EQ(desk.ids(), ids_where(15));
}

}  // namespace
}  // namespace penstock::delivery

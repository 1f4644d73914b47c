// Rates, priorities, full queues and conflation.

#include <gmock/gmock.h>

#include "tests/delivery/simulation.h"
#include "tests/support/events.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;
using plant::OnFull;

/// One stream in each framing, with the same flow.
struct Desks {
  explicit Desks(plant::Flow flow, const config::Config& config = support::ring_config())
      : day{1, config} {
    day.start(0, {{two_lines()},
                  {subscription_to(0, "", {.framing = plant::Framing::kNative, .flow = flow}),
                   subscription_to(1, "", {.flow = flow})}});
    both = {&day.listen_natively(0), &day.listen_to_mold(1)};
  }

  Simulation day;
  std::array<const Listener*, 2> both{};
};

/// Key 100 has the first event alone. The rest go round the other 99.
std::int64_t key_of(EventId id) { return id == 1 ? 100 : static_cast<std::int64_t>(1 + id % 99); }

std::string trade(EventId id) {
  return support::encode(support::itch(), 'P',
                         {{"locate", key_of(id)}, {"timestamp", static_cast<std::int64_t>(id)}});
}

void expect_last_values(const Listener& desk, EventId last) {
  const auto latest_in = [](const std::vector<EventId>& ids) {
    std::map<std::int64_t, EventId> latest;
    for (const EventId id : ids) latest[key_of(id)] = id;
    return latest;
  };
  const std::vector<EventId> ids = desk.ids();
  EXPECT_EQ(latest_in(ids), latest_in(ids_where(last)));
  EXPECT_EQ(std::ranges::adjacent_find(ids, std::greater_equal{}), ids.end());
  EXPECT_EQ(desk.missing(), 0);
}

TEST(Congestion, ARateIsKeptAndNothingIsLost) {
  Desks desks{{.rate = 10'000}};
  desks.day.play(5000, 500);
  desks.day.run_for(190ms);
  for (const Listener* desk : desks.both) EXPECT_NEAR(desk->ids().size(), 2000 + 100, 40);
  EXPECT_NEAR(desks.day.stream_count("queued"), 2900, 40);
  ASSERT_TRUE(desks.day.run_until_all_reach(5000));
  for (const Listener* desk : desks.both) EXPECT_EQ(desk->ids(), ids_where(5000));
  EXPECT_LT(desks.day.stream_count("packets"), 5000 / 8);
  EXPECT_EQ(desks.day.stream(0).slow, "");
}

TEST(Congestion, ALowRateLosesNothingToTheClocksTicks) {
  Desks desks{{.rate = 199}};
  desks.day.play(500, 500);
  desks.day.run_for(2s);
  for (const Listener* desk : desks.both) EXPECT_NEAR(desk->ids().size(), 2 * 199, 3);
}

TEST(Congestion, AFullQueueDropsItsOldestAndSaysWhich) {
  Desks desks{{.rate = 1000, .max_queue = 100}};
  desks.day.play(2000, 10);
  ASSERT_TRUE(desks.day.run_until_all_reach(2000));
  for (std::uint32_t desk = 0; desk < 2; ++desk) {
    EXPECT_TRUE(desks.both.at(desk)->accounts_for(ids_where(2000), true));
    EXPECT_EQ(desks.day.stream_count("events", desk) + desks.day.stream_count("dropped", desk),
              2000);
    EXPECT_EQ(desks.both.at(desk)->missing(), desks.day.stream_count("dropped", desk));
    EXPECT_GT(desks.both.at(desk)->missing(), 1600);
    EXPECT_NE(desks.day.stream(desk).slow, "");
  }
}

TEST(Congestion, AFullQueueCanCloseItsStreamUntilASubscriptionChanges) {
  const plant::Flow flow{.rate = 1000, .max_queue = 100, .on_full = OnFull::kClose};
  Desks desks{flow};
  desks.day.play(500, 50);
  desks.day.run_for(100ms);
  for (const Listener* desk : desks.both) {
    EXPECT_EQ(desk->ends, 1);
    EXPECT_EQ(desk->missing(), 101);
    EXPECT_TRUE(desk->accounts_for(ids_where(desk->ids().size() + 101), true));
  }
  EXPECT_THAT(desks.day.stream(0).slow, ::testing::HasSubstr("closed"));

  must(desks.day.updater().apply({.put_subscriptions = {subscription_to(1, "", {.flow = flow})}}));
  desks.day.play(505);
  desks.day.run_for(100ms);
  EXPECT_EQ(desks.both[0]->sessions, 1);
  EXPECT_EQ(desks.both[1]->sessions, 2);
  EXPECT_TRUE(desks.both[1]->has_reached(505));
}

TEST(Congestion, AStreamThatOpensAgainFollowsNoOrderWhoseAddItLacked) {
  Simulation day;
  day.make_event = [](EventId id) {
    const auto order = static_cast<std::int64_t>(id % 500);
    return support::encode(support::itch(), id <= 500 ? 'A' : 'D',
                           {{"order_ref", order}, {"timestamp", static_cast<std::int64_t>(id)}});
  };
  const plant::Subscription own = subscription_to(
      0, "type == 'A'",
      {.follow = "order", .flow = {.rate = 1000, .max_queue = 100, .on_full = OnFull::kClose}});
  day.start(0, {{two_lines()}, {own}});
  day.play(500, 50);
  day.run_for(100ms);
  must(day.updater().apply({.put_subscriptions = {own}}));
  const std::uint64_t before = day.count("deliveries");
  day.play(510);
  day.run_for(100ms);
  EXPECT_EQ(day.count("events"), 510);
  EXPECT_EQ(day.count("deliveries"), before);
}

TEST(Congestion, WhatTheHistoryLosesFromAQueueIsReported) {
  config::Config config = support::ring_config();
  config.dataplane.history = std::size_t{10} << 20;
  Desks desks{{.rate = 100'000, .max_queue = 1'000'000}, config};
  desks.day.play(220'000, 5000);
  ASSERT_TRUE(desks.day.run_until_all_reach(220'000));
  for (const Listener* desk : desks.both) {
    EXPECT_TRUE(desk->accounts_for(ids_where(220'000), true));
    EXPECT_GT(desk->missing(), 0);
  }
}

TEST(Congestion, ASessionEndsAfterItsQueue) {
  Desks desks{{.rate = 1000}};
  desks.day.play(100, 50);
  desks.day.is_exchange_up = false;
  const std::string end = support::mold_end(101);
  desks.day.send({support::kExchange, kLineA, {bytes_of(end).begin(), bytes_of(end).end()}});
  desks.day.run_for(50ms);
  for (const Listener* desk : desks.both) EXPECT_EQ(desk->ends, 0);
  desks.day.run_for(100ms);
  for (const Listener* desk : desks.both) {
    EXPECT_EQ(desk->ends, 1);
    EXPECT_EQ(desk->ids(), ids_where(100));
  }
}

TEST(Congestion, AHigherPriorityGoesFirstWhenThePortIsFull) {
  constexpr EventId kLast = 150'000;
  Simulation day;
  const auto with = [](unsigned priority) {
    return plant::StreamOptions{.flow = {.priority = priority, .max_queue = kLast}};
  };
  day.start(0, {{two_lines()},
                {subscription_to(0, "", with(0)), subscription_to(1, "", with(0)),
                 subscription_to(2, "", with(5))}});
  const std::array desks{&day.listen_to_mold(0), &day.listen_to_mold(1), &day.listen_to_mold(2)};
  day.port_speed = 30;  // about 1,300 events, where the three want 3,000
  day.play(kLast, 1000);
  EXPECT_LT(day.stream_count("queued", 2), 2000);
  EXPECT_GT(day.stream_count("queued", 0), 20'000);
  EXPECT_NEAR(day.stream_count("queued", 0), day.stream_count("queued", 1), 2000);

  ASSERT_TRUE(day.run_until_all_reach(kLast));
  for (const Listener* desk : desks) EXPECT_TRUE(desk->ids() == ids_where(kLast));
  EXPECT_EQ(value_of(day.updater().report().ports.at(0).counters, "tx_dropped_queue_full"), 0);
  EXPECT_EQ(day.stream_count("requests"), 0);
  day.play(kLast + 5);
  day.run_for(1ms);
  for (const Listener* desk : desks) EXPECT_TRUE(desk->has_reached(kLast + 5));
}

TEST(Conflation, EndsWithTheLastValueOfEveryKey) {
  Desks desks{{.conflate = 100ms}};
  desks.day.make_event = trade;
  desks.day.announce();
  desks.day.play(10'000, 20);
  ASSERT_TRUE(desks.day.run_until_all_reach(10'000));
  for (const Listener* desk : desks.both) {
    expect_last_values(*desk, 10'000);
    EXPECT_EQ(desk->ids().size(), 20 + 5 * 99);
  }
  EXPECT_EQ(desks.day.stream_count("conflated") + desks.day.stream_count("events"), 10'000);
  EXPECT_EQ(desks.day.stream(0).slow, "");
}

TEST(Conflation, TakesOverFromAFullQueueAndStarvesNoKey) {
  Desks desks{{.rate = 1000, .max_queue = 16, .on_full = OnFull::kConflate}};
  desks.day.make_event = trade;
  desks.day.play(20'000, 50);
  for (const Listener* desk : desks.both) EXPECT_GT(desk->ids().size(), 350);
  ASSERT_TRUE(desks.day.run_until_all_reach(20'000));
  for (const Listener* desk : desks.both) expect_last_values(*desk, 20'000);
  EXPECT_THAT(desks.day.stream(0).slow, ::testing::HasSubstr("conflated"));
}

TEST(Conflation, SendsWhatItHoldsWhenItsStreamGoes) {
  Desks desks{{.conflate = 60s}};
  desks.day.make_event = trade;
  desks.day.play(1000, 20);
  must(desks.day.updater().apply({.remove_subscriptions = {"desk0"}}));
  must(desks.day.updater().apply({.remove_channels = {"nasdaq"}}));
  desks.day.run_for(5ms);
  for (const Listener* desk : desks.both) {
    expect_last_values(*desk, 1000);
    EXPECT_EQ(desk->ends, 1);
  }
}

TEST(Conflation, KeepsGapsStatusMessagesAndEachTypeOfAKey) {
  Desks desks{{.conflate = 500ms}};
  desks.day.make_event = [](EventId id) {
    const char type = std::string_view{" PHPHQPPP"}.at(id);
    return support::encode(support::itch(), type,
                           {{"locate", 1}, {"timestamp", static_cast<std::int64_t>(id)}});
  };
  desks.day.loses = [](const nic::UdpMessage& message, Ipv4) {
    return carries_any_of(message, 7, 7);
  };
  desks.day.play(8, 1);
  ASSERT_TRUE(desks.day.run_until_all_reach(8));
  for (const Listener* desk : desks.both) {
    EXPECT_THAT(desk->ids(), ::testing::ElementsAre(1, 2, 4, 5, 8));
    EXPECT_EQ(desk->items.at(4).missing, 1);
  }
}

TEST(Conflation, WithNoRoomLeftSendsEarlyAndLosesNoKey) {
  constexpr EventId kKeys = 60'000;
  config::Config config = support::ring_config();
  config.dataplane.history = std::size_t{16} << 20;
  Desks desks{{.conflate = 1s}, config};
  desks.day.make_event = [](EventId id) {
    const auto number = static_cast<std::int64_t>(id);
    return support::encode(support::itch(), 'P', {{"locate", number}, {"timestamp", number}});
  };
  desks.day.play(kKeys, 1000);
  EXPECT_GT(desks.day.stream_count("events", 0) + desks.day.stream_count("events", 1), 20'000);
  ASSERT_TRUE(desks.day.run_until_all_reach(kKeys));
  for (const Listener* desk : desks.both) EXPECT_TRUE(desk->ids() == ids_where(kKeys));
}

}  // namespace
}  // namespace penstock::delivery

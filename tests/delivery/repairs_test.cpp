// Loss after the appliance.

#include <gmock/gmock.h>

#include "tests/delivery/simulation.h"
#include "tests/support/events.h"
#include "wire/moldudp64.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;

const plant::StreamOptions kNative{.framing = plant::Framing::kNative};
constexpr Endpoint kNeighbour{{0xC0000220}, 9000};  // 192.0.2.32
constexpr Endpoint kStranger{{0xC6336401}, 9000};   // 198.51.100.1

/// Whether it is a stream's own packet with this number first.
bool starts_at(const nic::UdpMessage& message, std::uint64_t number) {
  const auto packet = wire::native::parse(message.payload);
  return packet && packet->header.number == number &&
         std::holds_alternative<wire::native::Events>(packet->body);
}

void ask(Simulation& day, Endpoint from, std::uint64_t first, std::uint16_t count) {
  const plant::StreamReport stream = day.stream(0);
  wire::SessionName name{};
  std::ranges::copy(stream.session, name.begin());
  std::vector<std::byte> request(wire::moldudp64::kHeaderSize);
  wire::moldudp64::write_header(request.data(), name, wire::Sequence{first}, count);
  day.send({from, stream.recovery.value(), request});
}

TEST(Repairs, AHundredWhoMissOnePacketGetOneRepair) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative)}});
  std::vector<const Listener*> desks(100);
  for (const Listener*& desk : desks) desk = &day.listen_natively(0);
  day.play(5);
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return starts_at(message, 6); };
  day.play(10);
  day.loses = nullptr;
  day.play(15);
  ASSERT_TRUE(day.run_until_all_reach(15));
  for (const Listener* desk : desks) EXPECT_EQ(desk->ids(), ids_where(15));
  EXPECT_EQ(day.stream_count("repairs"), 1);
  EXPECT_EQ(day.stream_count("group_repairs"), 1);
  EXPECT_EQ(day.stream_count("suppressed"), 98);
}

TEST(Repairs, DoNotCallAFeedStaleThatHasJustBegun) {
  Simulation day;
  day.is_exchange_up = false;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative)}});
  const NativeListener& desk = day.listen_natively(0);
  day.run_for(110ms);
  day.is_exchange_up = true;
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return starts_at(message, 6); };
  day.play(10);
  day.loses = nullptr;
  day.play(15);
  ASSERT_TRUE(day.run_until_all_reach(15));
  day.run_for(10ms);
  EXPECT_TRUE(desk.moods.empty());
}

TEST(Repairs, ThoseWhoWaitNeedNotAsk) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative)}});
  for (int i = 0; i < 20; ++i) day.listen_natively(0, {.request_delay = 1ms * (i / 2 * 3)});
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return starts_at(message, 1); };
  day.play(5);
  day.loses = nullptr;
  day.play(10);
  ASSERT_TRUE(day.run_until_all_reach(10));
  EXPECT_EQ(day.stream_count("requests"), 2);
}

TEST(Repairs, TenWhoEachLoseSomeEndCompleteOnAnIdleFeed) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative)}});
  std::vector<const Listener*> desks(10);
  for (const Listener*& desk : desks) desk = &day.listen_natively(0);
  day.loses = [&](const nic::UdpMessage& message, Ipv4) {
    return message.source != support::kExchange && day.dice() % 20 == 0;
  };
  day.play(5000);
  ASSERT_TRUE(day.run_until_all_reach(5000));
  for (const Listener* desk : desks) EXPECT_EQ(desk->ids(), ids_where(5000));
}

TEST(Repairs, AHeartbeatExposesTheLossOfTheLastPacket) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative), subscription_to(1, "")}});
  const std::array<Listener*, 2> desks{&day.listen_natively(0), &day.listen_to_mold(1)};
  day.play(5);
  day.run_for(2ms);
  for (Listener* desk : desks) desk->is_stalled = true;
  day.play(10);
  day.run_for(2ms);
  for (Listener* desk : desks) desk->is_stalled = false;
  ASSERT_TRUE(day.run_until_all_reach(10));
  for (const Listener* desk : desks) EXPECT_EQ(desk->ids(), ids_where(10));
}

TEST(Repairs, OneWhoStallsBeyondTheHistoryLearnsWhatItLostAndIsNamed) {
  constexpr EventId kLast = 200'000;
  config::Config config = support::ring_config();
  config.dataplane.history = std::size_t{10} << 20;
  Simulation day{1, config};
  day.start(0, {{two_lines()},
                {subscription_to(0, "timestamp % 100 == 0", kNative),
                 subscription_to(1, "timestamp % 100 == 0"), subscription_to(2, "", kNative)}});
  const std::array<Listener*, 2> stalled{&day.listen_natively(0), &day.listen_to_mold(1)};
  const Listener& other = day.listen_natively(2);
  day.play(1000, 1000);
  day.run_for(2ms);
  for (Listener* desk : stalled) desk->is_stalled = true;
  for (EventId last = 2000; last <= kLast; last += 1000) {
    day.play(last, 1000);
    ASSERT_TRUE(other.has_reached(last - 1000));
  }
  for (Listener* desk : stalled) desk->is_stalled = false;
  ASSERT_TRUE(day.run_until_all_reach(kLast));

  for (const Listener* desk : stalled) {
    EXPECT_TRUE(
        desk->accounts_for(ids_where(kLast, [](EventId id) { return id % 100 == 0; }), true));
    EXPECT_GT(desk->missing(), 100);
    EXPECT_GT(desk->ids().size(), 1000);
  }
  EXPECT_EQ(stalled[0]->items.size(), stalled[0]->ids().size() + 1);
  EXPECT_THAT(day.stream(0).slow, ::testing::StartsWith(to_string(stalled[0]->address)));
  EXPECT_THAT(day.stream(1).slow, ::testing::StartsWith(to_string(stalled[1]->address)));
  EXPECT_EQ(day.stream(2).slow, "");
  EXPECT_EQ(other.missing(), 0);
  const std::uint64_t requests = day.stream_count("requests");
  day.run_for(2s);
  EXPECT_EQ(day.stream_count("requests"), requests);
}

TEST(Repairs, ALateJoinerStartsAtTheFirstEventThatItSees) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "", kNative)}});
  day.play(10);
  day.run_for(2ms);
  const Listener& first = day.listen_natively(0, {.starts_at_first_event = false});
  day.play(20);
  day.run_for(2ms);
  const Listener& second = day.listen_natively(0, {.starts_at_first_event = false});
  day.play(30);
  ASSERT_TRUE(day.run_until_all_reach(30));
  EXPECT_EQ(first.ids(), ids_where(30, [](EventId id) { return id > 10; }));
  EXPECT_EQ(second.ids(), ids_where(30, [](EventId id) { return id > 20; }));
}

TEST(Repairs, AFloodStaysUnderItsCapAndStarvesNobody) {
  config::Config config = support::ring_config();
  config.repairs.rate = 8000;
  Simulation day{1, config};
  day.start(0, {{two_lines()}, {subscription_to(0, "")}});
  const Listener& desk = day.listen_to_mold(0);
  day.loses = [&](const nic::UdpMessage& message, Ipv4) {
    return message.destination == desk.group && day.dice() % 10 == 0;
  };
  for (EventId last = 5; last <= 5000; last += 5) {
    day.play(last);
    for (int i = 0; i < 20; ++i) ask(day, kNeighbour, 1, 100);
  }
  EXPECT_NEAR(day.strays.size(), 1000, 20);
  EXPECT_GT(day.count("capped_requests"), 18'000);
  ASSERT_TRUE(day.run_until_all_reach(5000));
  EXPECT_EQ(desk.ids(), ids_where(5000));
}

TEST(Repairs, ManyHostsTogetherStayUnderTheWorkersCap) {
  config::Config config = support::ring_config();
  config.repairs.rate = 4000;
  Simulation day{1, config};
  day.start(0, {{two_lines()}, {subscription_to(0, "")}});
  for (EventId last = 5; last <= 5000; last += 5) {
    day.play(last);
    for (std::uint32_t i = 0; i < 20; ++i) ask(day, {{kNeighbour.address.value + i}, 9000}, 1, 100);
  }
  EXPECT_NEAR(day.strays.size(), 4000, 50);
}

TEST(Repairs, OnlyAllowedNetworksAreAnswered) {
  const auto answered = [](std::optional<std::vector<Subnet>> allow) {
    config::Config config = support::ring_config();
    config.repairs.allow = std::move(allow);
    Simulation day{1, config};
    day.start(0, {{two_lines()}, {subscription_to(0, "")}});
    day.play(5);
    ask(day, kNeighbour, 1, 1);
    ask(day, kStranger, 1, 1);
    day.run_for(3ms);
    EXPECT_EQ(day.count("foreign_requests") + day.strays.size(), 2);
    return day.strays.empty() ? Endpoint{} : day.strays.front().destination;
  };
  EXPECT_EQ(answered(std::nullopt), kNeighbour);
  EXPECT_EQ(answered({{must(parse_subnet("198.51.0.0/16"))}}), kStranger);
  EXPECT_EQ(answered(std::vector<Subnet>{}), Endpoint{});
}

TEST(Repairs, AReplyIsOnePacketFromTheRecoveryAddress) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "")}});
  day.loses = [](const nic::UdpMessage& message, Ipv4) { return carries_any_of(message, 3, 5); };
  day.play(300, 1);
  ask(day, kNeighbour, 2, 3);
  ask(day, kNeighbour, 100, UINT16_MAX);
  for (const std::uint64_t never_sent : {0UL, 299UL, UINT64_MAX}) {
    ask(day, kNeighbour, never_sent, 1);
  }
  ask(day, kNeighbour, 1, 0);
  day.run_for(3ms);

  ASSERT_EQ(day.strays.size(), 2);
  EXPECT_EQ(day.strays[0].source, day.stream(0).recovery);
  const std::array<std::string, 3> around_gap{order_event(2), "", order_event(6)};
  EXPECT_EQ(text_of(day.strays[0].payload), support::mold(2, around_gap, day.stream(0).session));
  EXPECT_NEAR(day.strays[1].payload.size(), 1472 - 19, 19);
  EXPECT_EQ(day.count("bad_requests"), 4);
}

TEST(Repairs, TheRecoveryAddressDoesNotDependOnTheOrderOfSubscriptions) {
  config::Config config = support::ring_config();
  config.dataplane.workers = 3;
  Simulation day{1, config};
  plant::Plant plant{{two_lines()}};
  plant.channels[0].workers = 3;
  for (std::uint32_t desk = 0; desk < 30; ++desk) {
    plant.subscriptions.push_back(subscription_to(desk, ""));
  }
  const auto ports = [&] {
    day.start(0, plant);
    std::vector<std::uint16_t> all(30);
    for (std::uint32_t desk = 0; desk < all.size(); ++desk) {
      all[desk] = day.stream(desk).recovery.value().port;
    }
    return all;
  };
  const std::vector<std::uint16_t> before = ports();
  std::ranges::reverse(plant.subscriptions);
  EXPECT_EQ(ports(), before);
  EXPECT_EQ(std::set(before.begin(), before.end()).size(), 3);
}

TEST(Repairs, WithNoHistoryAStreamHasNoRecoveryAddressAndNoQueue) {
  config::Config config = support::ring_config();
  config.dataplane.history = 0;
  Simulation day{1, config};
  day.start(0, {{two_lines()}, {subscription_to(0, "")}});
  day.play(10);
  EXPECT_EQ(day.stream_count("events"), 10);
  EXPECT_EQ(day.stream(0).recovery, std::nullopt);
  for (const plant::StreamOptions& options : {kNative, plant::StreamOptions{.flow = {.rate = 5}}}) {
    EXPECT_THAT(day.updater()
                    .apply({.put_subscriptions = {subscription_to(1, "", options)}})
                    .error()
                    .message,
                ::testing::HasSubstr("history = 0"));
  }
}

}  // namespace
}  // namespace penstock::delivery

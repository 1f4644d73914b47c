// Two appliances that send the same streams, and changes that are booked for a place in the feed.

#include <gmock/gmock.h>

#include "tests/delivery/simulation.h"
#include "tests/support/events.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

constexpr EventId kChange = 101;

/// Both streams follow orders, so a twin that lacks its partner's state sends other deletes.
std::vector<plant::Subscription> both_desks(const std::string& filter) {
  return {subscription_to(0, filter, {.framing = plant::Framing::kNative, .follow = "order"}),
          subscription_to(1, filter, {.follow = "order"})};
}

plant::Change change_at(EventId number, std::string session = "SESSION001") {
  return {.put_subscriptions = both_desks("shares % 5 != 0"),
          .at = plant::Place{"nasdaq", std::move(session), number}};
}

std::vector<EventId> followed(EventId last, EventId change = kChange) {
  return ids_where(last, [=](EventId id) {
    const EventId add = id % 3 == 0 ? id - 2 : id;
    return add < change ? add % 2 == 1 : add % 5 != 0;
  });
}

class Pair {
 public:
  explicit Pair(const config::Config& config = support::ring_config()) : day{2, config} {}

  void begin(unsigned seed, Duration gap_timeout = 50ms) {
    day.reset(seed);
    gap_timeout_ = gap_timeout;
    for (const std::size_t twin : {0, 1}) restart(twin, {});
    native = &day.listen_natively(0);
    mold = &day.listen_to_mold(1);
    day.run_for(20ms);
    day.announce();
    ASSERT_TRUE(is_paired());
  }

  /// With the same incarnation each time, as when a dead appliance is replaced.
  void restart(std::size_t twin, std::vector<plant::Change> booked = {change_at(kChange)}) {
    plant::Channel channel = two_lines();
    channel.gap_timeout = gap_timeout_;
    channel.twin = {host_of(1 - twin), 8000};
    channel.twin_listen = {{}, 8000};
    if (can_recover) channel.recover_from = kRequestServer;
    day.start(twin, {{channel}, both_desks("shares % 2 == 1"), std::move(booked)});
  }

  void book_on_both() {
    for (const std::size_t twin : {0, 1}) must(day.updater(twin).apply(change_at(kChange)));
  }

  [[nodiscard]] ::testing::AssertionResult is_paired() {
    if (day.run_until(
            [&] { return day.channel(0).twin == "paired" && day.channel(1).twin == "paired"; })) {
      return ::testing::AssertionSuccess();
    }
    const auto state_of = [&](std::size_t twin) {
      const plant::ChannelReport own = day.channel(twin);
      return fmt::format("{} at {} ({})", own.twin, own.next_sequence, own.twin_fault);
    };
    return ::testing::AssertionFailure() << state_of(0) << ", and " << state_of(1);
  }

  /// The last event must pass either filter.
  void finish_at(EventId last) {
    day.play(last - 1);
    day.loses = nullptr;
    day.weather.loss = 0;
    day.play(last);
    ASSERT_TRUE(day.run_until_all_reach(last)) << native->story() << '\n' << mold->story();
  }

  void expect_complete(EventId last) const {
    for (const Listener* desk : {native, mold}) {
      EXPECT_EQ(desk->ids(), followed(last));
      EXPECT_EQ(desk->missing(), 0);
      EXPECT_EQ(desk->sessions, 1);
      EXPECT_EQ(desk->ends, 0);
    }
  }

  Simulation day;
  bool can_recover = false;
  const Listener* native = nullptr;
  const Listener* mold = nullptr;

 private:
  Duration gap_timeout_{};
};

bool is_between_twins(const nic::UdpMessage& message) { return message.destination.port == 8000; }

template <typename Run>
void for_seeds(unsigned count, Pair& pair, Run run) {
  for (unsigned seed = 1; seed <= count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    pair.begin(seed, pair.can_recover ? 500ms : 50ms);
    pair.book_on_both();
    run(seed % 2, EventId{20} + pair.day.dice() % 150);
  }
}

TEST(Twins, EitherMayDieAndRejoinAndThenTheOther) {
  Pair pair;
  pair.can_recover = true;
  for_seeds(300, pair, [&](std::size_t first, EventId when) {
    pair.day.weather = {.loss = 0.05, .duplication = 0.05, .delay = 0.2};
    pair.day.play(when);
    pair.day.kill(first);
    pair.day.play(when + 30);
    pair.restart(first);
    pair.day.play(300, 2);
    ASSERT_TRUE(pair.is_paired());
    pair.day.play(330);
    pair.day.kill(1 - first);
    pair.finish_at(403);
    pair.expect_complete(403);
  });
}

TEST(Twins, FillEachOthersGaps) {
  Pair pair;
  for_seeds(100, pair, [&](std::size_t first, EventId when) {
    pair.day.weather = {.duplication = 0.05, .delay = 0.2};
    pair.day.loses = [&](const nic::UdpMessage& message, Ipv4 host) {
      if (is_between_twins(message)) return pair.day.dice() % 20 == 0;
      if (host == host_of(first)) return carries_any_of(message, when, when + 20);
      return host == host_of(1 - first) && message.source == support::kExchange &&
             pair.day.channel(1 - first).next_sequence > when + 40;
    };
    pair.day.play(300);
    ASSERT_TRUE(pair.day.run_until(
        [&] { return pair.day.count("events", 0) + pair.day.count("events", 1) == 600; }));
    pair.finish_at(403);
    pair.expect_complete(403);
  });
}

TEST(Twins, GiveUpAGapTogetherAndARestartedOneDoesTheSame) {
  Pair pair;
  for_seeds(100, pair, [&](std::size_t first, EventId when) {
    pair.day.weather = {.duplication = 0.05, .delay = 0.2};
    pair.day.loses = [&](const nic::UdpMessage& message, Ipv4 host) {
      if (is_between_twins(message)) return pair.day.dice() % 20 == 0;
      return carries_any_of(message, when - (host == host_of(first) ? 10 : 0), when + 10);
    };
    pair.day.play(250);
    ASSERT_TRUE(pair.day.run_until([&] {
      return pair.day.channel(0).next_sequence + pair.day.channel(1).next_sequence == 502;
    }));
    const std::uint64_t lost = pair.day.count("lost", 0);
    pair.restart(first);
    pair.day.play(300);
    ASSERT_TRUE(pair.is_paired());
    EXPECT_GE(lost, 11);
    for (const std::size_t twin : {0, 1}) EXPECT_EQ(pair.day.count("lost", twin), lost);
    pair.day.kill(1 - first);
    pair.finish_at(403);
    for (const Listener* desk : {pair.native, pair.mold}) {
      EXPECT_EQ(desk->sessions, 1);
      EXPECT_GT(desk->missing(), 0);
    }
  });
}

TEST(Twins, GiveUpAGapEarlyWhenWhatWaitsForItFillsTheirBuffers) {
  config::Config config = support::ring_config();
  config.dataplane.reorder_bytes = std::size_t{1} << 20;
  Pair pair{config};
  pair.begin(1, 1s);
  pair.day.play(10);
  pair.day.run_for(1s);  // a session's start has that long to be fetched
  pair.day.loses = [](const nic::UdpMessage& message, Ipv4) {
    return carries_any_of(message, 50, 50);
  };
  pair.day.play(100, 1);
  pair.day.play(60'000, 500);
  pair.finish_at(60'001);
  EXPECT_TRUE(pair.is_paired());
  for (const std::size_t twin : {0, 1}) EXPECT_EQ(pair.day.count("lost", twin), 1);
  EXPECT_EQ(pair.native->sessions, 1);
}

TEST(Twins, CancelABookingButMakeNoOtherChangeWithoutAPlace) {
  Pair pair;
  pair.begin(1);
  pair.day.play(50);
  for (const std::size_t twin : {0, 1}) {
    dataplane::Updater& updater = pair.day.updater(twin);
    must(updater.apply(change_at(99'999'999)));
    plant::Change back{.put_subscriptions = both_desks("shares > 1"), .only_cancels_from = 51};
    EXPECT_THAT(updater.apply(back).error().message, HasSubstr("the same --at-seq"));
    back.put_subscriptions = both_desks("shares % 2 == 1");
    must(updater.apply(back));
    EXPECT_EQ(pair.day.count("booked_changes", twin), 0);
  }
  pair.book_on_both();
  pair.finish_at(403);
  pair.expect_complete(403);
}

TEST(Twins, OneThatLosesInputOutOfTouchLeavesTheSharedSession) {
  Pair pair;
  for_seeds(20, pair, [&](std::size_t first, EventId when) {
    pair.day.run_for(20ms);
    pair.day.loses = [&](const nic::UdpMessage& message, Ipv4 host) {
      return is_between_twins(message) ||
             (host == host_of(first) && carries_any_of(message, when, when));
    };
    pair.day.play(250);
    pair.day.run_for(1500ms);
    EXPECT_EQ(pair.day.channel(first).twin, "alone");
    EXPECT_NE(pair.day.stream(1, 0).session, pair.day.stream(1, 1).session);

    pair.day.loses = nullptr;
    pair.day.play(300);
    pair.day.run_for(100ms);
    EXPECT_EQ(pair.day.channel(first).twin, "out");
    pair.day.play(403);
    pair.day.run_for(10ms);
    EXPECT_EQ(pair.native->ids(), followed(403));
    EXPECT_EQ(pair.native->sessions, 1);
  });
}

TEST(Twins, TheSurvivorsFirstGapBeginsNewSessionsWhichItsPartnerRejoins) {
  Pair pair;
  for_seeds(10, pair, [&](std::size_t first, EventId when) {
    pair.day.run_for(20ms);
    pair.day.kill(first);
    pair.day.loses = [&](const nic::UdpMessage& message, Ipv4) {
      return carries_any_of(message, when, when) || carries_any_of(message, 220, 220);
    };
    pair.day.play(250);
    ASSERT_TRUE(
        pair.day.run_until([&] { return pair.day.channel(1 - first).next_sequence == 251; }));
    pair.restart(first);
    pair.day.play(300);
    ASSERT_TRUE(pair.is_paired());
    pair.day.kill(1 - first);
    pair.finish_at(403);
    EXPECT_EQ(pair.native->sessions, 2);
  });
}

TEST(Twins, AChangeGivenToJustOneSilencesThatOne) {
  Pair pair;
  for (const std::size_t odd : {0, 1}) {
    pair.begin(1);
    must(pair.day.updater(odd).apply(change_at(kChange)));
    pair.day.play(250);
    pair.day.run_for(1200ms);
    EXPECT_THAT(pair.day.channel(odd).twin_fault, HasSubstr("a change that its twin has not"));
    pair.finish_at(403);
    EXPECT_EQ(pair.native->ids(), followed(403, 404));
  }
}

TEST(Twins, OneThatMissedAChangeStaysSilentUntilItMustTakeOver) {
  Pair pair;
  pair.begin(1);
  pair.book_on_both();
  pair.day.play(200);
  pair.restart(0, {});
  const std::uint64_t before = pair.native->ids().size();
  pair.day.play(300);
  pair.day.run_for(100ms);
  EXPECT_EQ(pair.day.channel(0).twin, "out");
  EXPECT_EQ(pair.day.stream_count("packets"), 0);
  EXPECT_GT(pair.native->ids().size(), before);

  pair.day.kill(1);
  pair.day.run_for(2100ms);
  pair.finish_at(403);
  EXPECT_EQ(pair.native->sessions, 2);
}

TEST(Twins, WhatThePartnersLogNoLongerHoldsComesFromTheExchangeOrNotAtAll) {
  config::Config config = support::ring_config();
  config.dataplane.twin_log = std::size_t{1} << 20;
  Pair pair{config};
  for (const bool can_recover : {true, false}) {
    pair.can_recover = can_recover;
    pair.begin(1);
    pair.book_on_both();
    pair.day.play(40'000, 500);
    pair.restart(0);
    pair.day.run_for(1500ms);
    EXPECT_EQ(pair.day.channel(0).twin, can_recover ? "paired" : "out");
    if (can_recover) pair.day.kill(1);
    pair.finish_at(40'003);
    pair.expect_complete(40'003);
  }
}

TEST(Twins, OneThatIsStoppedLeavesTheSessionsToTheOther) {
  Pair pair;
  pair.begin(1);
  pair.book_on_both();
  pair.day.play(200);
  pair.day.updater(0).remove_all();
  pair.finish_at(403);
  pair.expect_complete(403);
}

TEST(Twins, AgreeOnEachNewSessionOfTheFeed) {
  Pair pair;
  pair.begin(1);
  pair.day.play(50);
  pair.restart(1, {});
  ASSERT_TRUE(pair.is_paired());
  const std::string before = pair.day.stream(1).session;
  pair.day.session = "SESSION002";
  pair.day.loses = [](const nic::UdpMessage& message, Ipv4) {
    return carries_any_of(message, 1, 50);
  };
  pair.day.play(100);
  pair.day.run_for(300ms);
  ASSERT_TRUE(pair.is_paired());
  EXPECT_NE(pair.day.stream(1, 0).session, before);
  EXPECT_EQ(pair.day.stream(1, 0).session, pair.day.stream(1, 1).session);
  EXPECT_EQ(pair.day.stream(1, 0).next_sequence, pair.day.stream(1, 1).next_sequence);
}

TEST(Bookings, TakeEffectAtTheirEventWhereverPacketsBreak) {
  Simulation day;
  for (EventId change = 90; change < 125; ++change) {
    day.reset(change);
    day.start(0, {{two_lines()}, both_desks("shares % 2 == 1")});
    const Listener& desk = day.listen_natively(0);
    must(day.updater().apply(change_at(change, "")));
    EXPECT_EQ(day.count("booked_changes"), 1);
    day.play(403, 30);
    ASSERT_TRUE(day.run_until_all_reach(403));
    EXPECT_EQ(desk.ids(), followed(403, change));
    EXPECT_EQ(day.count("booked_changes"), 0);
    EXPECT_EQ(day.count("received"), 403 + day.count("duplicates"));
  }
}

TEST(Bookings, AreRefusedInThePastOrIfTheyCouldNotBeMade) {
  Simulation day;
  day.start(0, {{two_lines()}, both_desks("shares % 2 == 1")});
  const Listener& desk = day.listen_natively(0);
  day.play(200);
  EXPECT_THAT(day.updater().apply(change_at(200)).error().message,
              HasSubstr("has passed event 200"));
  plant::Change bad = change_at(300);
  bad.put_subscriptions[0].filter = "stock matches '(?=a)'";
  EXPECT_THAT(day.updater().apply(bad).error().message, HasSubstr("regular expression"));
  must(day.updater().apply(change_at(201)));
  day.play(403);
  ASSERT_TRUE(day.run_until_all_reach(403));
  EXPECT_EQ(desk.ids(), followed(403, 201));
}

TEST(Bookings, MayRelyOnEarlierOnes) {
  Simulation day;
  day.start(0, {{two_lines()}, {subscription_to(0, "")}});
  plant::Subscription heir = subscription_to(0, "", {.flow = {.priority = 1}});
  heir.name = "heir";
  const plant::Place place{"nasdaq", "", 10};
  must(day.updater().apply({.remove_subscriptions = {"desk0"}, .at = place}));
  must(day.updater().apply({.put_subscriptions = {heir}, .at = place}));
  day.play(20);
  day.run_for(10ms);
  EXPECT_EQ(day.count("failed_changes"), 0);
  EXPECT_EQ(day.stream_count("events"), 11);
}

TEST(Bookings, GiveWayToALaterChangeButNotToAReconciliation) {
  Simulation day;
  day.start(0, {{two_lines()}, both_desks("shares % 2 == 1")});
  const std::array<const Listener*, 2> desks{&day.listen_natively(0), &day.listen_to_mold(1)};
  must(day.updater().apply(change_at(kChange)));
  must(day.updater().reconcile({{two_lines()}, change_at(kChange).put_subscriptions}));
  must(day.updater().apply({.put_subscriptions = {both_desks("shares % 2 == 1").back()}}));
  day.play(403);
  ASSERT_TRUE(day.run_until_all_reach(403));
  EXPECT_EQ(desks[0]->ids(), followed(403));
  EXPECT_EQ(desks[1]->ids(), followed(403, 404));
}

TEST(Bookings, WaitForTheirSessionAndAreMadeIfThatEndsFirst) {
  Simulation day;
  day.start(0, {{two_lines()}, both_desks("shares % 2 == 1")});
  must(day.updater().apply(change_at(1000)));
  must(day.updater().apply(change_at(2000)));
  must(day.updater().apply(change_at(20, "SESSION003")));
  day.play(50);
  EXPECT_EQ(day.count("booked_changes"), 3);
  day.session = "SESSION002";
  day.run_for(200ms);
  EXPECT_EQ(day.count("booked_changes"), 1);
  day.session = "SESSION003";
  day.run_for(200ms);
  EXPECT_EQ(day.count("booked_changes"), 0);
  EXPECT_EQ(day.channel().next_sequence, 51);
}

}  // namespace
}  // namespace penstock::delivery

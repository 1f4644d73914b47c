#include "ctl/daemon/past/dealer.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;

class Dealing : public ::testing::Test {
 protected:
  using Ids = std::vector<Dealer::Id>;

  void add(Dealer::Id id, std::optional<std::uint64_t> key = {}) {
    dealer.add({.record = {.id = id, .kind = plant::QueueRecord::Kind::kEvent}, .key = key});
  }
  Ids deal(const std::string& member, std::size_t room = 100) {
    Ids ids;
    for (const Dealer::Job* job : dealer.deal(member, room, now))
      ids.insert(ids.end(), job->record.id);
    return ids;
  }

  Dealer dealer{10s, 2};
  Instant now{1h};
};

TEST_F(Dealing, OnlyTheEventThatAProgramHadCountsAsTried) {
  for (const Dealer::Id id : {1, 2, 3}) add(id);
  for (const char* victim : {"ann", "bob"}) {
    dealer.hear(victim, {}, {}, now);
    EXPECT_EQ(deal(victim), (Ids{1, 2, 3}));
    dealer.expire(now += Dealer::kSilence);
  }
  const Dealer::News news = dealer.take_news();
  ASSERT_EQ(news.given_up.size(), 1);
  EXPECT_EQ(news.given_up[0].record.id, 1);
  EXPECT_EQ(dealer.waiting(), 2);
}

TEST_F(Dealing, AnAnswerThatWasLostIsDealtAgainAndAnOverdueEventIsRevoked) {
  add(1);
  dealer.hear("ann", {}, {}, now);
  EXPECT_EQ(deal("ann"), Ids{1});
  dealer.hear("ann", {}, {}, now);
  EXPECT_EQ(deal("ann"), Ids{1});
  EXPECT_EQ(dealer.hear("ann", {}, Ids{1}, now), Ids{});
  dealer.hear("ann", {}, Ids{1}, now += 10s);
  dealer.expire(now);
  EXPECT_EQ(dealer.hear("ann", {}, Ids{1}, now), Ids{1});
}

TEST(Dealer, AShortDeadlineWaitsToHearWhatAMemberHasTaken) {
  Dealer dealer{100ms, 1};
  Instant now{1h};
  const std::vector<Dealer::Id> taken{1};
  const std::vector<Dealer::Id> waiting{2, 3};
  for (const Dealer::Id id : {1, 2, 3})
    dealer.add({.record = {.id = id, .kind = plant::QueueRecord::Kind::kEvent}});
  dealer.hear("ann", {}, {}, now);
  EXPECT_EQ(dealer.deal("ann", 3, now).size(), 3);
  dealer.expire(now += 250ms);
  dealer.hear("ann", waiting, taken, now);
  dealer.hear("ann", waiting, taken, now += 250ms);
  dealer.expire(now);
  EXPECT_EQ(dealer.take_news().given_up.size(), 1);
  EXPECT_EQ(dealer.waiting(), 2);

  // Or an event that kills each member at once would never count as tried.
  dealer.hear("bob", {}, {}, now);
  EXPECT_EQ(dealer.deal("bob", 1, now).size(), 1);
  dealer.expire(now += 1s);
  dealer.expire(now += Dealer::kSilence);
  EXPECT_EQ(dealer.take_news().given_up.size(), 1);
}

TEST_F(Dealing, WhatIsKeptForAMemberOutlastsASlowReading) {
  dealer.add({.record = {.id = 1}, .kept_until = now + 1s});
  add(2);
  dealer.keep_longer(3s);
  dealer.hear("ann", {}, {}, now += 3s);
  EXPECT_EQ(deal("ann"), Ids{2});
  now += 1s;
  EXPECT_EQ(deal("ann"), Ids{1});
}

TEST_F(Dealing, NoTwoMembersHoldAKeyAsTheyComeAndGo) {
  std::mt19937 dice{1};  // NOLINT(cert-msc*)
  constexpr std::uint64_t kKeys = 7;
  for (Dealer::Id id = 1; id <= 3000; ++id) add(id, id % kKeys);
  std::map<std::string, Ids> held;
  std::array<Dealer::Id, kKeys> latest{};
  for (int round = 0; dealer.size() != 0; ++round) {
    ASSERT_LT(round, 100'000);
    const std::string member(1, static_cast<char>('a' + dice() % 4));
    Ids& own = held[member];
    if (dice() % 20 == 0) {
      dealer.leave(member, {});
      own.clear();
      continue;
    }
    ASSERT_EQ(dealer.hear(member, own, {}, now), Ids{});
    for (const Dealer::Id id : deal(member, dice() % 5)) own.insert(own.end(), id);
    if (own.empty()) continue;
    const Dealer::Id done = own.front();
    ASSERT_LT(std::exchange(latest[done % kKeys], done), done);
    dealer.acknowledge(done);
    own.erase(own.begin());
  }
}

TEST_F(Dealing, MembersHaveALimit) {
  for (std::size_t i = 0; i < Dealer::kMaxMembers; ++i)
    EXPECT_TRUE(dealer.hear(std::to_string(i), {}, {}, now));
  EXPECT_FALSE(dealer.hear("more", {}, {}, now));
}

}  // namespace
}  // namespace penstock::ctl

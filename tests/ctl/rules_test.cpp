#include "ctl/daemon/rules/rules.h"

#include "ctl/daemon/supervision/backoff.h"
#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;
using namespace plant;

class Rules : public testing::Test {
 protected:
  Rules() { inventory.apply({.add_channels = {channel("nasdaq", "239.0.0.1:100")}}); }

  Result<> add(const Channel& added) {
    TRY(check_new_channel(added, inventory, site));
    inventory.apply({.add_channels = {added}});
    return {};
  }

  Result<> add(const Subscription& added) {
    TRY(check_new_subscription(added, inventory, site));
    inventory.apply({.put_subscriptions = {added}});
    return {};
  }

  Result<> send(const std::string& from, std::string_view to, StreamOptions options = {}) {
    Subscription added =
        subscription(fmt::format("s{}", inventory.subscriptions().size()), from, to);
    added.options = std::move(options);
    return add(added);
  }

  Site site{.ports = {"main", "desks"},
            .own_addresses = {at("10.0.0.5:1").address},
            .broadcast_addresses = {at("10.0.0.255:1").address}};
  Inventory inventory;
};

TEST(Names, AreShortAndPlain) {
  for (const std::string& name : {std::string{"7"}, {"_BRK.A-desk"}, std::string(kMaxName, 'n')}) {
    EXPECT_THAT(check_name("channel", name), Succeeds());
  }
  EXPECT_THAT(check_name("channel", ""), FailsWith("1 to 64 characters"));
  EXPECT_THAT(check_name("channel", std::string(kMaxName + 1, 'n')), FailsWith("not 65"));
  for (const char* name : {"-x", "..", "a b", "a/b", "lease:1", "é", "a'--", "a\n"}) {
    EXPECT_THAT(check_name("channel", name), FailsWith("not a valid channel name")) << name;
  }
}

TEST_F(Rules, RefuseANameThatIsTaken) {
  EXPECT_THAT(add(channel("nasdaq", "239.0.0.2:100")), FailsWith("'nasdaq' already exists"));
  ASSERT_THAT(add(subscription("desk", "nasdaq", "10.0.0.1:1")), Succeeds());
  EXPECT_THAT(add(subscription("desk", "nasdaq", "10.0.0.2:1")), FailsWith("already exists"));
}

TEST_F(Rules, SuggestTheNearestName) {
  Channel other = channel("other", "239.0.0.2:100");
  other.schema = "itch5";
  EXPECT_THAT(add(other), FailsWith("itch50"));
  EXPECT_THAT(send("nasdak", "10.0.0.1:1"), FailsWith("did you mean 'nasdaq'?"));
  EXPECT_THAT(send("nasdaq", "10.0.0.1:1", {.via = "desk"}), FailsWith("did you mean 'desks'?"));
  Subscription misspelt = subscription("desk", "nasdaq", "10.0.0.1:1");
  misspelt.filter = "stok == 'A'";
  EXPECT_THAT(add(misspelt), FailsWith("did you mean 'stock'?"));
}

TEST_F(Rules, WantOneOrTwoDistinctLines) {
  Channel other = channel("other", "239.0.0.2:100");
  other.listen.push_back(other.listen.front());
  EXPECT_THAT(add(other), FailsWith("the same address"));
  other.listen.push_back(at("239.0.0.3:100"));
  EXPECT_THAT(add(other), FailsWith("'other' has 3"));
  other.listen.clear();
  EXPECT_THAT(add(other), FailsWith("needs --listen"));
}

TEST_F(Rules, GiveANativeChannelOneUnicastAddressOrNone) {
  Channel own = channel("own", "239.0.0.2:100");
  own.framing = Framing::kNative;
  EXPECT_THAT(add(own), FailsWith("cannot listen at the group 239.0.0.2:100"));
  own.listen = {at("10.0.0.5:1"), at("10.0.0.5:2")};
  EXPECT_THAT(add(own), FailsWith("takes --listen once"));
  own.listen.pop_back();
  EXPECT_THAT(add(own), Succeeds());

  ASSERT_THAT(add({.name = "free", .schema = "itch50", .framing = Framing::kNative}), Succeeds());
  inventory.locate({.channels = {{.name = "free", .address = at("10.0.0.5:7")}}});
  EXPECT_THAT(send("free", "10.0.0.5:7", {.framing = Framing::kNative}), FailsWith("free -> free"));
}

TEST_F(Rules, WantAFlatSchemaForAFeed) {
  inventory.put_schemas(read_schemas("module md { struct Note { string text; }; };").value());
  Channel notes = channel("notes", "10.0.0.5:1");
  notes.schema = "Note";
  EXPECT_THAT(add(notes), FailsWith("did you mean 'md::Note'?"));
  notes.schema = "md::Note";
  for (const Framing framing : {Framing::kMoldUdp64, Framing::kIexTp}) {
    notes.framing = framing;
    EXPECT_THAT(add(notes), FailsWith("needs a flat schema"));
  }
  notes.framing = Framing::kNative;
  EXPECT_THAT(add(notes), Succeeds());
}

TEST_F(Rules, AllowAStreamTheFramingsThatCanCarryItsChannel) {
  using enum Framing;
  inventory.apply({.add_channels = {{.name = "iex", .schema = "itch50", .framing = kIexTp},
                                    {.name = "own", .schema = "itch50", .framing = kNative}}});
  for (const char* from : {"nasdaq", "iex", "own"}) {
    EXPECT_THAT(send(from, "10.0.0.1:1", {.framing = kNative}), Succeeds());
  }
  EXPECT_THAT(send("iex", "10.0.0.1:2", {.framing = kMoldUdp64}), Succeeds());
  EXPECT_THAT(send("iex", "10.0.0.1:3", {.framing = kIexTp}), Succeeds());
  EXPECT_THAT(send("nasdaq", "10.0.0.1:3", {.framing = kIexTp}), FailsWith("an iextp channel"));
  EXPECT_THAT(send("own", "10.0.0.1:3", {.framing = kIexTp}), FailsWith("iextp cannot carry"));
  EXPECT_THAT(send("own", "10.0.0.1:2", {.framing = kMoldUdp64}), FailsWith("'own' is native"));
}

TEST_F(Rules, GiveAnAddressToOneChannel) {
  EXPECT_THAT(add(channel("b", "239.0.0.1:100")), FailsWith("'nasdaq' already listens"));
  EXPECT_THAT(add(channel("b", "0.0.0.0:100")), Succeeds());
  EXPECT_THAT(add(channel("c", "10.0.0.5:100")), FailsWith("'b' already listens at 0.0.0.0:100"));
  EXPECT_THAT(add(channel("c", "127.0.0.1:101")), Succeeds());
  EXPECT_THAT(add(channel("d", "0.0.0.0:101")), FailsWith("'c' already listens"));
}

TEST_F(Rules, KeepTimeoutsInRange) {
  Channel other = channel("other", "239.0.0.2:100");
  other.gap_timeout = 0s;
  EXPECT_THAT(add(other), FailsWith("--gap-timeout must be from 100us to 1h, not 0s"));
  other.gap_timeout = kGapTimeouts.most;
  other.stale_after = 25h;
  EXPECT_THAT(add(other), FailsWith("--stale-after must be"));
}

TEST_F(Rules, StopAtTheLimits) {
  for (std::size_t i = 1; i < kMaxChannels; ++i) {
    ASSERT_THAT(add(channel(std::to_string(i), fmt::format("239.0.0.2:{}", i))), Succeeds());
  }
  EXPECT_THAT(add(channel("more", "239.0.0.3:1")), FailsWith("limit of 256 channels"));

  Change fill;
  for (std::size_t i = 0; i < kMaxStreamsOfChannel; ++i) {
    const std::string to = fmt::format("239.1.{}.{}:1", i / 256, i % 256);
    fill.put_subscriptions.push_back(subscription(to, "nasdaq", to));
  }
  inventory.apply(fill);
  EXPECT_THAT(send("nasdaq", "239.2.0.0:1"), FailsWith("limit of 65536 destinations"));
  EXPECT_THAT(send("nasdaq", "239.1.0.0:1"), Succeeds());
}

TEST_F(Rules, RefuseDestinationsThatAreNobodyOrEverybody) {
  EXPECT_THAT(send("nasdaq", "0.0.0.0:1"), FailsWith("neither a host nor a multicast group"));
  EXPECT_THAT(send("nasdaq", "240.0.0.1:1"), FailsWith("neither"));
  EXPECT_THAT(send("nasdaq", "255.255.255.255:1"), FailsWith("broadcast"));
  EXPECT_THAT(send("nasdaq", "10.0.0.255:1"), FailsWith("broadcast"));
}

TEST_F(Rules, NameTheOptionThatDisagreesWithTheStream) {
  const std::string to = "239.1.1.1:1";
  ASSERT_THAT(send("nasdaq", to), Succeeds());
  EXPECT_THAT(send("nasdaq", to, {.follow = "order"}),
              FailsWith("has no --follow (set by 's0'), but this subscription has --follow order"));
  EXPECT_THAT(send("nasdaq", to, {.include_status = true}), FailsWith("--include status"));
  EXPECT_THAT(send("nasdaq", to, {.on_gap = OnGap::kContinue}), FailsWith("--on-gap continue"));
  EXPECT_THAT(send("nasdaq", to, {.via = "desks"}), FailsWith("has --via main"));

  inventory.apply({.remove_subscriptions = {"s0"}});
  EXPECT_THAT(send("nasdaq", to, {.follow = "order"}), Succeeds());
}

TEST_F(Rules, RefuseToFeedAChannelItsOwnOutput) {
  EXPECT_THAT(send("nasdaq", "239.0.0.1:100"), FailsWith("nasdaq -> nasdaq"));
  EXPECT_THAT(send("nasdaq", "239.0.0.1:101"), Succeeds());

  ASSERT_THAT(add(channel("any", "0.0.0.0:200")), Succeeds());
  EXPECT_THAT(send("any", "127.0.0.9:200"), FailsWith("any -> any"));
  EXPECT_THAT(send("any", "10.0.0.5:200"), FailsWith("any -> any"));
  EXPECT_THAT(send("any", "10.0.0.6:200"), Succeeds());
}

TEST_F(Rules, AllowChainsOfChannelsButNoCycle) {
  ASSERT_THAT(add(channel("b", "0.0.0.0:200")), Succeeds());
  ASSERT_THAT(add(channel("c", "127.0.0.1:300")), Succeeds());
  EXPECT_THAT(send("nasdaq", "127.0.0.1:200"), Succeeds());
  EXPECT_THAT(send("b", "127.0.0.1:300"), Succeeds());
  EXPECT_THAT(send("c", "239.0.0.1:100"), FailsWith("c -> nasdaq -> b -> c"));
  EXPECT_THAT(send("nasdaq", "127.0.0.1:300"), Succeeds());
}

TEST_F(Rules, RemoveAChannelWithSubscriptionsOnlyByForce) {
  inventory.apply({.put_subscriptions = {subscription("lease:1", "nasdaq", "10.0.0.1:1")}});
  EXPECT_THAT(plan_channel_removal("nasdaq", false, inventory), Succeeds());
  ASSERT_THAT(send("nasdaq", "10.0.0.2:1"), Succeeds());
  EXPECT_THAT(plan_channel_removal("nasdaq", false, inventory), FailsWith("--force"));
  EXPECT_THAT(plan_channel_removal("nasdaq", true, inventory).value().remove_subscriptions,
              testing::UnorderedElementsAre("lease:1", "s1"));
}

TEST(Backoff, DoublesUpToItsLimitAndForgetsAfterASoundLife) {
  Backoff backoff;
  for (const Duration wait : {0ms, 100ms, 200ms, 400ms, 800ms, 1600ms, 3200ms, 5000ms, 5000ms}) {
    EXPECT_EQ(backoff.wait_after(1s), wait);
  }
  EXPECT_EQ(backoff.wait_after(Backoff::kSoundLife), 0s);
}

}  // namespace
}  // namespace penstock::ctl

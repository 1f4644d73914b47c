
#include "ctl/daemon/rules/channel_rules.h"
#include "ctl/daemon/rules/delivery_rules.h"
#include "ctl/daemon/rules/subscription_rules.h"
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

TEST_F(Rules, WantHostsToRecoverFromAndToPairWith) {
  const auto with = [&](auto change) {
    Channel other = channel("other", "239.0.0.2:100");
    change(other);
    return check_new_channel(other, inventory, site);
  };
  EXPECT_THAT(with([](Channel& it) { it.from_start = true; }), FailsWith("needs --recover-from"));
  EXPECT_THAT(with([](Channel& it) { it.recover_from = at("239.0.0.9:1"); }), FailsWith("group"));
  EXPECT_THAT(with([](Channel& it) { it.twin = at("10.0.0.6:1"); }), FailsWith("needs both"));
  EXPECT_THAT(with([](Channel& it) { it.twin = it.twin_listen = at("10.0.0.5:1"); }),
              FailsWith("names the other appliance"));
  EXPECT_THAT(with([](Channel& it) {
                it.twin = at("10.0.0.5:1");
                it.twin_listen = at("0.0.0.0:1");
              }),
              FailsWith("names the other appliance"));
  EXPECT_THAT(with([](Channel& it) { it.via_b = "desks"; }), FailsWith("for the B line"));
}

TEST_F(Rules, GiveNoTwoChannelsOneRecoveryPort) {
  Channel other = channel("other", "239.0.0.2:100");
  other.recovery_port = 5000;
  other.workers = 2;
  inventory.apply({.add_channels = {other}});
  other.recovery_port = 4999;
  EXPECT_THAT(recovery_port_for(other, inventory), FailsWith("channel 'other' has that port"));
  other.recovery_port = 65'535;
  EXPECT_THAT(recovery_port_for(other, inventory), FailsWith("no port for each of 2 workers"));
  Channel third = channel("third", "10.0.0.5:7000");
  third.recovery_port = 7000;
  EXPECT_THAT(recovery_port_for(third, inventory), FailsWith("channel 'third' has that port"));
  other.recovery_port = 5002;
  EXPECT_EQ(recovery_port_for(other, inventory), 5002);
}

TEST_F(Rules, KeepAFlowWithinItsLimitsAndAlikeInAStream) {
  const auto flow = [&](Flow wanted) { return send("nasdaq", "10.0.0.1:1", {.flow = wanted}); };
  EXPECT_THAT(flow({.rate = kMaxRate + 1}), FailsWith("--rate must be at most 10000000"));
  EXPECT_THAT(flow({.priority = 8}), FailsWith("--priority must be from 0 to 7"));
  EXPECT_THAT(flow({.max_queue = 15}), FailsWith("--max-queue must be from 16"));
  EXPECT_THAT(check_flow({.options = {.flow = {.conflate = 999us}}}, {}),
              FailsWith("--conflate must be from 1ms to 1m"));
  EXPECT_THAT(flow({.rate = kMaxRate}), Succeeds());
  EXPECT_THAT(flow({}), FailsWith("--rate 10000000"));
}

TEST_F(Rules, ConflateOnlyWhatNoBookIsBuiltFromAndNoTwinSends) {
  Subscription desk = subscription("desk", "nasdaq", "10.0.0.1:1");
  for (const Flow flow : {Flow{.conflate = 100ms}, Flow{.on_full = OnFull::kConflate}}) {
    desk.options.flow = flow;
    for (const char* filter : {"", "stock == 'AAPL'", "type in ('P', 'D')"}) {
      desk.filter = filter;
      EXPECT_THAT(check_new_subscription(desk, inventory, site), FailsWith("order book")) << filter;
    }
    desk.filter = "type == 'P'";
    EXPECT_THAT(check_new_subscription(desk, inventory, site), Succeeds());
  }

  Channel paired = channel("paired", "239.0.0.2:100");
  paired.twin = at("10.0.0.6:1");
  paired.twin_listen = at("10.0.0.5:1");
  ASSERT_THAT(add(paired), Succeeds());
  desk.channel = "paired";
  EXPECT_THAT(add(desk), FailsWith("with --on-full conflate, timing decides"));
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

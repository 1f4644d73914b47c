#include "ctl/daemon/state/controller.h"

#include "ctl/daemon/state/loading.h"
#include "ctl/daemon/state/switchboard.h"
#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;
using namespace plant;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

/// penstockd without its supervisor and API, over a real registry and a real socket.
class Control : public testing::Test {
 protected:
  Control() {
    start_dataplane();
    start_daemon();
    EXPECT_THAT(controller->add_channel(channel("feed", kLine)), Succeeds());
    EXPECT_THAT(controller->add_subscription(subscription("desk", "feed", kDesk)), Succeeds());
  }

  void start_dataplane(std::set<Endpoint> forbidden = {}) {
    dataplane.reset();
    dataplane = std::make_unique<FakeDataplane>(folder / "dataplane.sock");
    dataplane->forbid(std::move(forbidden));
    dataplane->resume();
  }

  void start_daemon() {
    controller.reset();
    deployment.reset();
    Registry registry = Registry::open(folder / "registry.db").value();
    Inventory inventory = load_inventory(registry, site).value();
    deployment = std::make_unique<Deployment>(std::move(registry), std::move(inventory),
                                              Client{folder / "dataplane.sock"});
    controller = std::make_unique<Controller>(*deployment, site);
    synchronise();
  }

  void synchronise() const { EXPECT_THAT(controller->synchronise(), Succeeds()); }

  [[nodiscard]] std::uint64_t incarnation_of(const std::string& name) const {
    return dataplane->held().channels.at(name).incarnation;
  }

  [[nodiscard]] auto running() const { return dataplane->held().subscriptions; }
  [[nodiscard]] auto faults() const { return deployment->view().faults.sentences(); }

  static constexpr std::string_view kLine = "239.0.0.1:1";
  static constexpr std::string_view kDesk = "239.1.1.1:1";
  static constexpr std::string_view kOther = "239.2.2.2:1";
  static constexpr Instant kStart{1h};

  ScratchFolder folder;
  Site site{.ports = {"main", "desks"}};
  std::unique_ptr<FakeDataplane> dataplane;
  std::unique_ptr<Deployment> deployment;
  std::unique_ptr<Controller> controller;
};

TEST_F(Control, CountsAnIncarnationEachTimeAChannelLosesItsState) {
  EXPECT_EQ(incarnation_of("feed"), 0);
  start_daemon();
  EXPECT_EQ(incarnation_of("feed"), 0);
  start_dataplane();
  synchronise();
  EXPECT_EQ(incarnation_of("feed"), 1);

  ASSERT_THAT(controller->remove_channel("feed", /*force=*/true), Succeeds());
  start_daemon();
  ASSERT_THAT(controller->add_channel(channel("feed", kLine)), Succeeds());
  EXPECT_EQ(incarnation_of("feed"), 2);
}

TEST_F(Control, LeavesNoTraceOfWhatTheDataPlaneRefuses) {
  dataplane->forbid({at(kOther), at(kDesk)});
  EXPECT_THAT(controller->add_channel(channel("other", kOther)), FailsWith("address in use"));
  EXPECT_THAT(controller->add_subscription(subscription("b", "feed", kOther)), FailsWith("route"));
  EXPECT_THAT(controller->set_filter("desk", "shares > 1"), FailsWith("no route"));

  dataplane->forbid({});
  start_daemon();
  EXPECT_THAT(running(), ElementsAre(std::pair{"desk", subscription("desk", "feed", kDesk)}));
  ASSERT_THAT(controller->add_channel(channel("other", kOther)), Succeeds());
  EXPECT_EQ(incarnation_of("other"), 0);
}

TEST_F(Control, LeavesTheDataPlaneAloneIfTheRegistryCannotBeWritten) {
  ASSERT_THAT(Database::open(folder / "registry.db")->run("DROP TABLE subscriptions"), Succeeds());
  EXPECT_THAT(controller->remove_subscription("desk"), FailsWith("nothing was changed"));
  EXPECT_THAT(running(), ElementsAre(Key("desk")));
}

TEST_F(Control, TakesBackAChangeThatGoesUnanswered) {
  dataplane.reset();
  EXPECT_THAT(controller->remove_channel("feed", /*force=*/true), FailsWith("nothing was changed"));
  EXPECT_EQ(deployment->view().health.state, Health::State::kUnresponsive);
  start_dataplane();
  start_daemon();
  EXPECT_THAT(running(), ElementsAre(Key("desk")));
}

TEST_F(Control, AcceptsOnlyRemovalsWhileTheDataPlaneIsDown) {
  dataplane.reset();
  deployment->set_health({.state = Health::State::kDown, .reason = "it crashed"});
  EXPECT_THAT(controller->set_filter("desk", "shares > 1"), FailsWith("it crashed"));
  EXPECT_THAT(controller->remove_subscription("desk"), Succeeds());
  start_dataplane();
  synchronise();
  EXPECT_THAT(running(), IsEmpty());
}

TEST_F(Control, RunsTheRestWithoutAFailedChannelAndRetriesIt) {
  ASSERT_THAT(controller->add_channel(channel("other", kOther)), Succeeds());
  ASSERT_THAT(controller->add_subscription(subscription("b", "other", kDesk)), Succeeds());
  start_dataplane({at(kLine)});
  synchronise();
  EXPECT_THAT(running(), ElementsAre(Key("b")));
  EXPECT_THAT(faults(), ElementsAre("channel 'feed' is not running: address in use"));
  EXPECT_THAT(controller->set_filter("desk", ""), FailsWith("'feed' is not running"));

  dataplane->forbid({});
  controller->tend(kStart);
  EXPECT_THAT(running(), ElementsAre(Key("b"), Key("desk")));
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Control, RunsTheRestWithoutAFailedStreamAlsoAfterAdoption) {
  ASSERT_THAT(controller->add_subscription(subscription("b", "feed", kOther)), Succeeds());
  start_dataplane({at(kDesk)});
  synchronise();
  start_daemon();
  EXPECT_THAT(running(), ElementsAre(Key("b")));
  EXPECT_EQ(incarnation_of("feed"), 1);
  EXPECT_THAT(faults(), ElementsAre(testing::HasSubstr("239.1.1.1:1 is not running: no route")));
  EXPECT_THAT(controller->remove_subscription("desk"), Succeeds());
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Control, RemovesAFailedChannel) {
  start_dataplane({at(kLine)});
  synchronise();
  EXPECT_THAT(controller->remove_channel("feed", /*force=*/true), Succeeds());
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(Control, KeepsSchemasAndGivesTheDataPlaneTheirText) {
  const std::string idl = "struct A { long a; }; struct B { long b; };";
  ASSERT_THAT(controller->add_schemas(read_schemas(idl).value()), Succeeds());
  ASSERT_THAT(controller->remove_schema("B"), Succeeds());
  start_daemon();
  EXPECT_THAT(controller->remove_schema("B"), FailsWith("there is no schema 'B'"));
  ASSERT_THAT(controller->add_channel({.name = "a", .schema = "A", .framing = Framing::kNative}),
              Succeeds());
  EXPECT_EQ(dataplane->held().channels.at("a").idl, idl);
  EXPECT_EQ(dataplane->held().channels.at("feed").idl, "");
}

TEST_F(Control, KnowsWhereANativeChannelIsEachTimeItStarts) {
  const auto address = [&] {
    return deployment->view().inventory.location_of("own").value_or(Location{}).address;
  };
  const Channel own{.name = "own", .schema = "itch50", .framing = Framing::kNative};
  ASSERT_THAT(controller->add_channel(own), Succeeds());
  EXPECT_EQ(address(), at("127.0.0.1:5000"));
  EXPECT_THAT(controller->add_channel(channel("b", "127.0.0.1:5000")), FailsWith("'own' already"));
  start_daemon();
  EXPECT_EQ(address(), at("127.0.0.1:5000"));

  start_dataplane({at("127.0.0.1:5001")});
  synchronise();
  EXPECT_EQ(address(), std::nullopt);
  dataplane->forbid({});
  controller->tend(kStart);
  EXPECT_EQ(address(), at("127.0.0.1:5001"));
}

TEST_F(Control, TakesTheFirstPortsNameAndNoNameAsOne) {
  Subscription named = subscription("b", "feed", kDesk);
  named.options.via = "main";
  EXPECT_THAT(controller->add_subscription(named), Succeeds());
  EXPECT_EQ(running().at("b").options.via, "");
}

TEST_F(Control, KeepsALeaseForItsTermAfterEachRenewal) {
  const Subscription lease = subscription("7", "feed", kOther);
  ASSERT_THAT(controller->hold_lease(lease, kStart), Succeeds());
  ASSERT_THAT(controller->renew_lease("7", kStart + 1s), Succeeds());
  start_dataplane();
  synchronise();
  controller->tend(kStart + kLeaseTerm);
  EXPECT_THAT(running(), ElementsAre(Key("desk"), Key("lease:7")));
  controller->tend(kStart + 1s + kLeaseTerm);
  EXPECT_THAT(running(), ElementsAre(Key("desk")));
  EXPECT_THAT(controller->renew_lease("7", kStart + 2s + kLeaseTerm), FailsWith("no lease '7'"));
}

TEST_F(Control, RenewsALeaseWithoutTheDataPlaneOrTheRegistry) {
  const Subscription lease = subscription("7", "feed", kOther);
  ASSERT_THAT(controller->hold_lease(lease, kStart), Succeeds());
  dataplane.reset();
  Database other = Database::open(folder / "registry.db").value();
  ASSERT_THAT(other.run("BEGIN EXCLUSIVE"), Succeeds());
  EXPECT_THAT(controller->renew_lease("7", kStart + 1s), Succeeds());
}

TEST_F(Control, LimitsLeases) {
  Change fill;
  for (std::size_t i = 0; i < kMaxLeases; ++i) {
    fill.put_subscriptions.push_back(subscription(lease_name(std::to_string(i)), "feed", kOther));
  }
  ASSERT_THAT(deployment->commit(fill), Succeeds());
  const Subscription one_more = subscription("more", "feed", kOther);
  EXPECT_THAT(controller->hold_lease(one_more, kStart), FailsWith("limit of 4096 leases"));
  EXPECT_THAT(controller->end_lease("0"), Succeeds());
  EXPECT_THAT(controller->hold_lease(one_more, kStart), Succeeds());
}

TEST_F(Control, TellsARunningPublisherPastTheLimitToAskAgain) {
  Switchboard switchboard{*deployment, kStart};
  const Channel direct{
      .name = "direct", .schema = "itch50", .framing = Framing::kNative, .is_direct = true};
  ASSERT_THAT(controller->add_channel(direct), Succeeds());
  const auto ask = [&](std::size_t publisher, std::uint64_t held, Instant now = kStart) {
    return switchboard.ask(fmt::format("p{}", publisher), "direct", held, now);
  };
  constexpr std::size_t kOneMore = Switchboard::kMaxPublishers;
  for (std::size_t each = 0; each < kOneMore; ++each) ASSERT_THAT(ask(each, 0), Succeeds());

  const auto is_refused_as = [](const auto& answer, Refusal::Kind kind) {
    return !answer && answer.error().kind == kind;
  };
  EXPECT_TRUE(is_refused_as(ask(kOneMore, 0), Refusal::Kind::kInvalid));
  EXPECT_TRUE(is_refused_as(ask(kOneMore, 7), Refusal::Kind::kUnavailable));
  EXPECT_THAT(ask(kOneMore, 7, kStart + 2 * kDemandTerm), Succeeds());
}

}  // namespace
}  // namespace penstock::ctl

// Derived channels, and changes to their graph while events are on their way through it.

#include <gmock/gmock.h>

#include <random>

#include "tests/dataplane/desks.h"
#include "tests/dataplane/native_floor.h"

namespace penstock::dataplane {
namespace {

using namespace std::chrono_literals;
using support::adds;
using support::mold;
using testing::HasSubstr;

plant::Channel derived(std::string name, plant::Derivation derivation) {
  return {.name = std::move(name), .schema = "itch50", .derived = std::move(derivation)};
}

class Graph : public testing::Test, public Floor {
 protected:
  Graph() : Floor{configured()} {}

  static config::Config configured() {
    config::Config config = support::ring_config();
    config.dataplane.workers = 3;
    return config;
  }

  void derive(std::string name, plant::Derivation derivation) {
    must(appliance.updater.apply(
        {.add_channels = {derived(std::move(name), std::move(derivation))}}));
  }
  Result<> revise(std::string name, plant::Derivation derivation) {
    return appliance.updater.apply(
        {.revise_channels = {derived(std::move(name), std::move(derivation))}});
  }
  void listen(const std::string& channel, std::uint32_t number = 0, std::string filter = "") {
    subscribe({std::to_string(number), channel, std::move(filter), support::desk(number)});
  }

  /// The next adds of the feed, without a poll.
  void queue(std::int64_t count) {
    put({mold(next_, adds(next_, next_ + count - 1))});
    next_ += count;
  }
  void play(std::int64_t count) {
    queue(count);
    settle();
  }
  void settle() {
    for (int i = 0; i < 2; ++i) {
      send({});
      appliance.updater.do_chores();
    }
  }

  plant::ChannelReport report(std::string_view name) {
    const std::vector<plant::ChannelReport> all = appliance.updater.report().channels;
    return all.at(std::ranges::find(all, name, &plant::ChannelReport::name) - all.begin());
  }
  std::uint64_t count(std::string_view channel, std::string_view name) {
    return reading(report(channel).counters, name);
  }

  std::int64_t next_ = 1;
};

TEST_F(Graph, CarriesAFeedsBytesGapsSessionsAndLookupsDownAChain) {
  derive("cancels", {.from = {"nasdaq"}, .filter = "type == 'X'"});
  derive(
      "large",
      {.from = {"cancels"}, .code = plant::Code{.text = "return input.shares > 1;"}, .worker = 2});
  listen("large", 0, "stock == 'AAPL'");
  const auto cancel = [](std::int64_t n) {
    return support::encode(support::itch(), 'X', {{"locate", 1}, {"order_ref", n}, {"shares", n}});
  };
  const std::string add = support::encode(support::itch(), 'A', {{"locate", 1}, {"stock", "AAPL"}});
  send({mold(1, std::array{add, cancel(1), cancel(2)}), mold(7, std::array{cancel(3)})});
  wait(100ms);
  send({support::mold_end(8)});
  send({mold(1, std::array{cancel(4), add, cancel(5)}, "SESSION002")});
  EXPECT_EQ(desk().events, (std::vector{cancel(2), cancel(3), cancel(5)}));
  EXPECT_EQ(desk().numbers, (std::vector<std::uint64_t>{1, 3, 1}));
  EXPECT_THAT(desk().story, HasSubstr("]4 ["));
  EXPECT_EQ(count("large", "lost"), 3);
}

TEST_F(Graph, CostsNothingWithoutASubscriberOrState) {
  derive("a", {.from = {"nasdaq"}, .filter = "shares > 0"});
  derive("b", {.from = {"a"}});
  play(5);
  EXPECT_EQ(count("nasdaq", "deliveries"), 0);
  EXPECT_EQ(report("a").state, "idle");

  listen("b");
  play(2);
  must(appliance.updater.apply({.remove_subscriptions = {"0"}}));
  play(5);
  EXPECT_EQ(desk().events, adds(6, 7));
  EXPECT_EQ(count("nasdaq", "deliveries"), 2);
  EXPECT_EQ(report("a").state, "idle");
}

TEST_F(Graph, KeepsStateWithoutASubscriberAndAcrossNewCodeButNotANewSession) {
  const auto every = [](int n) {
    return plant::Derivation{
        .from = {"nasdaq"},
        .code = plant::Code{.text = fmt::format("state int seen; return ++seen % {} == 0;", n)},
        .worker = static_cast<unsigned>(n % 3),
        .has_state = true};
  };
  derive("some", every(4));
  play(3);
  listen("some");
  play(2);
  must(revise("some", every(3)));
  play(2);
  send({support::mold_end(8), mold(1, adds(11, 13), "SESSION002")});
  EXPECT_EQ(desk().events, (std::vector{adds(4, 4)[0], adds(6, 6)[0], adds(13, 13)[0]}));
}

TEST_F(Graph, QueuesWhilePausedAndReportsExactlyWhatDidNotFit) {
  plant::Derivation derivation{.from = {"nasdaq"}, .is_paused = true, .max_queue_size = 64 << 10};
  derive("held", derivation);
  listen("held");
  for (int i = 0; i < 40; ++i) play(25);
  const std::uint64_t queued = count("held", "queued");
  EXPECT_EQ(queued + count("held", "overflows"), 1000);
  EXPECT_TRUE(desk().events.empty());

  derivation.is_paused = false;
  must(revise("held", derivation));
  wait(100ms);
  EXPECT_EQ(count("held", "lost"), 1000 - queued);
  play(1);
  std::vector wanted = adds(1, static_cast<std::int64_t>(queued));
  wanted.push_back(adds(1001, 1001)[0]);
  EXPECT_TRUE(desk().events == wanted);
  EXPECT_EQ(desk().numbers.back(), queued + 2);
}

TEST_F(Graph, TellsEachSessionOfItsOwnOverflows) {
  plant::Derivation derivation{.from = {"nasdaq"}, .is_paused = true, .max_queue_size = 64 << 10};
  derive("held", derivation);
  listen("held");
  for (int i = 0; i < 40; ++i) play(25);
  // Notices are smaller than events, so gaps fill what room is left.
  for (int i = 0; i < 5; ++i, wait(100ms)) send({mold(++next_, {})});
  send({support::mold_end(next_), mold(1, adds(2001, 2003), "SESSION002")});
  derivation.is_paused = false;
  must(revise("held", derivation));
  wait(100ms);
  send({mold(4, adds(2004, 2004), "SESSION002")});
  EXPECT_EQ(desk().sessions.size(), 2);
  EXPECT_EQ(desk().events.back(), adds(2004, 2004)[0]);
  EXPECT_EQ(desk().numbers.back(), 2);
}

TEST_F(Graph, PassesOnWhatItsSourceGivesAsItCloses) {
  derive("a", {.from = {"nasdaq"}, .worker = 1});
  derive("b", {.from = {"a"}, .worker = 2});
  listen("b");
  send({mold(1, adds(1, 1)), mold(3, adds(3, 4))});
  appliance.updater.remove_all();
  collect();
  EXPECT_EQ(desk().numbers, (std::vector<std::uint64_t>{1, 3, 4}));
}

TEST_F(Graph, WakesWithAGapIfItStillHasABacklog) {
  derive("slow", {.from = {"nasdaq"},
                  .code = plant::Code{.text = "while (input.shares < 900) {} return 1;",
                                      .max_steps = 1'000'000}});
  listen("slow");
  for (int i = 0; i < 8; ++i) queue(25);
  appliance.step();
  must(appliance.updater.apply({.remove_subscriptions = {"0"}}));
  listen("slow", 1);
  settle();
  wait(100ms);
  EXPECT_EQ(count("slow", "lost"), 1);
}

TEST_F(Graph, AMergeIsStaleOnceNoSourceIsLive) {
  constexpr Endpoint kOtherFeed{{0xEF000002}, 26477};
  must(appliance.updater.apply({.add_channels = {support::itch_channel("west", kOtherFeed)}}));
  derive("all", {.from = {"nasdaq", "west"}});
  derive("narrowed", {.from = {"nasdaq", "west"}});
  listen("all");
  listen("narrowed", 1);
  play(1);
  send({mold(1, adds(1, 1)), support::mold_end(2)}, kOtherFeed);
  EXPECT_EQ(report("all").state, "live");
  must(revise("narrowed", {.from = {"west"}}));
  settle();
  EXPECT_EQ(report("narrowed").state, "stale");
  send({support::mold_end(2)});
  EXPECT_EQ(report("all").state, "stale");
}

TEST_F(Graph, IsNotStaleWhenItsFeedHasJustBegun) {
  derive("a", {.from = {"nasdaq"}});
  listen("a");
  wait(10s);
  play(1);
  EXPECT_EQ(report("a").state, "live");
}

TEST_F(Graph, MergesInTheOrderOfArrivalEvenAfterAPause) {
  derive("odd", {.from = {"nasdaq"}, .filter = "shares % 2 == 1"});
  derive("even", {.from = {"nasdaq"}, .filter = "shares % 2 == 0"});
  derive("all", {.from = {"even", "odd"}, .is_paused = true});
  listen("all");
  for (int i = 0; i < 9; ++i) play(1);
  must(revise("all", {.from = {"even", "odd"}}));
  settle();
  EXPECT_EQ(desk().events, adds(1, 9));
}

TEST_F(Graph, TellsOfTheEventsThatARelinkLeavesBehindAPause) {
  derive("held", {.from = {"nasdaq"}, .is_paused = true});
  derive("out", {.from = {"held"}});
  listen("out");
  play(3);
  must(revise("out", {.from = {"nasdaq"}}));
  play(1);
  EXPECT_EQ(desk().events, adds(4, 4));
  EXPECT_EQ(count("out", "lost"), 3);
}

TEST_F(Graph, LeavesNothingBehindAPauseIfItKeepsItsSources) {
  derive("held", {.from = {"nasdaq"}, .is_paused = true});
  derive("out", {.from = {"held"}});
  listen("out");
  play(3);
  must(revise("out", {.from = {"held"}, .max_queue_size = 1 << 20}));
  must(revise("out", {.from = {"held"}, .filter = "shares > 1"}));
  must(revise("held", {.from = {"nasdaq"}}));
  settle();
  EXPECT_EQ(desk().events, adds(2, 3));
  EXPECT_EQ(count("out", "lost"), 0);
}

TEST_F(Graph, ARefusedChangeLeavesEverythingRunning) {
  derive("a", {.from = {"nasdaq"}});
  derive("b", {.from = {"a"}});
  listen("b");
  for (const plant::Derivation& wrong :
       {plant::Derivation{.from = {"b"}},
        {.from = {"nasdaq"}, .filter = "stock matches '('"},
        {.from = {"nasdaq"}, .code = plant::Code{.text = "return x;"}},
        {.from = {"nowhere"}}}) {
    queue(1);
    EXPECT_FALSE(revise("a", wrong));
  }
  EXPECT_FALSE(appliance.updater.apply({.remove_channels = {"a"}}));
  plant::Change both{.remove_channels = {"a"}};
  both.revise_channels.push_back(derived("b", {.from = {"nasdaq"}}));
  EXPECT_FALSE(appliance.updater.apply(both));
  play(1);
  EXPECT_EQ(desk().events, adds(1, 5));
}

TEST_F(Graph, CodeThatNeverEndsHoldsUpOnlyItsOwnChannel) {
  derive("hog", {.from = {"nasdaq"},
                 .code = plant::Code{
                     "hog.tc", "\nwhile (input.shares < 20) {}\nreturn 1;", {}, 1'000'000}});
  listen("hog", 1);
  listen("nasdaq");
  for (int i = 0; i < 20; ++i) {
    queue(1);
    appliance.step();
  }
  EXPECT_EQ(count("nasdaq", "events"), 20);
  EXPECT_EQ(count("hog", "faults"), 1);
  settle();
  EXPECT_EQ(desk().events, adds(1, 20));
  EXPECT_EQ(desk(1).events, adds(20, 20));
  EXPECT_EQ(report("hog").code_fault, "hog.tc:2:1: past the budget of steps");
}

TEST_F(Graph, NeverAllocatesOnAWorker) {
  derive("a",
         {.from = {"nasdaq"},
          .code =
              plant::Code{.text =
                              "state long n; output = input; output.shares = ++n; emit; return 1;"},
          .has_output = true});
  listen("a");
  queue(30);
  const auto before = support::bytes_allocated();
  while (appliance.step()) {
  }
  EXPECT_EQ(support::bytes_allocated(), before);
  collect();
  EXPECT_EQ(desk().events.size(), 60);
  EXPECT_EQ(desk().events.back(), adds(30, 30)[0]);
}

/// Every channel passes every event, so whatever is linked to what, `out` must have them all.
TEST_F(Graph, LosesDoublesAndReordersNothingThroughRandomChanges) {
  const std::array<std::string, 5> names{"nasdaq", "a", "b", "c", "out"};
  for (std::size_t i = 1; i < names.size(); ++i) derive(names[i], {.from = {names[i - 1]}});
  listen("out");
  std::mt19937 random{1};
  for (int turn = 0; turn < 400; ++turn) {
    queue(1 + random() % 30);
    if (random() % 2 == 0) appliance.step();
    queue(1 + random() % 30);
    const std::size_t which = 1 + random() % 4;
    plant::Derivation next{.from = {names.at(random() % which)},
                           .filter = random() % 2 == 0 ? "" : fmt::format("shares > -{}", turn),
                           .is_paused = which == 4 && random() % 3 == 0,
                           .worker = random() % 3};
    // Costly code, so that events are still inside the graph when it changes.
    const std::string slow =
        fmt::format("for (int i = 0; i < {}; i++) {{}} return 1;", random() % 90'000);
    if (random() % 2 == 0) next.code = plant::Code{.text = slow};
    must(revise(names.at(which), next));
    appliance.updater.do_chores();
    collect();
  }
  must(revise("out", {.from = {"nasdaq"}}));
  settle();
  EXPECT_TRUE(desk().events == adds(1, next_ - 1));
  EXPECT_EQ(desk().numbers.back(), next_ - 1);
}

TEST(NativeGraph, RunsCodeOnEachPublishersLayoutAndPassesLargeEventsAsTheyCame) {
  NativeFloor floor;
  plant::Channel odd = tick_channel();
  odd.name = "odd";
  odd.derived = {.from = {"ticks"},
                 .code = plant::Code{.text = "return input.data[len(input.data) - 1] % 2;"}};
  plant::Channel copy = odd;
  copy.name = "ticks.copy";
  copy.derived = {.from = {"odd"}, .filter = "id > 2"};
  must(floor.appliance.updater.apply({.add_channels = {copy, odd}}));
  const Subscriber& subscriber = floor.subscribe("id < 9", 0, copy.name);

  std::vector<std::string> wanted;
  for (const Host host : {Host::kBig32, Host::kLittle64}) {
    Publisher& publisher = floor.add_publisher(tick_format(host));
    for (std::uint64_t id = 0; id < 12; ++id) {
      publisher.backlog.push_back(tick(host, id, 1 + 251 * 100 * id));
      if (id % 2 == 1 && id > 2 && id < 9) wanted.push_back(publisher.backlog.back());
    }
    ASSERT_TRUE(floor.drain());
  }
  EXPECT_TRUE(subscriber.events == wanted);
}

}  // namespace
}  // namespace penstock::dataplane

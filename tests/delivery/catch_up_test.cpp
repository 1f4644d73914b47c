// Replays and snapshots that join the live stream, wherever the feed and the disk then are.

#include <gmock/gmock.h>

#include "dataplane/archive/archive.h"
#include "journal/reading/locate.h"
#include "tests/delivery/simulation.h"
#include "tests/support/events.h"

namespace penstock::delivery {
namespace {

using namespace std::chrono_literals;

/// A day of orders that are added, reduced, replaced and deleted at random.
class Orders {
 public:
  struct Open {
    std::int64_t shares = 0;
    std::int64_t price = 0;
    friend bool operator==(const Open&, const Open&) = default;
  };
  /// In the order of priority, since numbers rise.
  using Book = std::map<std::int64_t, Open>;

  /// The last is an add of AAPL.
  Orders(EventId last, std::mt19937& dice) {
    for (std::int64_t id = 1; id <= static_cast<std::int64_t>(last); ++id) {
      const bool is_last = id == static_cast<std::int64_t>(last);
      if (is_last || open_.size() < 3 || dice() % 5 < 2) {
        add(id, is_last || dice() % 2 == 0);
      } else {
        change(id, std::next(open_.begin(), dice() % open_.size())->first, dice() % 3);
      }
    }
  }

  [[nodiscard]] const std::string& event(EventId id) const { return made_.at(id - 1).event; }
  /// Whether it concerns an order of AAPL that was added as event `from` or later.
  [[nodiscard]] bool is_apple(EventId id, EventId from) const {
    return made_[id - 1].origin.is_apple && made_[id - 1].origin.added >= from;
  }

  /// Fails on a message about an order that is not open.
  static Book book_of(std::span<const std::string> events) {
    Book book;
    for (const std::string& text : events) {
      const Bytes event = bytes_of(text);
      const auto order = static_cast<std::int64_t>(load_big<std::uint64_t>(&event[11]));
      const auto number = [&](std::size_t at) { return load_big<std::uint32_t>(&event[at]); };
      EXPECT_EQ(book.contains(order), text[0] != 'A') << text[0] << " of order " << order;
      if (text[0] == 'A') book[order] = {number(20), number(32)};
      if (text[0] == 'X') book[order].shares -= number(19);
      if (text[0] == 'U') book[number(23)] = {number(27), number(31)};
      if (text[0] == 'U' || text[0] == 'D') book.erase(order);
    }
    return book;
  }

 private:
  struct Origin {
    bool is_apple = false;
    EventId added = 0;
  };
  struct Made {
    std::string event;
    Origin origin;
  };

  void add(std::int64_t id, bool is_apple) {
    const Origin origin = open_[id] = {is_apple, static_cast<EventId>(id)};
    note(id, origin, 'A',
         {{"order_ref", id},
          {"shares", 5000},
          {"price", id},
          {"stock", is_apple ? "AAPL" : "MSFT"}});
  }

  void change(std::int64_t id, std::int64_t order, unsigned how) {
    const Origin origin = open_.at(order);
    if (how == 0) return note(id, origin, 'X', {{"order_ref", order}, {"shares", 1}});
    open_.erase(order);
    if (how == 1) return note(id, origin, 'D', {{"order_ref", order}});
    open_[id] = origin;
    note(id, origin, 'U',
         {{"order_ref", order}, {"new_order_ref", id}, {"shares", 5000 + id}, {"price", id}});
  }

  void note(std::int64_t id, Origin origin, char type,
            std::initializer_list<support::FieldValue> fields) {
    std::string event = support::encode(support::itch(), type, fields);
    support::set_field(support::itch(), event, {"timestamp", id});
    support::set_field(support::itch(), event, {"locate", origin.is_apple ? 1 : 2});
    made_.push_back({std::move(event), origin});
  }

  std::map<std::int64_t, Origin> open_;
  std::vector<Made> made_;
};

class CatchingUp : public ::testing::Test {
 protected:
  static constexpr EventId kLast = 600;

  static config::Config two_workers() {
    config::Config config = support::ring_config();
    config.dataplane.workers = 2;
    config.dataplane.journal_buffer = 4 << 20;
    config.dataplane.max_keys = config.dataplane.max_followed_orders = 1 << 12;
    return config;
  }

  void for_each_seed(const std::function<void(unsigned)>& run) {
    for (unsigned seed = 1; seed <= 150 && !HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("seed {}", seed));
      begin(seed);
      run(seed);
    }
  }

  /// Each seed has its own weather and its own disk.
  void begin(unsigned seed) {
    day.reset(seed);
    orders.emplace(kLast, day.dice);
    day.make_event = [this](EventId id) { return orders->event(id); };
    plant::Channel channel = two_lines();
    channel.recover_from = kRequestServer;
    channel.gap_timeout = 2s;
    channel.workers = 1 + seed % 2;
    channel.journal.emplace().sync = 1h;
    day.start(0, {{channel}});
    day.announce();
    day.disk_pace = std::array{1.0, 0.5, 0.05}[seed % 3];
    day.weather = {.loss = 0.05 * (seed % 4), .duplication = 0.05, .delay = 0.1 * (seed % 3)};
  }

  EventId between(EventId least, EventId most) { return least + day.dice() % (most + 1 - least); }

  static plant::Subscription apple(std::uint32_t desk, unsigned seed, bool follows = true) {
    return subscription_to(
        desk, "stock == 'AAPL'",
        {.framing = seed % 5 < 3 ? plant::Framing::kNative : plant::Framing::kMoldUdp64,
         .follow = follows ? "order" : ""});
  }

  Listener& subscribe(const plant::Subscription& subscription,
                      std::vector<plant::Rewind> rewinds = {}) {
    const std::uint32_t desk = subscription.to.address.value - support::desk(0).address.value;
    must(day.updater().apply({.put_subscriptions = {subscription}, .rewinds = std::move(rewinds)}));
    Listener& listener = subscription.options.framing == plant::Framing::kNative
                             ? static_cast<Listener&>(day.listen_natively(desk))
                             : day.listen_to_mold(desk);
    listener.keeps_bytes = true;
    return listener;
  }

  journal::Position position_of(EventId id) {
    journal::Formats formats{day.journal(), support::itch()};
    Result<journal::Position> found;
    EXPECT_TRUE(day.run_until([&] {
      return bool{found = journal::position_of(formats, {"", id})};
    }));
    return found.value();
  }

  void play_to_the_end() {
    day.play(kLast, between(1, 8));
    ASSERT_TRUE(day.run_until_all_reach(kLast));
    ASSERT_TRUE(day.run_until([&] { return day.count("catching_up") == 0; }));
    ASSERT_EQ(day.count("lost"), 0);
  }

  [[nodiscard]] Orders::Book book_where(const std::function<bool(EventId)>& passes) const {
    std::vector<std::string> events;
    for (const EventId id : ids_where(kLast, passes))
      events.insert(events.end(), orders->event(id));
    return Orders::book_of(events);
  }

  Simulation day{1, two_workers()};
  std::optional<Orders> orders;
};

TEST_F(CatchingUp, AReplayIsWhatADeskWouldHaveHadFromThere) {
  for_each_seed([&](unsigned seed) {
    const EventId now = between(1, kLast - 1);
    const EventId from = between(1, now);
    const bool follows = seed % 7 < 5;
    day.play(now);
    const Listener& desk = subscribe(apple(0, seed, follows), {{"desk0", position_of(from)}});
    play_to_the_end();
    const auto is_wanted = [&](EventId id) {
      return id >= from && orders->is_apple(id, follows ? from : 1);
    };
    EXPECT_TRUE(desk.accounts_for(ids_where(kLast, is_wanted), true)) << desk.story();
    EXPECT_EQ(desk.missing(), 0);
    EXPECT_EQ(desk.sessions, 1);
  });
}

TEST_F(CatchingUp, ABookFromASnapshotIsTheBookFromTheStart) {
  for_each_seed([&](unsigned seed) {
    day.play(between(0, kLast - 1));
    plant::Subscription late = apple(0, seed);
    late.has_snapshot = true;
    const Listener& desk = subscribe(late);
    play_to_the_end();
    EXPECT_EQ(Orders::book_of(desk.kept),
              book_where([&](EventId id) { return orders->is_apple(id, 1); }));
    EXPECT_EQ(desk.missing(), 0);
    EXPECT_EQ(desk.sessions, 1);
  });
}

TEST_F(CatchingUp, AWiderFilterBringsOnlyTheOrdersThatTheDeskLacked) {
  for_each_seed([&](unsigned seed) {
    plant::Subscription own = apple(0, seed);
    const Listener& desk = subscribe(own);
    day.play(between(0, kLast - 1));
    own.filter = "stock in ('AAPL', 'MSFT')";
    own.has_snapshot = true;
    must(day.updater().apply({.put_subscriptions = {own}}));
    play_to_the_end();
    EXPECT_EQ(Orders::book_of(desk.kept), book_where(nullptr));
    EXPECT_EQ(desk.missing(), 0);
    EXPECT_EQ(desk.sessions, 1);
  });
}

TEST_F(CatchingUp, ADiskThatStopsLetsTheStreamGoLiveWithAGap) {
  begin(12);
  day.play(100);
  const journal::Position start = position_of(1);
  day.disk_pace = 0;
  day.play(200);
  const Listener& desk = subscribe(apple(0, 0, false), {{"desk0", start}});
  // Only the reader has turns.
  ASSERT_TRUE(day.run_until([&] {
    day.updater().archive_of("nasdaq")->read(day.now());
    return day.count("catching_up") == 0;
  }));
  play_to_the_end();
  EXPECT_TRUE(desk.accounts_for(
      ids_where(kLast, [&](EventId id) { return orders->is_apple(id, 1); }), false));
  EXPECT_GT(desk.missing(), 0);
}

class StayingWithTheJournal : public CatchingUp {
 protected:
  StayingWithTheJournal() {
    begin(12);
    day.play(100);
    plant::Subscription own = apple(0, 0, false);
    own.filter = "changed(order_ref) || has(order_ref)";
    desk = &dynamic_cast<NativeListener&>(subscribe(own, {{"desk0", position_of(1)}}));
    EXPECT_TRUE(day.run_until_all_reach(100));
    day.is_exchange_up = false;
  }

  const NativeListener* desk;
};

TEST_F(StayingWithTheJournal, AStreamGoesStaleWithItsFeed) {
  EXPECT_TRUE(day.run_until([&] { return !desk->moods.empty(); }));
  EXPECT_EQ(day.count("catching_up"), 1);
}

TEST_F(StayingWithTheJournal, AStreamBeginsTheSessionThatAStoppedDiskHasKeptFromIt) {
  const auto send = [&](const std::string& packet) {
    day.send({support::kExchange, kLineA, {bytes_of(packet).begin(), bytes_of(packet).end()}});
  };
  send(support::mold_end(101));
  ASSERT_TRUE(day.run_until([&] { return desk->ends == 1; }));
  day.disk_pace = 0;
  send(support::mold(1, std::array{orders->event(101)}, "SESSION002"));
  ASSERT_TRUE(day.run_until([&] {
    day.updater().archive_of("nasdaq")->read(day.now());
    return desk->sessions == 2 && desk->missing() != 0;
  }));
}

}  // namespace
}  // namespace penstock::delivery

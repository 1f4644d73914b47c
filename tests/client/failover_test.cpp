#include "client/stream/failover.h"

#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include <deque>

#include "tests/support/must.h"

namespace penstock::client {
namespace {

using Kind = Delivery::Kind;

/// A tracked stream of a list whose event N lies at position N.
class Script final : public Source {
 public:
  void place(std::uint64_t position, std::uint64_t term = 1) {
    items_.push_back({Kind::kPlace, {term, position}});
    position_ = {term, position};
  }
  void events(std::uint64_t first, std::uint64_t last, std::uint64_t term = 1,
              std::int64_t shift = 0) {
    for (std::uint64_t id = first; id <= last; ++id) {
      items_.push_back({Kind::kPlace, {term, id + shift, 7, id}});
      items_.push_back({Kind::kEvent, {.number = id}});
    }
    position_ = {term, last + shift + 1};
  }
  void say(Kind kind) { items_.push_back({kind, {}}); }

  Outcome<std::optional<Delivery>> next(Duration /*wait*/) override {
    if (items_.empty()) return std::nullopt;
    latest_ = items_.front().second;
    const Kind kind = items_.front().first;
    items_.pop_front();
    return Delivery{.kind = kind,
                    .number = ++number_,
                    .count = latest_.number,
                    .event = std::as_bytes(std::span{&latest_, 1})};
  }
  void ask_for_stamp() override {
    if (answers) place(position_.position, position_.term);
  }
  [[nodiscard]] int descriptor() const override { return bell_.get(); }
  [[nodiscard]] Outcome<> standing() const override { return {}; }

  bool answers = true;

 private:
  std::deque<std::pair<Kind, wire::native::Whereabouts>> items_;
  wire::native::Whereabouts latest_;
  wire::cluster::Place position_;
  std::uint64_t number_ = 0;
  FileDescriptor bell_{eventfd(0, EFD_CLOEXEC)};
};

class Changeover : public ::testing::Test {
 protected:
  void open(bool has_memory = false) {
    std::vector<std::unique_ptr<Source>> streams;
    for (Script** each : {&a, &b})
      *each = static_cast<Script*>(streams.emplace_back(std::make_unique<Script>()).get());
    failover_ = must(Failover::of(std::move(streams), has_memory));
  }
  void open_at_first_event(bool has_memory = false) {
    open(has_memory);
    a->place(1);
    b->place(1);
  }

  /// What the program gets in so many milliseconds.
  std::string told(int milliseconds = 1000) {
    std::string words;
    for (; milliseconds-- > 0; now_ += std::chrono::milliseconds{1}) {
      while (const std::optional<Delivery> each = failover_->take(now_).value()) {
        constexpr std::array kWords{"", "gap", "new", "end", "stale", "live"};
        words += each->kind == Kind::kEvent ? std::to_string(each->count)
                                            : kWords.at(static_cast<std::size_t>(each->kind));
        words += ' ';
      }
    }
    return words;
  }

  Script* a = nullptr;
  Script* b = nullptr;

 private:
  std::unique_ptr<Failover> failover_;
  Instant now_{std::chrono::hours{1}};
};

TEST_F(Changeover, StartsWhereTheLaterStreamDoes) {
  open();
  a->place(1);
  a->events(1, 4);
  b->place(3);
  b->events(3, 5);
  a->answers = false;
  EXPECT_EQ(told(), "3 4 5 ");
}

TEST_F(Changeover, GoesOnWhereASilentLeaderLeftOff) {
  open_at_first_event();
  a->events(1, 2);
  b->events(1, 4);
  a->answers = false;
  EXPECT_EQ(told(100), "1 2 ");
  EXPECT_EQ(told(), "3 4 ");
  a->events(3, 6);
  b->events(5, 5);
  EXPECT_EQ(told(), "5 6 ");
}

TEST_F(Changeover, HidesWhatOnlyOneStreamHasSuffered) {
  for (const Kind mishap : {Kind::kGap, Kind::kNewSession, Kind::kEndOfSession, Kind::kStale}) {
    open_at_first_event();
    a->events(1, 2);
    a->say(mishap);
    a->events(mishap == Kind::kStale ? 3 : 5, 6);
    b->events(1, 5);
    EXPECT_EQ(told(), "1 2 3 4 5 6 ");
  }
}

TEST_F(Changeover, TellsOnceOfWhatAllHave) {
  open_at_first_event();
  for (Script* each : {a, b}) {
    each->events(1, 1);
    each->say(Kind::kGap);
    each->events(4, 4);
  }
  EXPECT_EQ(told(), "1 gap 4 ");
  for (Script* each : {a, b}) each->say(Kind::kStale);
  EXPECT_EQ(told(), "stale ");
  for (Script* each : {a, b}) each->say(Kind::kLive);
  EXPECT_EQ(told(), "live ");
  for (Script* each : {a, b}) {
    each->say(Kind::kEndOfSession);
    each->answers = false;
  }
  EXPECT_EQ(told(), "end ");
  for (Script* each : {a, b}) {
    each->say(Kind::kNewSession);
    each->events(9, 10);
  }
  EXPECT_EQ(told(), "new 9 10 ");
}

TEST_F(Changeover, TellsOfEachBreakInARow) {
  for (const auto& [last, expected] :
       {std::pair{Kind::kEndOfSession, "1 gap end "}, {Kind::kNewSession, "1 gap new 5 "}}) {
    open_at_first_event();
    for (Script* each : {a, b}) {
      each->events(1, 1);
      each->say(Kind::kGap);
      each->say(last);
      each->answers = last == Kind::kNewSession;
      if (each->answers) each->events(5, 5);
    }
    EXPECT_EQ(told(), expected);
  }
}

TEST_F(Changeover, TellsOfAnothersBreaksOnlyIfAQuietLeaderHasDied) {
  for (const bool is_alive : {true, false}) {
    open_at_first_event();
    for (Script* each : {a, b}) each->events(1, 1);
    EXPECT_EQ(told(), "1 ");
    a->answers = is_alive;
    b->answers = false;
    b->say(Kind::kGap);
    b->say(Kind::kEndOfSession);
    EXPECT_EQ(told(), is_alive ? "" : "gap end ");
    b->say(Kind::kNewSession);
    b->events(5, 5);
    EXPECT_EQ(told(), is_alive ? "gap new 5 " : "new 5 ");
  }
}

TEST_F(Changeover, TellsOfAGapThatADeadStreamCannotFill) {
  open_at_first_event();
  b->answers = false;
  a->events(1, 1);
  a->say(Kind::kGap);
  a->events(4, 4);
  EXPECT_EQ(told(), "1 gap 4 ");
}

TEST_F(Changeover, TrustsAStreamThatBeganAgainOnlyOnceTheLeaderHasReachedIt) {
  for (const auto& [last, expected] : {std::pair{4, "1 2 3 4 5 6 "}, {3, "1 2 3 new 5 6 "}}) {
    open_at_first_event();
    EXPECT_EQ(told(), "");
    b->say(Kind::kNewSession);
    b->events(5, 6);
    a->events(1, last);
    a->answers = false;
    EXPECT_EQ(told(), expected);
  }
}

TEST_F(Changeover, SaysSoIfTheStreamThatIsLeftDoesNotFollowTheSameOrders) {
  open_at_first_event(true);
  EXPECT_EQ(told(), "");
  b->say(Kind::kNewSession);
  b->events(2, 4);
  a->events(1, 3);
  a->answers = false;
  EXPECT_EQ(told(), "1 2 3 new 4 ");
}

TEST_F(Changeover, TrustsAStreamThatIsReadLateToFollowTheOrdersOfANewSession) {
  open_at_first_event(true);
  EXPECT_EQ(told(), "");
  for (Script* each : {a, b}) {
    each->answers = false;
    each->say(Kind::kEndOfSession);
  }
  EXPECT_EQ(told(), "end ");
  for (Script* each : {a, b}) {
    each->answers = true;
    each->say(Kind::kNewSession);
    each->events(9, 10);
    EXPECT_EQ(told(), each == a ? "new 9 10 " : "");
  }
  a->say(Kind::kEndOfSession);
  b->events(11, 11);
  EXPECT_EQ(told(), "11 ");
}

TEST_F(Changeover, RepeatsNothingThatALaterHomeHasPlacedAgain) {
  open_at_first_event();
  a->events(1, 4);
  a->answers = false;
  b->events(1, 2);
  b->events(3, 5, 2, 10);
  EXPECT_EQ(told(), "1 2 3 4 5 ");
}

}  // namespace
}  // namespace penstock::client

#include "wire/sequencer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "tests/support/events.h"

namespace penstock::wire {
namespace {

using namespace std::chrono_literals;
using support::mold;
using support::mold_end;

/// Each event is its own number, with a mark that tells one run of a feed from another.
std::string packet(std::uint64_t first, std::uint64_t last, std::string_view session = "A",
                   std::string_view mark = "") {
  std::vector<std::string> events;
  for (std::uint64_t n = first; n <= last; ++n) events.push_back(fmt::format("{}{}", n, mark));
  return mold(first, events, session);
}

std::string heartbeat(std::uint64_t next, std::string_view session = "A") {
  return mold(next, {}, session);
}

class Feed final : private Sequencer::Sink {
 public:
  explicit Feed(std::size_t reorder_bytes = 1 << 20,
                plant::Framing framing = plant::Framing::kMoldUdp64)
      : sequencer{
            {.framing = framing, .lines = 2, .gap_timeout = 50ms, .reorder_bytes = reorder_bytes},
            *this} {}

  Feed& send(std::initializer_list<std::string> datagrams, std::size_t line = 0) {
    for (const std::string& datagram : datagrams) sequencer.accept(bytes_of(datagram), line, now);
    return *this;
  }

  Feed& wait(Duration duration) {
    sequencer.poll(now += duration);
    return *this;
  }

  /// The list so far, once nothing waits, having checked that the counters add up.
  std::string finish() {
    sequencer.poll(kNever);
    const Sequencer::Counters& counters = sequencer.counters();
    EXPECT_EQ(counters.received.value(), counters.sequenced.value() + counters.duplicates.value() +
                                             counters.other_session.value());
    EXPECT_EQ(sequencer.deadline(), kNever);
    return list;
  }

  Sequencer sequencer;
  Instant now{1h};
  std::string list;  ///< `[A 1 2 -3 6]` is session A, with three events lost
  std::vector<std::uint64_t> numbers;

 private:
  void begin_session(const SessionName& name, Sequence first) override {
    list += "[" + to_string(name);
    next_ = first;
  }
  void events(Sequence first, std::span<const Bytes> events,
              Sequencer::Origin /*origin*/) override {
    EXPECT_EQ(first, std::exchange(next_, first + events.size()));
    for (std::size_t i = 0; i < events.size(); ++i) {
      list += fmt::format(" {}", text_of(events[i]));
      numbers.push_back(number_of(first) + i);
    }
  }
  void gap(Sequence first, std::uint64_t count) override {
    EXPECT_EQ(first, std::exchange(next_, first + count));
    list += fmt::format(" -{}", count);
  }
  void end_session() override { list += "]"; }

  Sequence next_{};
};

TEST(Sequencer, BeginsASessionWhenANewLineHasOtherMessagesUnderTheSameName) {
  Feed feed;
  feed.send({packet(1, 2)}).send({packet(1, 2, "A", "b"), packet(3, 3, "A", "b")}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2][A 1b 2b 3b");
}

TEST(Sequencer, ReportsWhatItHadSetAsideWhenTheSessionChanges) {
  Feed feed;
  feed.send({packet(1, 1), heartbeat(100'000)});
  const auto repair = [&](std::uint64_t number) {
    feed.sequencer.accept_repair(bytes_of(packet(number, number, "A", std::string(1000, 'x'))),
                                 feed.now);
  };
  repair(2);
  std::uint64_t last = 3;
  while (feed.sequencer.counters().refetched.value() == 0 && last < 10'000) repair(++last);
  ASSERT_NE(feed.sequencer.counters().refetched.value(), 0);
  for (std::uint64_t number = 3; number < last; ++number) repair(number);
  feed.send({packet(1, 1, "B")});
  EXPECT_EQ(feed.sequencer.counters().lost.value(), 100'000 - 1 - last);
}

TEST(Sequencer, PutsOverlappingAndReorderedPacketsInOrder) {
  Feed feed;
  feed.send({packet(1, 5), packet(9, 12), packet(3, 10), packet(1, 2), packet(13, 13)});
  EXPECT_EQ(feed.finish(), "[A 1 2 3 4 5 6 7 8 9 10 11 12 13");
  EXPECT_EQ(feed.sequencer.counters().duplicates.value(), 7);
}

std::string iex(std::uint64_t first, std::initializer_list<std::string> events,
                std::uint32_t session = 7) {
  return support::iex(first, events, session);
}

TEST(Sequencer, ReadsIexPacketsThatWaitedOrStoodTrial) {
  Feed feed{1 << 20, plant::Framing::kIexTp};
  feed.send({iex(1, {"a", "b"}), iex(4, {"d"}), iex(3, {"c"}), iex(7, {})}).wait(1s);
  feed.send({iex(1, {"a", "b"})}).wait(1s).send({iex(1, {"z"}, 4'294'967'295)});
  EXPECT_EQ(feed.finish(), "[7 a b c d -2][7 a b][4294967295 z");
}

TEST(Sequencer, CountsWhatIsNotWholeIexAsMalformed) {
  const std::string good = iex(1, {"a", "bc"});
  std::vector<std::string> bad{packet(1, 30), good + "x", iex(0, {"a"}), iex(1ULL << 63, {"a"})};
  for (std::size_t size = 0; size < good.size(); ++size) bad.push_back(good.substr(0, size));
  for (const std::size_t at : {0, 12, 14, 15, 40, 41}) ++bad.emplace_back(good)[at];
  Feed feed{1 << 20, plant::Framing::kIexTp};
  for (const std::string& datagram : bad) feed.send({datagram});
  EXPECT_EQ(feed.send({good}).finish(), "[7 a bc");
  EXPECT_EQ(feed.sequencer.counters().malformed_packets.value(), bad.size());
}

TEST(IexTp, HeadersLieAsTheSpecificationSays) {
  const iextp::Header header{.protocol = 0x4142,
                             .channel = 0x43444546,
                             .session = 0x4748494A,
                             .payload_length = 0x4B4C,
                             .count = 0x4D4E,
                             .stream_offset = 0x6162636465666768,
                             .first = Sequence{0x696A6B6C6D6E6F70},
                             .send_time = Duration{0x7172737475767778}};
  std::array<std::byte, iextp::kHeaderSize> bytes{};
  iextp::write_header(bytes.data(), header);
  EXPECT_EQ(text_of(bytes), std::string_view("\1\0BAFEDCJIHGLKNMhgfedcbaponmlkjixwvutsrq", 40));
  EXPECT_EQ(iextp::read_header(bytes), header);
  EXPECT_EQ(iextp::session_id(iextp::session_name(header.session)), header.session);
}

TEST(Sequencer, StartsAtTheFirstNumberThatItSees) {
  EXPECT_EQ(Feed{}.send({packet(700, 701), packet(698, 699), packet(702, 702)}).finish(),
            "[A 700 701 702");
}

TEST(Sequencer, GivesUpEachGapAtItsOwnTimeout) {
  Feed feed;
  feed.send({packet(1, 1), packet(4, 4)}).wait(30ms).send({packet(6, 6)}).wait(19ms);
  EXPECT_EQ(feed.list, "[A 1");
  EXPECT_EQ(feed.wait(1ms).list, "[A 1 -2 4");
  EXPECT_EQ(feed.sequencer.deadline(), feed.now + 30ms);
  EXPECT_EQ(feed.wait(30ms).send({packet(2, 3)}).finish(), "[A 1 -2 4 -1 6");
  EXPECT_EQ(feed.sequencer.counters().lost.value(), 3);
}

TEST(Sequencer, AHeartbeatOrAnEndExposesLossBeforeIt) {
  EXPECT_EQ(Feed{}.send({packet(1, 1), heartbeat(4)}).finish(), "[A 1 -2");
  EXPECT_EQ(Feed{}.send({packet(1, 1), mold_end(4, "A"), packet(2, 2)}).finish(), "[A 1 2 -1]");
}

TEST(Sequencer, RubbishIsCountedAndBeginsNothing) {
  const std::string whole = packet(1, 2, "B");
  Feed feed;
  feed.send({packet(1, 1), "", "rubbish", std::string(20, '\0'), std::string(20, '\xFF'),
             whole + "x", whole.substr(0, whole.size() - 1), packet(2, 2)});
  EXPECT_EQ(feed.finish(), "[A 1 2");
  EXPECT_EQ(feed.sequencer.counters().malformed_packets.value(), 6);
}

TEST(Sequencer, OnePacketWithAWildNumberIsNotBelieved) {
  const std::uint64_t wild = std::uint64_t{1} << 60;
  EXPECT_EQ(Feed{}.send({packet(1, 1), packet(wild, wild)}).wait(1s).send({packet(2, 2)}).finish(),
            "[A 1 2");
}

TEST(Sessions, EndOnceAndChangeByName) {
  Feed feed;
  feed.send({packet(1, 2), mold_end(3, "A"), mold_end(3, "A"), heartbeat(3), packet(1, 1, "B"),
             packet(3, 3, "B"), packet(1, 1, "C")});
  EXPECT_EQ(feed.finish(), "[A 1 2][B 1 -1 3][C 1");
}

TEST(Sessions, ALaterOneThatLosesItsStartHasAGap) {
  EXPECT_EQ(Feed{}.send({packet(1, 1), packet(3, 3, "B"), packet(1, 1, "B")}).finish(),
            "[A 1][B 1 -1 3");
}

TEST(Sessions, StragglersDoNotBringAnOldOneBack) {
  Feed feed;
  feed.send({packet(1, 3)}).send({packet(1, 1)}, 1).send({packet(1, 1, "B"), packet(4, 4)});
  feed.wait(100ms).send({packet(2, 2), packet(3, 3)}, 1).wait(1s).send({packet(1, 2, "B")}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2 3][B 1 2");
  EXPECT_EQ(feed.sequencer.counters().other_session.value(), 3);
}

TEST(Sessions, AnOldNameCanBePlayedAgain) {
  EXPECT_EQ(Feed{}.send({packet(1, 1), packet(1, 1, "B"), packet(1, 1), packet(2, 2)}).finish(),
            "[A 1][B 1][A 1 2");
}

TEST(Restart, ALineThatReturnsToOneAndStaysBehindLosesNothing) {
  Feed feed;
  feed.send({packet(1, 2), packet(3, 4), packet(1, 2), packet(3, 4), heartbeat(5)}).wait(49ms);
  EXPECT_EQ(feed.list, "[A 1 2 3 4");
  EXPECT_EQ(feed.wait(1ms).send({packet(5, 5), packet(1, 2)}).finish(),
            "[A 1 2 3 4][A 1 2 3 4 5][A 1 2");
  EXPECT_EQ(feed.sequencer.counters().duplicates.value(), 0);
}

TEST(Restart, OtherEventsUnderTheSameNumbersNeedNoWait) {
  EXPECT_EQ(Feed{}.send({packet(1, 2), packet(1, 3, "A", "x")}).list, "[A 1 2][A 1x 2x 3x");
  EXPECT_EQ(Feed{}.send({packet(1, 2), packet(1, 1), packet(2, 3, "A", "x")}).list,
            "[A 1 2][A 1 2x 3x");
}

TEST(Restart, AnEmptyEventInPlaceOfAKnownOneIsNotOne) {
  Feed feed;
  feed.send({packet(1, 3), mold(1, std::vector<std::string>{"1", "", "3"}, "A"), packet(4, 4)});
  EXPECT_EQ(feed.finish(), "[A 1 2 3 4");
}

TEST(Restart, ACaptureFromMiddayCanBePlayedTwice) {
  Feed feed;
  feed.send({packet(70, 70), packet(71, 71), packet(70, 70), packet(71, 71)});
  EXPECT_EQ(feed.finish(), "[A 70 71][A 70 71");
  EXPECT_EQ(Feed{}.send({packet(70, 71)}).wait(1s).send({packet(70, 71)}).finish(), "[A 70 71");
}

TEST(Restart, FollowsAnEndAtOnce) {
  EXPECT_EQ(Feed{}.send({packet(1, 2), mold_end(3, "A"), packet(1, 1)}).list, "[A 1 2][A 1");
}

TEST(Restart, ALaggingLineIsNotOne) {
  Feed feed;
  feed.send({packet(1, 2), packet(3, 4)})
      .wait(1s)
      .send({packet(1, 2)}, 1)
      .wait(1s)
      .send({packet(3, 4)}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2 3 4");
}

TEST(Restart, BothLinesMakeOneNewSession) {
  Feed feed;
  feed.send({packet(1, 4), packet(5, 6)}).send({packet(1, 4)}, 1).send({packet(1, 1, "A", "x")});
  feed.send({packet(5, 6), packet(1, 2, "A", "x")}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2 3 4 5 6][A 1x 2x");
}

TEST(Restart, OneWhoseFirstPacketIsLostBeginsWithAGap) {
  EXPECT_EQ(Feed{}.send({packet(1, 3), packet(2, 2, "A", "x"), packet(3, 4, "A", "x")}).finish(),
            "[A 1 2 3][A -1 2x 3x 4x");
  EXPECT_EQ(Feed{}.send({packet(1, 3), mold_end(4, "A"), packet(2, 2, "A", "x")}).finish(),
            "[A 1 2 3][A -1 2x");
}

TEST(Restart, OneWithNothingToCompareIsReportedOnceItPersists) {
  Feed feed;
  feed.send({packet(1, 1), packet(20, 20)}).wait(1s).list.clear();
  for (std::uint64_t n = 2; n <= 10; ++n) feed.wait(10ms).send({packet(n, n)});
  EXPECT_EQ(feed.finish(), "][A -8 9 10");
}

TEST(Restart, AChannelThatJoinedLateGetsTheNextPlayWhole) {
  EXPECT_EQ(Feed{}.send({packet(72, 72)}).wait(1s).send({packet(70, 70), packet(71, 72)}).finish(),
            "[A 72][A 70 71 72");
}

TEST(Restart, PlaysThatFollowEachOtherCloselyAreEachASession) {
  Feed feed;
  for (int play = 0; play < 4; ++play) feed.send({packet(70, 70), packet(71, 71), heartbeat(72)});
  EXPECT_EQ(feed.finish(), "[A 70 71][A 70 71][A 70 71][A 70 71");
}

TEST(Restart, AFirstPacketThatTheNetworkDoubledIsNotOne) {
  EXPECT_EQ(Feed{}.send({packet(1, 1), packet(1, 1)}).wait(1s).send({packet(2, 2)}).finish(),
            "[A 1 2");
}

TEST(Restart, ALineInStepWithTheNewSessionRejoinsIt) {
  Feed feed;
  feed.send({packet(1, 2)}).send({packet(1, 2)}, 1).wait(10ms).send({packet(1, 2)}, 1).wait(1s);
  EXPECT_EQ(feed.send({packet(3, 3)}).finish(), "[A 1 2][A 1 2 3");
}

TEST(Sessions, AStrayPacketOnOneLineDoesNotSilenceTheOther) {
  Feed feed;
  feed.send({packet(1, 1)}).send({heartbeat(1, "B")}, 1).send({packet(2, 2)}).wait(250ms);
  EXPECT_EQ(feed.send({packet(3, 3), packet(4, 4)}).finish(), "[A 1][B][A -1 3 4");
}

TEST(Sessions, OneThatIsResumedOnItsOnlyLineHasAGapForWhatWasPassedOver) {
  Feed feed;
  feed.send({packet(1, 2), heartbeat(1, "B"), packet(3, 3)}).wait(1s);
  EXPECT_EQ(feed.send({packet(4, 4), packet(5, 5)}).finish(), "[A 1 2][B][A -1 4 5");
}

TEST(Sessions, OneThatIsResumedRepeatsNothing) {
  Feed feed;
  feed.send({packet(1, 3)}).send({packet(1, 1)}, 1).send({heartbeat(1, "B")}).wait(1s);
  EXPECT_EQ(feed.send({packet(2, 4), packet(5, 5)}, 1).finish(), "[A 1 2 3][B][A 4 5");
}

TEST(Sessions, ALineThatLagsFarDoesNotBringBackOneThatWasWhole) {
  Feed feed;
  feed.send({packet(1, 3), mold_end(4, "A")}).send({packet(1, 1)}, 1).send({packet(1, 1, "B")});
  feed.wait(1s).send({packet(2, 2), packet(3, 3), mold_end(4, "A")}, 1).wait(1s);
  EXPECT_EQ(feed.send({packet(2, 2, "B")}).finish(), "[A 1 2 3][B 1 2");
}

TEST(Sessions, AnOldOneIsPlayedAgainWholeOnEitherLine) {
  for (const std::size_t line : {0, 1}) {
    Feed feed;
    feed.send({packet(1, 3)}).send({packet(1, 1, "B")}, 1 - line).wait(line == 0 ? 1s : 3s);
    EXPECT_EQ(feed.send({packet(1, 1), packet(2, 2), packet(3, 3)}, line).finish(),
              "[A 1 2 3][B 1][A 1 2 3");
  }
  EXPECT_EQ(Feed{}.send({packet(1, 4), packet(1, 1, "B"), packet(3, 3), packet(4, 4)}).finish(),
            "[A 1 2 3 4][B 1][A -2 3 4");
}

TEST(Sessions, ALineThatWasDownAcrossARestartCanTakeOver) {
  Feed feed;
  feed.send({packet(1, 2)}, 1).send({packet(1, 8), mold_end(9, "A"), packet(1, 1, "A", "x")});
  feed.wait(3s).send({packet(3, 3, "A", "x"), packet(4, 4, "A", "x")}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2 3 4 5 6 7 8][A 1x][A -2 3x 4x");
}

TEST(Sessions, OneThatIsResumedTwiceGoesOnFromTheSecondTime) {
  Feed feed;
  feed.send({packet(1, 1)}, 1).send({packet(1, 1), heartbeat(1, "B")}).wait(1s);
  feed.send({packet(2, 2), packet(3, 3)}).wait(1s).send({heartbeat(1, "C")}).wait(1s);
  EXPECT_EQ(feed.send({packet(4, 4), packet(5, 5)}, 1).finish(), "[A 1][B][A 2 3][C][A 4 5");
}

TEST(Restart, ALineThatJoinsByAHeartbeatIsStillJudgedByItsMessages) {
  Feed feed;
  feed.send({packet(1, 2)}).wait(5s).send({heartbeat(1), packet(1, 3, "A", "x")}, 1);
  EXPECT_EQ(feed.finish(), "[A 1 2][A 1x 2x 3x");
}

TEST(Restart, PacketsThatAreSwappedAtTheOpenAreNotOne) {
  Feed two;
  two.send({heartbeat(1)}).send({heartbeat(1)}, 1).wait(1s).send({packet(1, 1), packet(2, 2)});
  two.send({packet(2, 2), packet(1, 1)}, 1).wait(1s);
  EXPECT_EQ(two.send({packet(3, 3)}).finish(), "[A 1 2 3");
  Feed one;
  one.send({heartbeat(1)}).wait(1s).send({packet(1, 2), heartbeat(1)}).wait(1s);
  EXPECT_EQ(one.send({packet(3, 3)}).wait(1s).send({heartbeat(1)}).finish(), "[A 1 2 3][A");
}

TEST(Sessions, TwoWholeLinesGiveEachDayOnceWhateverTheLagAndThePauses) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random{seed};
    const auto one_of = [&](auto... all) {
      return std::array{all...}.at(random() % sizeof...(all));
    };
    const Duration lag = one_of(1ms, 100ms, 400ms, 2000ms);
    std::multimap<Duration, std::pair<std::size_t, std::string>> arrivals;
    Duration time{0};
    const auto send = [&](const std::string& datagram) {
      arrivals.emplace(time, std::pair{0, datagram});
      arrivals.emplace(time + lag + one_of(0ms, 0ms, 3ms), std::pair{1, datagram});
      time += one_of(1ms, 1ms, 20ms, 20ms, 400ms);
    };
    std::string wanted;
    for (const char* day : {"x", "y", "z"}) {
      wanted += fmt::format("[{}", day);
      for (std::size_t left = random() % 3; left != 0; --left) send(heartbeat(1, day));
      const std::uint64_t events = 20 + random() % 30;
      for (std::uint64_t n = 1; n <= events; ++n) {
        send(packet(n, n, day, day));
        wanted += fmt::format(" {}{}", n, day);
      }
      send(mold_end(events + 1, day));
      wanted += "]";
    }
    Feed feed;
    const Instant start = feed.now;
    for (const auto& [at, arrival] : arrivals) {
      feed.now = start + at;
      feed.send({arrival.second}, arrival.first);
    }
    ASSERT_EQ(feed.finish(), wanted) << "seed " << seed;
  }
}

TEST(Sequencer, ALeapIsAGapUnlessItsLineGoesOnWhereItWas) {
  EXPECT_EQ(Feed{}.send({packet(1, 1), heartbeat(1'000'000), packet(2, 2)}).finish(), "[A 1 2");
  EXPECT_EQ(Feed{}.send({packet(1, 1), packet(1'000'002, 1'000'002)}).finish(),
            "[A 1 -1000000 1000002");
  EXPECT_EQ(
      Feed{}.send({packet(1, 1), heartbeat(1'000'002), packet(1'000'002, 1'000'002)}).finish(),
      "[A 1 -1000000 1000002");
}

TEST(Restart, TwoLinesFillEachOtherFromTheFirstPacketOfEachPlay) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random{seed};
    const Duration lag = std::array{10us, 500us, 5'000us, 30'000us}.at(random() % 4);
    const Duration step = std::array{100us, 2'000us, 20'000us}.at(random() % 3);
    const bool ends = random() % 3 == 0;
    std::multimap<Duration, std::pair<std::size_t, std::string>> arrivals;
    std::string wanted;
    Duration time{0};
    for (const char* play : {"x", "y", "z"}) {
      const std::string_view name = seed % 3 == 0 ? play : "A";
      const std::uint64_t events = 2 + random() % 30;
      wanted += fmt::format("{}[{}", wanted.empty() ? "" : "]", name);
      for (std::uint64_t n = 1; n <= events + 1; ++n) {
        const std::string last = ends ? mold_end(n, name) : heartbeat(n, name);
        const bool is_safe = n > events || time == Duration{0};
        for (const std::size_t line : {0, 1}) {
          if (!is_safe && (seed + n * 7 + events) % 6 == line) continue;
          arrivals.emplace(time + static_cast<int>(line) * lag,
                           std::pair{line, n > events ? last : packet(n, n, name, play)});
        }
        if (n <= events) wanted += fmt::format(" {}{}", n, play);
        time += step;
      }
      time += 500ms;
    }
    Feed feed;
    const Instant start = feed.now;
    for (const auto& [at, arrival] : arrivals) {
      feed.now = start + at;
      feed.send({arrival.second}, arrival.first);
    }
    ASSERT_EQ(feed.finish(), wanted + (ends ? "]" : "")) << "seed " << seed;
  }
}

struct Arrival {
  Duration time;
  std::size_t line;
  std::uint64_t first;
  std::uint64_t last;
};

/// Two lines that break their packets differently, and drop, repeat and delay them.
std::vector<Arrival> rough_network(std::uint64_t events, std::mt19937& random) {
  std::vector<Arrival> arrivals{{0ms, 0, 1, 1}};
  for (const std::size_t line : {0, 1}) {
    for (std::uint64_t first = 2; first <= events;) {
      const std::uint64_t last = std::min(events, first + random() % 40);
      for (std::size_t copies = (random() % 8 + 6) / 7 + random() % 8 / 7; copies > 0; --copies) {
        arrivals.push_back({first * 20us + random() % 20 * 1ms, line, first, last});
      }
      first = last + 1;
    }
  }
  std::ranges::stable_sort(arrivals, {}, &Arrival::time);
  return arrivals;
}

TEST(Sequencer, EveryEventIsPassedOnceOrCountedLost) {
  constexpr std::uint64_t kEvents = 20'000;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random{seed};
    const bool has_room = seed % 2 == 0;
    Feed feed{has_room ? std::size_t{1} << 17 : 0};
    const Instant start = feed.now;
    std::vector<bool> arrived(kEvents + 1);
    for (const Arrival& arrival : rough_network(kEvents, random)) {
      feed.now = start + arrival.time;
      feed.send({packet(arrival.first, arrival.last, "A", has_room ? "" : std::string(60, '.'))},
                arrival.line);
      for (std::uint64_t n = arrival.first; n <= arrival.last; ++n) arrived[n] = true;
    }
    feed.send({heartbeat(kEvents + 1)}).finish();
    ASSERT_EQ(feed.sequencer.counters().sessions.value(), 1);
    ASSERT_EQ(feed.numbers.size() + feed.sequencer.counters().lost.value(), kEvents);
    if (has_room) {
      ASSERT_EQ(feed.numbers.size(), std::ranges::count(arrived, true));
    }
  }
}

TEST(Sequencer, AnyMixOfPacketsKeepsTheListOrderedAndTheCountersWhole) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random{seed};
    Feed feed{0};
    for (int i = 0; i < 200; ++i) {
      const std::string_view name = random() % 16 == 0 ? "B" : "A";
      const std::uint64_t first =
          1 + random() % 12 + (random() % 30 == 0 ? std::uint64_t{1} << 40 : 0);
      const std::string mark(random() % 8 == 0 ? 15'000 : 0, 'x');
      feed.send({random() % 30 == 0 ? mold_end(first, name)
                                    : packet(first, first - 1 + random() % 4, name, mark)},
                random() % 2);
      if (random() % 8 == 0) feed.wait(20ms);
    }
    EXPECT_TRUE(feed.finish().starts_with("["));
  }
}

}  // namespace
}  // namespace penstock::wire

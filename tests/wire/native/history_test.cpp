#include "wire/native/history.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <string>

namespace penstock::wire::native {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr FormatId kAnyFormat{7};

TEST(EventLog, WhatItSaysItHoldsIsIntactWhateverIsReservedMeanwhile) {
  struct Written {
    EventLog::Place place;
    std::size_t size;
    char letter;
  };
  std::mt19937 dice{1};
  EventLog log{8 * kMiB};
  std::deque<Written> written;
  std::vector<std::pair<MutableBytes, char>> rooms;
  const auto is_all = [](Bytes bytes, char letter) {
    return text_of(bytes).find_first_not_of(letter) == std::string_view::npos;
  };

  for (int turn = 0; turn < 3'000; ++turn) {
    const auto letter = static_cast<char>('a' + turn % 26);
    if (turn % 10 == 0) {
      if (const auto room = log.reserve(1 + dice() % kMiB)) {
        std::memset(room->data(), letter, room->size());
        rooms.emplace_back(*room, letter);
      }
    } else if (dice() % 12 == 0 && !rooms.empty()) {
      std::swap(rooms[dice() % rooms.size()], rooms.back());
      const auto [room, its_letter] = rooms.back();
      rooms.pop_back();
      ASSERT_TRUE(is_all(room, its_letter)) << "turn " << turn;
      written.push_back({log.commit(room, kAnyFormat).place, room.size(), its_letter});
      ASSERT_TRUE(log.holds(written.back().place));
    } else {
      const std::string event(1 + dice() % 60'000, letter);
      written.push_back({log.append(kAnyFormat, bytes_of(event)).place, event.size(), letter});
    }
    if (turn % 100 != 0) continue;
    std::erase_if(written, [&](const Written& each) { return !log.holds(each.place); });
    for (const Written& each : written) {
      const Bytes event = log.at(each.place).event;
      ASSERT_TRUE(event.size() == each.size && is_all(event, each.letter)) << "turn " << turn;
    }
  }
  EXPECT_GT(written.size(), 50);
}

TEST(EventLog, KeepsHalfOfItselfFromUnfinishedEvents) {
  EventLog log{8 * kMiB};
  const MutableBytes first = log.reserve(3 * kMiB).value();
  EXPECT_FALSE(log.reserve(2 * kMiB));
  log.cancel(first);
  EXPECT_TRUE(log.reserve(2 * kMiB));
}

class Story final : public History::Replies {
 public:
  void reply(std::uint64_t number, const Body& body) override {
    if (const auto* events = std::get_if<Events>(&body)) {
      for_each_record(*events, [&](const Record& record) {
        text += fmt::format("{}:{} ", number++, text_of(record.event));
      });
    } else if (const auto* fragment = std::get_if<Fragment>(&body)) {
      text += fmt::format("{}[{},{}) ", number, fragment->offset, fragment->end());
    } else {
      text += fmt::format("<{} ", number);
    }
  }

  std::string text;
};

class HistoryTest : public testing::Test {
 protected:
  void add(History::Trail& trail, std::string_view event) {
    history.add(trail, history.log().append(kAnyFormat, bytes_of(event)).place);
  }

  std::string replay(History::Trail& trail, Position from, Position until,
                     std::uint16_t packets = 64) {
    Story story;
    history.replay(trail, from, {.until = until, .packets = packets}, kMinDatagram, story);
    return story.text;
  }

  History history{10 * kMiB};
  History::Trail odd;
  History::Trail even;
};

TEST_F(HistoryTest, FindsEachStreamsOwnEventsInAnyOrder) {
  for (int i = 1; i <= 2'000; ++i) add(i % 2 == 0 ? even : odd, std::to_string(i));
  EXPECT_EQ(replay(odd, {125}, {127}), "125:249 126:251 ");
  EXPECT_EQ(replay(even, {999}, {5'000}), "999:1998 1000:2000 ");
  EXPECT_EQ(replay(odd, {1}, {2}), "1:1 ");
  EXPECT_EQ(replay(odd, {1'001}, {5'000}), "");
}

TEST_F(HistoryTest, SendsOnlyTheFragmentsAskedForAndNoMorePacketsThanThat) {
  add(odd, std::string(5'000, 'x'));
  EXPECT_EQ(replay(odd, {1, 100}, {1, 600}), "1[100,572) 1[572,1044) ");
  EXPECT_EQ(replay(odd, {1}, {2}, 1), "1[0,472) ");
}

TEST_F(HistoryTest, AQuietStreamsEventsMakeWayForABusyOnes) {
  add(odd, "old");
  for (int i = 0; i < 400'000; ++i) add(even, "busy");
  add(odd, "new");
  EXPECT_EQ(replay(odd, {1}, {3}), "<2 2:new ");
}

}  // namespace
}  // namespace penstock::wire::native

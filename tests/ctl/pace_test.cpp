#include "ctl/penctl/feed/sending/pace.h"

#include <gtest/gtest.h>

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart{1h};

/// When a packet of one event leaves, counted from the start.
Duration leaves(Pace& pace, Duration now, Duration recorded_at = {}) {
  return pace.departure(pace.schedule(recorded_at), kStart + now) - kStart;
}

TEST(Pace, ARateMakesUpForAShortStallButNotALongOne) {
  Pace pace = Pace::at_rate(1000);
  EXPECT_EQ(leaves(pace, 0ms), 0ms);
  EXPECT_EQ(leaves(pace, 5ms), 1ms);
  EXPECT_EQ(leaves(pace, 500ms), 490ms);
  EXPECT_EQ(leaves(pace, 500ms), 491ms);
}

TEST(Pace, ASpeedKeepsToTheRecordingWhateverTheStall) {
  Pace pace = Pace::at_speed(10);
  EXPECT_EQ(leaves(pace, 0s, 9h), 0s);
  EXPECT_EQ(leaves(pace, 5s, 9h + 10s), 1s);
  EXPECT_EQ(leaves(pace, 5s, 9h + 70s), 7s);
}

TEST(Pace, AnEventWithAnEarlierTimeOrNoneGoesWithTheOneBefore) {
  Pace pace = Pace::at_speed(1);
  EXPECT_EQ(pace.schedule(0s), 0s);
  EXPECT_EQ(pace.schedule(9h), 0s);
  EXPECT_EQ(pace.schedule(9h + 2s), 2s);
  EXPECT_EQ(pace.schedule(9h + 1s), 2s);
  EXPECT_EQ(pace.schedule(0s), 2s);
}

TEST(Pace, TheDefaultSpacesOutSmallPackets) {
  Pace pace = Pace::gentle();
  for (int packet = 0; packet < 10; ++packet) EXPECT_EQ(leaves(pace, 0s), packet * 200us);
}

TEST(Pace, TheSlowestSpeedDoesNotOverflow) {
  Pace pace = Pace::at_speed(Pace::kSlowest);
  EXPECT_EQ(pace.schedule(1ns), 0s);
  EXPECT_EQ(pace.schedule(Duration::max()), kMaxDuration);
}

}  // namespace
}  // namespace penstock::penctl

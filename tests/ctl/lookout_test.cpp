#include "ctl/daemon/state/lookout.h"

#include "tests/plant/fixtures.h"

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;
using namespace plant;

class Watch : public testing::Test {
 protected:
  Watch() {
    inventory.apply({.add_channels = {channel("feed", "239.0.0.1:1")},
                     .put_subscriptions = {subscription("a", "feed", "239.1.1.1:1"),
                                           subscription("b", "feed", "239.1.1.1:1")}});
  }

  std::string news_after(Duration wait, const Report& report) {
    std::string all;
    for (const auto& [is_bad, text] : lookout.look_at(report, inventory, now += wait)) {
      all += fmt::format("{}{};", is_bad ? "!" : "", text);
    }
    return all;
  }

  Inventory inventory;
  Lookout lookout;
  Instant now{1h};
};

TEST_F(Watch, NamesASlowStreamAgainOnlyIfItGoesOnAndTimeHasPassed) {
  const auto lapses = [](std::uint64_t count) {
    return Report{.streams = {{.channel = "feed",
                               .to = at("239.1.1.1:1"),
                               .slow = "why",
                               .counters = {{"lapses", count}}}}};
  };
  const std::string told = "!the stream from 'feed' to 239.1.1.1:1 ('a' and 1 more) is slow: why;";
  EXPECT_EQ(news_after(1s, lapses(1)), told);
  EXPECT_EQ(news_after(1s, lapses(5)), "");
  EXPECT_EQ(news_after(Lookout::kRepeatAfter, lapses(5)), told);
  EXPECT_EQ(news_after(1min, lapses(5)), "");
  EXPECT_EQ(news_after(1s, lapses(2)), told) << "the data plane has restarted";
}

TEST_F(Watch, TellsEachTurnOfAFeedAndItsTwinOnce) {
  Report report{.channels = {{.name = "feed", .state = "live", .twin = "paired"}}};
  ChannelReport& feed = report.channels.front();
  EXPECT_EQ(news_after(1s, report), "channel 'feed' is paired with its twin;");
  feed.state = "stale";
  EXPECT_EQ(news_after(1s, report), "!channel 'feed' is stale: its feed has stopped;");
  EXPECT_EQ(news_after(1s, report), "");
  feed = {.name = "feed", .state = "live", .twin = "alone", .counters = {{"lost", 3}}};
  EXPECT_EQ(news_after(1s, report),
            "channel 'feed' is live again;!channel 'feed' has lost 3 events in all;"
            "!channel 'feed' is without its twin;");
}

}  // namespace
}  // namespace penstock::ctl

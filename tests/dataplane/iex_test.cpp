#include <gmock/gmock.h>

#include "tests/dataplane/desks.h"
#include "wire/iextp.h"

namespace penstock::dataplane {
namespace {

using namespace std::chrono_literals;
using plant::Framing;
using testing::ElementsAre;

plant::Channel iex_channel() {
  return {.name = "nasdaq",
          .schema = "iex_tops",
          .framing = Framing::kIexTp,
          .listen = {support::kFeed}};
}

/// A trade report.
std::string trade(std::string_view symbol) {
  return "T" + std::string(9, '\0') + fmt::format("{:8}", symbol) + std::string(20, '\1');
}

std::string packet(std::uint64_t first, const std::vector<std::string>& events) {
  return support::iex(first, events);
}

TEST(IexChannel, GivesAMoldUdp64DeskTheSameEvents) {
  Floor floor{support::ring_config(), iex_channel()};
  floor.subscribe(subscription("desk", "symbol != 'B'"));
  floor.send({packet(1, {trade("A"), trade("B")}), packet(3, {trade("C")})});

  EXPECT_THAT(floor.desk().events, ElementsAre(trade("A"), trade("C")));
  EXPECT_THAT(floor.desk().numbers, ElementsAre(1, 2));
}

TEST(IexChannel, GivesAnIexDeskAFeedOfItsOwn) {
  Floor floor{support::ring_config(), iex_channel()};
  floor.subscribe(subscription("desk", "symbol != 'B'", 0, {.framing = Framing::kIexTp}));
  std::vector<std::string> story;
  for (const std::string& input : {packet(1, {trade("A"), trade("B"), trade("C")}),
                                   packet(4, {trade("D")}), packet(9, {trade("E")})}) {
    floor.put({input});
    for (int i = 0; i < 2; ++i, floor.appliance.now += 60ms) {
      while (floor.appliance.step()) {
      }
    }
  }

  static std::array<Bytes, wire::kMaxEvents> room;
  for (const nic::Frame& frame : floor.appliance.peer().take_frames()) {
    const std::vector<std::byte> payload = nic::parse_udp_frame(frame).value().payload;
    const wire::iextp::Header header = wire::iextp::read_header(payload);
    EXPECT_EQ(header.protocol, 0x8003);
    const wire::Packet parsed = wire::iextp::parse(payload, room).value();
    for (const Bytes event : parsed.events) {
      story.push_back(fmt::format("{} in {}@{}", text_of(event)[10], number_of(header.first),
                                  header.stream_offset));
    }
  }
  EXPECT_THAT(story, ElementsAre("A in 1@0", "C in 1@0", "D in 3@80", "E in 5@120"));
}

TEST(Channel, RefusesAStreamWhoseFramingCannotCarryItsEvents) {
  Floor floor;
  const Result<> outcome = floor.appliance.updater.apply(
      {.put_subscriptions = {subscription("desk", "", 0, {.framing = Framing::kIexTp})}});
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().message,
            "subscription 'desk': only an iextp channel has iextp streams");
}

}  // namespace
}  // namespace penstock::dataplane

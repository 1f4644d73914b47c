#include "client/peers/links.h"

#include <gtest/gtest.h>

#include "tests/support/must.h"

namespace penstock::client {
namespace {

/// A process that notes the sizes of the messages that it gets.
struct Neighbour final : PeerHandler {
  explicit Neighbour(bool gives)
      : links{must(Links::open({.address = must(parse_ipv4("127.0.0.1")), .gives = gives}))} {
    links->attach(*this);
  }

  void meet(const Card& /*card*/) override {}
  Result<> receive(PeerId /*peer*/, Bytes message) override {
    sizes.push_back(message.size());
    return {};
  }
  void part(PeerId /*peer*/, std::string_view /*failure*/) override {}

  void step(Instant now) const {
    links->receive(now);
    links->transmit(now);
  }

  std::unique_ptr<Links> links;
  std::vector<std::size_t> sizes;
};

TEST(Links, APeerThatDiesInALongMessageLeavesRoomForAnothers) {
  Neighbour taker{false};
  const Neighbour dying{true};
  const Neighbour living{true};
  Instant now{std::chrono::hours{1}};
  const std::vector message(5 << 20, std::byte{kFirstKind});  // it has room for one
  const auto send_from = [&](const Neighbour& giver, int steps) {
    giver.links->meet(taker.links->card());
    giver.links->send(taker.links->card().id, std::array{Bytes{message}});
    for (int step = 0; step < 1000; ++step, now += std::chrono::milliseconds{10}) {
      if (step < steps) giver.step(now);
      taker.step(now);
    }
  };
  send_from(dying, 3);
  EXPECT_EQ(taker.links->standing_of(dying.links->card().id), Links::Standing::kFailed);
  EXPECT_TRUE(taker.sizes.empty());
  send_from(living, 1000);
  EXPECT_EQ(taker.sizes, std::vector{message.size()});
}

}  // namespace
}  // namespace penstock::client

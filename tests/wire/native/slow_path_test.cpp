#include <gtest/gtest.h>

#include <deque>

#include "tests/wire/native/counting_sink.h"
#include "wire/native/sender.h"

namespace penstock::wire::native {
namespace {

using namespace std::chrono_literals;

/// A sender that always has more, and an intake behind a link of 10 Mbit/s with a long queue.
class SlowPath final : CountingSink {
 public:
  static constexpr Duration kPacketTime = 1200us;
  static constexpr Duration kRun = 10s;

  SlowPath(bool yields, Duration delay)
      : sender{
            {.session = 1, .format = FormatId{1}, .description = {std::byte{}}, .yields = yields}} {
    const std::array<std::byte, 1400> event{};
    std::deque<std::pair<Instant, std::vector<std::byte>>> on_the_way;
    Instant free_at;
    for (Instant now; now < Instant{kRun}; now += 100us) {
      while (sender.has_room()) sender.push(std::array{Bytes{event}});
      for (const Bytes each : sender.poll(now)) {
        free_at = std::max(free_at, now) + kPacketTime;
        on_the_way.emplace_back(free_at + delay, std::vector(each.begin(), each.end()));
      }
      if (now > Instant{kRun / 2}) longest_queue = std::max(longest_queue, free_at - now);
      for (; !on_the_way.empty() && on_the_way.front().first <= now; on_the_way.pop_front())
        answer(on_the_way.front().second, now);
    }
  }

  [[nodiscard]] double share_of_link() const {
    return 1.0 * kPacketTime * sender.acknowledged() / kRun;
  }

  Sender sender;
  Duration longest_queue{0};

 private:
  void answer(Bytes datagram, Instant now) {
    const std::optional<Packet> reply = intake_.accept(parse(datagram).value(), now);
    std::array<std::byte, kMinDatagram> room{};
    if (reply)
      sender.accept(Bytes{room}.first(write(room.data(), reply->header, reply->body)), now);
  }

  EventLog log_{8 << 20};
  Intake intake_{"", 1472, log_, *this};
};

TEST(SlowPath, IsMeasuredSoThatResendingStops) {
  const SlowPath path{false, 30ms};
  EXPECT_LT(path.sender.resent_packets(), path.sender.acknowledged() / 10);
  EXPECT_GT(path.share_of_link(), 0.8);
}

TEST(SlowPath, IsFilledWithoutAQueueByASenderThatYields) {
  for (const Duration delay : {0ms, 30ms}) {
    SCOPED_TRACE(delay.count());
    const SlowPath path{true, delay};
    EXPECT_LT(path.longest_queue, 10ms);
    EXPECT_GT(SlowPath(false, delay).longest_queue, 40ms);
    EXPECT_GT(path.share_of_link(), 0.6);
  }
}

}  // namespace
}  // namespace penstock::wire::native

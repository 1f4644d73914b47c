#include <gtest/gtest.h>

#include "tests/wire/native/counting_sink.h"
#include "wire/native/sender.h"

namespace penstock::wire::native {
namespace {

struct SlowDisk final : CountingSink {
  [[nodiscard]] std::optional<Intake::Storage> storage() const override {
    return {{taken, synced, kMaxEventSize}};
  }

  std::size_t events(FormatId format, std::span<const Bytes> events) override {
    CountingSink::events(format, events);
    return events.size();  // as bad
  }

  std::uint64_t synced = 0;
};

TEST(Intake, TakesAnEventOnceThoughItsPublishersPassChangesBeforeItIsStored) {
  EventLog log{8 << 20};
  SlowDisk disk;
  Intake intake{"", 1472, log, disk};
  Sender sender{
      {.session = 1, .format = FormatId{1}, .description = {std::byte{}}, .is_durable = true}};
  Instant now;
  const auto run = [&] {
    for (int step = 0; step < 1000; ++step, now += std::chrono::milliseconds{1}) {
      std::vector<Packet> replies;
      for (const Bytes each : sender.poll(now)) {
        if (const auto reply = intake.accept(parse(each).value(), now)) replies.push_back(*reply);
      }
      std::array<std::byte, kMinDatagram> room{};
      for (const auto& [header, body] : replies)
        sender.accept(Bytes{room}.first(write(room.data(), header, body)), now);
    }
  };
  run();
  sender.push(std::array{bytes_of("one")});
  run();
  const std::array<std::uint64_t, 1> passes{7};
  intake.require(passes);
  sender.set_pass(passes.front());
  run();
  EXPECT_EQ(sender.acknowledged(), 0);
  disk.synced = 1;
  run();
  EXPECT_EQ(sender.acknowledged(), 1);
  EXPECT_EQ(disk.taken, 1);
  EXPECT_EQ(sender.malformed(), 1);
}

TEST(Intake, RefusesOnePublisherTooManyUntilAnotherHasGoneQuiet) {
  EventLog log{8 << 20};
  SlowDisk disk;
  Intake intake{"", 1472, log, disk};
  const auto is_seated = [&](std::uint64_t session, Instant now) {
    Sender sender{{.session = session, .format = FormatId{1}, .description = {std::byte{}}}};
    const Packet reply = intake.accept(parse(sender.poll(now).front()).value(), now).value();
    return !std::holds_alternative<Refusal>(reply.body);
  };
  const Instant start{std::chrono::hours{1}};
  for (std::uint64_t session = 1; session <= Intake::kMaxPublishers; ++session)
    ASSERT_TRUE(is_seated(session, start));
  EXPECT_FALSE(is_seated(Intake::kMaxPublishers + 1, start + Intake::kPatience / 2));
  EXPECT_TRUE(is_seated(Intake::kMaxPublishers + 2, start + Intake::kPatience));
}

}  // namespace
}  // namespace penstock::wire::native

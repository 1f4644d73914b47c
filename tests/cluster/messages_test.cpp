#include <gtest/gtest.h>

#include <fmt/ranges.h>

#include <random>

#include "dataplane/cluster/format_fetch.h"
#include "wire/cluster/downlink.h"
#include "wire/cluster/log.h"
#include "wire/cluster/message.h"

namespace penstock::wire::cluster {
namespace {

/// The example of docs/link-protocol.md.
TEST(LinkMessages, HaveTheDocumentedBytes) {
  std::array<std::byte, kMinDatagram> room{};
  EntryWriter writer{room,
                     {.from = 1, .to = 3},
                     {.first = {65'536, 200}, .granted = Seats::just(3), .revision = 9}};
  ASSERT_TRUE(writer.add({.position = 205, .wanted_by = Seats::just(3)}, bytes_of("abc")));
  const std::size_t size = writer.finish(210);
  EXPECT_EQ(fmt::format("{:02x}", fmt::join(std::span{room}.first(size), " ")),
            "50 4c 01 03 01 03 00 00 0a 00 00 00 00 00 80 80 04 c8 01 00 01 08 09 08 05 01 08 03 "
            "61 62 63");
}

TEST(LinkMessages, BringEveryEntryAsItWasAndNoPartOfOneThatIsCutShort) {
  std::mt19937_64 dice{1};  // NOLINT(cert-msc*)
  const auto any = [&] { return dice() >> dice() % 64; };
  for (int round = 0; round < 300; ++round) {
    std::array<std::byte, kMinDatagram - kSignatureSize> room{};
    const Data data{.first = {any(), any() / 2},
                    .follows = any(),
                    .granted = {{any(), any()}},
                    .revision = any()};
    EntryWriter writer{room, {1, 2}, data};
    std::vector<std::pair<Entry, std::string>> written;
    for (Entry entry{.position = data.first.position};; entry.position += 1 + dice() % 300) {
      if (dice() % 2 == 0)
        entry.wanted_by = dice() % 4 == 0 ? Seats::all() : Seats{{any(), dice() % 2 * any()}};
      if (dice() % 2 == 0) entry.publisher = dice() % 2 * any();
      entry.number = dice() % 2 == 0 ? entry.number + 1 : any();
      entry.format = FormatId{dice() % 2 * (any() >> 16)};
      entry.is_resolved = dice() % 2 == 0;
      entry.resolved_text.fill(std::byte{entry.is_resolved});
      entry.kind = static_cast<Entry::Kind>(dice() % 6);
      const std::string bytes(written.empty() && round % 2 == 0 ? kMaxEntrySize : dice() % 60, 'x');
      if (!writer.add(entry, bytes_of(bytes))) break;
      written.emplace_back(entry, bytes);
    }
    ASSERT_FALSE(written.empty());
    const std::size_t whole = writer.finish(written.back().first.position + 1);
    const std::size_t size = round % 3 == 0 ? dice() % whole : whole;
    const std::optional<Packet> packet = parse({room.data(), size});
    if (!packet && size != whole) continue;
    EntryReader reader{std::get<Data>(packet.value().message)};
    std::size_t count = 0;
    for (; reader.next(); ++count) {
      const auto facts = [](const Entry& each) {
        return std::tuple{each.position, each.wanted_by.words, each.publisher, each.number,
                          each.format,   each.resolved_text,   each.kind};
      };
      EXPECT_EQ(facts(reader.entry()), facts(written.at(count).first));
      EXPECT_EQ(text_of(reader.bytes()), written.at(count).second);
    }
    EXPECT_EQ(count == written.size(), size == whole);
  }
}

TEST(LinkMessages, AreTakenOnlyUnderTheirOwnKeyAndInTheirOwnVersion) {
  std::array<std::byte, kMinDatagram> room{};
  const Signer signer{"ours"};
  const Bytes datagram{room.data(), signer.sign(room.data(), write(room.data(), {1, 2}, Pull{}))};
  EXPECT_TRUE(parse(signer.verify(datagram).value()));
  EXPECT_FALSE(Signer{"theirs"}.verify(datagram));
  EXPECT_FALSE(signer.verify(datagram.first(3)));
  room[2] = std::byte{kVersion + 1};
  EXPECT_FALSE(parse(datagram.first(datagram.size() - kSignatureSize)));
}

TEST(LinkLog, SendsOneThatIsAheadOfALaterHomeBackToWhereThatBegan) {
  Log log{1 << 20};
  log.restart({1, 10}, Seats::all(), {});
  log.extend_to(50);
  log.begin_term({3, 40});
  log.extend_to(60);
  EXPECT_EQ(log.resume({1, 20}), (Place{1, 20}));
  EXPECT_EQ(log.resume({1, 45}), (Place{1, 40}));
  EXPECT_EQ(log.resume({2, 70}), (Place{1, 40})) << "a term that it never had";
  EXPECT_EQ(log.resume({3, 70}), (Place{3, 70}));
  EXPECT_EQ(log.resume({1, 9}), std::nullopt);
  EXPECT_EQ(log.resume({4, 60}), std::nullopt);
  EXPECT_FALSE(log.go_back_to_term(2));
  ASSERT_TRUE(log.go_back_to_term(1));
  EXPECT_EQ(log.end(), (Place{1, 40}));
  EXPECT_EQ(log.take_cut(), 40);
}

TEST(LinkLog, KeepsWholeAllThatIsAboveItsFloor) {
  Log log{1 << 20};
  log.restart({1, 0}, Seats::all(), {});
  const auto bytes_at = [](Position at) {
    return std::string(at * 37 % kMaxEntrySize, static_cast<char>(at));
  };
  for (Position at = 0; at < 5000; ++at) {
    log.append({.position = at}, bytes_of(bytes_at(at)));
    ASSERT_EQ(text_of(log.bytes_of(log.find(log.floor(), 0))), bytes_at(log.floor()));
  }
  EXPECT_GT(log.floor(), 0);
  EXPECT_TRUE(log.is_half_full_from(log.floor()));
  EXPECT_FALSE(log.is_half_full_from(4900));
}

TEST(Downlink, SearchesOnlyALittleOfALongLogInOnePoll) {
  struct Sink final : Post {
    MutableBytes open() override { return room; }
    void send(const Envelope& /*envelope*/, std::size_t size) override {
      reached = std::get<Data>(parse({room.data(), size}).value().message).end;
    }
    std::array<std::byte, kMinDatagram> room{};
    Position reached = 0;
  } post;
  constexpr Position kEnd = 100'000;
  Log log{32 << 20};
  log.restart({1, 0}, Seats::all(), {});
  for (Position at = 0; at < kEnd; ++at)
    log.append({.position = at, .wanted_by = Seats::just(at + 1 == kEnd ? 2 : 3)}, {});
  log.extend_to(kEnd);
  const Instant now{std::chrono::hours{1}};
  Downlink link;
  link.hear(
      {.serial = 1, .next = {1, 0}, .wanted = Seats::just(2), .window = 256, .is_attached = true},
      {2, 1}, log, now);
  EXPECT_TRUE(link.send(log, {}, false, post, now));
  EXPECT_LT(post.reached, kEnd / 4);
  while (link.send(log, {}, false, post, now)) continue;
  EXPECT_EQ(post.reached, kEnd);
}

TEST(FormatFetch, GivesUpOnlyWhileNothingComesAndNotForGood) {
  using namespace std::chrono_literals;
  struct Sink final : Post {
    MutableBytes open() override { return room; }
    void send(const Envelope& /*envelope*/, std::size_t size) override {
      latest = parse({room.data(), size}).value().message;
    }
    std::array<std::byte, kMinDatagram> room{};
    Message latest;
  } post;
  Instant now{1h};
  const auto strand = std::make_unique<Strand>(Strand::Settings{{.self = 2}, 1 << 20});
  strand->route({.paths = {{.source = 1}}}, false, false);
  for (int probe = 0; probe < 10; ++probe, now += 50ms) {
    strand->poll({}, false, post, now);
    const Status::Offer offer{{1, 0}, Seats::just(2)};
    strand->accept(
        Status{std::get<Pull>(post.latest).serial, {1, 0}, Seats::just(2), Seats::just(1), offer},
        {1, 2}, now);
  }
  ASSERT_FALSE(strand->upstream().empty());

  dataplane::FormatFetch fetch{2};
  const auto pursue_for = [&](Duration time) {
    bool has_hope = true;
    for (const Instant end = now + time; now < end; now += 4ms)
      has_hope = fetch.pursue(FormatId{7}, *strand, post, now);
    return has_hope;
  };
  for (std::uint32_t offset = 0; offset < 9; offset += 3) {
    EXPECT_TRUE(pursue_for(3s)) << offset;
    fetch.accept({FormatId{7}, 100, offset, bytes_of("abc")});
  }
  EXPECT_FALSE(pursue_for(5s));
  EXPECT_TRUE(pursue_for(30s));
}

}  // namespace
}  // namespace penstock::wire::cluster

#include <gmock/gmock.h>

#include <random>

#include "tests/nic/frames.h"
#include "tests/nic/strict_nic.h"

namespace penstock::nic {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Frame tick(std::uint16_t vlan = 0) {
  return make_udp_frame(kExchange, kFeed, bytes_of("tick"), vlan);
}

Frame patched(Frame frame, std::size_t offset, std::string_view hex) {
  std::ranges::copy(from_hex(hex), &frame[offset]);
  return frame;
}

Frame unchecked_tick() { return patched(tick(), kUdpAt + 6, "0000"); }

using EthernetReceive = OnStrictNic;

TEST_F(EthernetReceive, CountsEachDropUnderItsReason) {
  open();
  const auto listener = must(port->listen(kFeed, 0));
  const Frame whole = tick();
  const std::vector<std::pair<std::string, Frame>> cases{
      {"malformed", {}},
      {"malformed", {whole.begin(), whole.end() - 1}},
      {"malformed", with_ip_checksum(patched(whole, kIpAt, "65"))},
      {"malformed", patched(whole, kIpAt, "44")},
      {"malformed", patched(whole, kUdpAt + 4, "000d")},
      {"malformed", patched(whole, kUdpAt + 4, "0007")},
      {"malformed", {kArpRequestForPort.begin(), kArpRequestForPort.end() - 1}},
      {"checksum", patched(whole, kIpAt + 8, "09")},
      {"checksum", patched(whole, kUdpAt + 8, "00")},
      {"checksum", patched(kPing, kPing.size() - 1, "00")},
      {"fragment", with_ip_checksum(patched(whole, kIpAt + 6, "2000"))},
      {"fragment", with_ip_checksum(patched(whole, kIpAt + 6, "0001"))},
      {"other_vlan", tick(7)},
      {"other_protocol", patched(whole, 12, "86dd")},
      {"other_protocol", with_ip_checksum(patched(whole, kIpAt + 9, "06"))},
      {"no_listener", make_udp_frame(kExchange, at("239.1.1.1:26401"), {})},
      {"no_listener", make_udp_frame(kExchange, at("239.129.1.1:26400"), {})},
  };
  for (const auto& [reason, frame] : cases) {
    const std::uint64_t before = count(*port, "rx_dropped_" + reason);
    arrive(frame);
    EXPECT_THAT(step(), IsEmpty());
    EXPECT_EQ(count(*port, "rx_dropped_" + reason), before + 1)
        << reason << testing::PrintToString(frame);
  }
  EXPECT_TRUE(counters_add_up(*port));
}

TEST_F(EthernetReceive, TakesWhatTheStandardsAllow) {
  open();
  const auto listener = must(port->listen(kFeed, 0));
  Frame padded = tick();
  padded.resize(60, std::byte{0xEE});
  Frame with_options = patched(tick(), kIpAt, "4600 0024");
  with_options.insert(with_options.begin() + kUdpAt, 4, std::byte{1});
  arrive(padded);
  arrive(with_ip_checksum(with_options));
  arrive(unchecked_tick());
  arrive(patched(tick(1), kIpAt, "a000"));  // a priority, and no VLAN
  arrive(patched(unchecked_tick(), kUdpAt + 4, "000a"));
  EXPECT_THAT(step(), ElementsAre("tick", "tick", "tick", "tick", "ti"));
}

TEST_F(EthernetReceive, TakesOnlyItsVlanWhetherOrNotTheNicStripsTheTag) {
  settings.vlan = 7;
  open();
  const auto listener = must(port->listen(kFeed, 0));
  arrive(tick(7));
  arrive(tick(8));
  arrive(tick());
  rte_mbuf* stripped = arrive(tick());
  stripped->ol_flags |= RTE_MBUF_F_RX_VLAN_STRIPPED;
  stripped->vlan_tci = 7;
  EXPECT_EQ(step().size(), 2);
  EXPECT_EQ(count(*port, "rx_dropped_other_vlan"), 2);
}

class UnfinishedChecksum : public OnStrictNic, public testing::WithParamInterface<bool> {};

TEST_P(UnfinishedChecksum, PassesOnlyWhereAKernelCouldHaveLeftItOrTheNicVouchesForIt) {
  wire.traits.sees_unfinished_checksums = GetParam();
  open();
  const auto listener = must(port->listen(kFeed, 0));
  Frame frame = tick();
  rte_ipv4_hdr header{};
  std::memcpy(&header, &frame[kIpAt], sizeof header);
  store(&frame[kUdpAt + 6], rte_ipv4_phdr_cksum(&header, 0), std::endian::native);
  arrive(frame);
  EXPECT_EQ(step().size(), GetParam() ? 1 : 0);
  arrive(frame)->ol_flags = RTE_MBUF_F_RX_L4_CKSUM_NONE;  // as virtio vouches for it
  EXPECT_EQ(step().size(), 1);
}

INSTANTIATE_TEST_SUITE_P(EthernetReceive, UnfinishedChecksum, testing::Bool());

TEST_F(EthernetReceive, WithoutOffloadsDoesNotTakeTheNicsWordForAChecksum) {
  settings.offloads = false;
  open();
  const auto listener = must(port->listen(kFeed, 0));
  arrive(patched(tick(), kUdpAt + 8, "00"))->ol_flags = RTE_MBUF_F_RX_L4_CKSUM_GOOD;
  EXPECT_THAT(step(), IsEmpty());
}

TEST_F(EthernetReceive, JoinsSegmentsOrCountsThePacket) {
  open();
  const auto listener = must(port->listen(kFeed, 0));
  for (const std::size_t size : {1000, 3000}) {
    const Frame frame = make_udp_frame(kExchange, kFeed, bytes_of(std::string(size, 'x')));
    rte_mbuf* head = arrive(std::span{frame}.first(frame.size() / 2));
    arrive(std::span{frame}.subspan(frame.size() / 2));
    rte_pktmbuf_chain(head, wire.incoming.back().release());
    wire.incoming.pop_back();
  }
  EXPECT_THAT(step(), ElementsAre(std::string(1000, 'x')));
  EXPECT_EQ(count(*port, "rx_dropped_too_long"), 1);
}

TEST_F(EthernetReceive, ListensOnlyOnGroupsAndItsOwnAddress) {
  open();
  EXPECT_THAT(error_of(port->listen(at("10.0.0.3:1"), 0)), HasSubstr("port 'main' is 10.0.0.2"));
  const auto listener = must(port->listen(at("0.0.0.0:1"), 0));
  EXPECT_THAT(error_of(port->listen(at("10.0.0.2:1"), 0)), HasSubstr("already in use"));
  arrive(make_udp_frame(kExchange, at("10.0.0.2:1"), {}));
  const auto datagrams = port->queue(0).receive(now);
  ASSERT_EQ(datagrams.size(), 1);
  EXPECT_EQ(datagrams[0].destination, at("0.0.0.0:1"));
}

TEST_F(EthernetReceive, SteersToTheListenersQueueForAsLongAsItListens) {
  wire.traits.queues = 2;
  open(2);
  auto listener = must(port->listen(kFeed, 1));
  EXPECT_THAT(wire.steering, ElementsAre(std::pair{kFeed, 1U}));
  listener.reset();
  EXPECT_THAT(wire.steering, IsEmpty());
}

TEST_F(EthernetReceive, ARecordingWaitsForItsFirstListener) {
  wire.traits.is_recording = true;
  open();
  arrive(tick());
  step(10 * settings.read_after);
  const auto listener = must(port->listen(kFeed, 0));
  EXPECT_THAT(step(), IsEmpty());
  EXPECT_THAT(step(settings.read_after), ElementsAre("tick"));
}

Frame mutate(Frame frame, std::mt19937& random) {
  for (unsigned edits = random() % 4; edits > 0; --edits) {
    frame[random() % frame.size()] = static_cast<std::byte>(random() >> random() % 32);
  }
  // Most edits would otherwise get no further than a checksum.
  if (random() % 2 == 0 && frame[kIpAt] == std::byte{0x45}) frame = with_ip_checksum(frame);
  if (random() % 4 == 0) frame.resize(random() % (random() % 2 == 0 ? frame.size() : 2048));
  return frame;
}

TEST_F(EthernetReceive, NoFrameUpsetsThePortOrEscapesItsCounters) {
  constexpr unsigned kSeed = 20;
  SCOPED_TRACE(fmt::format("seed {}", kSeed));
  std::mt19937 random{kSeed};
  open(2);
  const auto listener = must(port->listen(kFeed, 1));
  const auto route = must(port->route(kExchange));
  const std::array sound{tick(),          unchecked_tick(), tick(7),         kPing,
                         kGeneralQueryV2, kGeneralQueryV3,  kArpReplyToPort, kArpRequestForPort};
  constexpr unsigned kFrames = 200'000;
  unsigned intact = 0;
  for (unsigned i = 1; i <= kFrames; ++i) {
    const Frame frame = mutate(sound[random() % sound.size()], random);
    arrive(frame);
    // The sanitizers cannot see a read past the end of an mbuf, but can past that of a copy.
    intact += parse_udp_frame(Frame{frame}).has_value() ? 1 : 0;
    if (i % 20 != 0) continue;
    step(std::chrono::milliseconds{1});
    wire.sent.clear();
  }
  arrive(tick());
  EXPECT_THAT(step(), ElementsAre("tick"));
  step();
  EXPECT_EQ(count(*port, "rx_packets"), kFrames + 1);
  EXPECT_LE(count(*port, "rx_delivered"), intact + 1);
  EXPECT_TRUE(counters_add_up(*port));
  EXPECT_EQ(mbufs_in_use(), 0);
}

}  // namespace
}  // namespace penstock::nic

#include <gmock/gmock.h>

#include <random>

#include "nic/ip/checksum.h"
#include "tests/nic/frames.h"
#include "tests/nic/strict_nic.h"

namespace penstock::nic {
namespace {

using testing::ElementsAre;

const Endpoint kHighDesk = at("239.130.2.3:30001");

/// By DPDK's own routine.
bool has_good_udp_checksum(const Frame& frame) {
  const auto* header = reinterpret_cast<const rte_ipv4_hdr*>(&frame[kIpAt]);
  return rte_ipv4_udptcp_cksum(header, &frame[kUdpAt]) == kIntact &&
         load_big<std::uint16_t>(&frame[kUdpAt + 6]) != 0;
}

TEST(Checksum, AgreesWithDpdksAtEveryLengthAndAlignment) {
  std::mt19937 random{3};
  Frame bytes(UINT16_MAX, std::byte{0xFF});
  EXPECT_EQ(sum_of(bytes), rte_raw_cksum(bytes.data(), bytes.size()));
  for (std::byte& each : bytes) each = static_cast<std::byte>(random());
  for (std::size_t size = 0; size < 2000; ++size) {
    const Bytes part = std::span{bytes}.subspan(random() % 64, size);
    ASSERT_EQ(sum_of(part), rte_raw_cksum(part.data(), part.size())) << size;
  }
}

using EthernetSend = OnStrictNic;

TEST_F(EthernetSend, WritesEveryHeaderAsConfigured) {
  settings.vlan = 100;
  settings.multicast_ttl = 8;
  settings.source_port = 0x1234;
  open();
  send(*must(port->route(kHighDesk)), "abc");
  step();
  EXPECT_THAT(wire.sent, ElementsAre(from_hex("01005e020203 0200000000aa 8100 0064 0800"
                                              "4500 001f 0000 4000 0811 7747 0a000002 ef820203"
                                              "1234 7531 000b b888 616263")));
}

TEST_F(EthernetSend, NeverSendsAChecksumOfZero) {
  open();
  const auto route = must(port->route(kHighDesk));
  for (unsigned word = 0; word <= UINT16_MAX; ++word) {
    send(*route, text_of(std::as_bytes(std::span{&word, 1})));
    port->queue(0).flush();
    ASSERT_TRUE(has_good_udp_checksum(wire.sent.at(0))) << word;
    wire.sent.clear();
  }
}

TEST_F(EthernetSend, LeavesChecksumsToANicThatCompletesThem) {
  wire.traits.completes_checksums = true;
  open();
  send(*must(port->route(kHighDesk)), "abc");
  step();
  Frame frame = wire.sent.at(0);
  EXPECT_EQ(wire.last_offloads,
            RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM);
  // What the NIC then does: it sums from the UDP header on, over the seed that we left there.
  store<std::uint16_t>(&frame[kUdpAt + 6], ~rte_raw_cksum(&frame[kUdpAt], frame.size() - kUdpAt),
                       std::endian::native);
  EXPECT_TRUE(has_good_udp_checksum(with_ip_checksum(frame)));
}

TEST_F(EthernetSend, AnyChainLeavesWholeAndWithinTheSegmentLimit) {
  constexpr unsigned kSeed = 4;
  std::mt19937 random{kSeed};
  open();
  const auto route = must(port->route(kHighDesk));
  std::string source(100, '\0');
  std::ranges::generate(source, [&] { return static_cast<char>(random()); });
  const Mbuf buffer = payload_of(pools[0], source);
  for (unsigned round = 0; round < 500; ++round) {
    std::string expected(random() % 4, 'h');
    Mbuf packet = payload_of(pools[0], expected);
    for (unsigned parts = random() % 12; parts > 0; --parts) {
      const Bytes part = segment_bytes(buffer.get()).subspan(random() % 50, 1 + random() % 50);
      rte_pktmbuf_chain(packet.get(), pools[0].share(buffer.get(), part).release());
      expected += text_of(part);
    }
    port->queue(0).send(std::move(packet), *route);
    step();
    ASSERT_TRUE(has_good_udp_checksum(wire.sent.at(0))) << "seed " << kSeed;
    ASSERT_THAT(take_payloads(), ElementsAre(expected)) << "seed " << kSeed;
  }
  EXPECT_EQ(mbufs_in_use(), 1);
}

TEST_F(EthernetSend, NoPacketExceedsTheMtu) {
  open();
  const auto route = must(port->route(kHighDesk));
  ASSERT_EQ(port->capabilities().max_payload, 1472);
  send(*route, std::string(1473, 'x'));
  send(*route, std::string(1472, 'x'));
  step();
  EXPECT_THAT(take_payloads(), ElementsAre(std::string(1472, 'x')));
  EXPECT_EQ(count(*port, "tx_dropped_too_long"), 1);
}

TEST_F(EthernetSend, AHundredPoolsForwardedInShortBurstsAllComeBack) {
  std::mt19937 random{5};
  open(2);
  const auto listener = must(port->listen(kFeed, 1));
  const auto route = must(port->route(kHighDesk));
  Queue& queue = port->queue(1);
  unsigned arrived = 0;
  unsigned left = 0;
  while (left < 100 * kBuffers) {
    for (unsigned i = 0; i < 16 && arrived < 100 * kBuffers; ++i) {
      arrive(make_udp_frame(kHighDesk, kFeed, bytes_of(std::to_string(arrived++))));
    }
    wire.burst_limit = random() % 4;
    port->queue(0).receive(now);
    port->queue(0).flush();
    for (const Datagram& datagram : queue.receive(now)) {
      Mbuf packet = pools[1].allocate();
      rte_pktmbuf_chain(packet.get(), pools[1].share(datagram.buffer, datagram.payload).release());
      queue.send(std::move(packet), *route);
    }
    queue.flush();
    for (const std::string& text : take_payloads()) ASSERT_EQ(text, std::to_string(left++));
  }
  EXPECT_TRUE(counters_add_up(*port));
  EXPECT_EQ(mbufs_in_use(), 0);
}

TEST_F(EthernetSend, ResumesAfterThePoolRunsDryOnANicThatFreesOnlyWhenPolled) {
  wire.frees_only_when_polled = true;
  open();
  const auto route = must(port->route(kHighDesk));
  while (Mbuf packet = pools[0].allocate()) port->queue(0).send(std::move(packet), *route);
  step();
  wire.sent.clear();
  ASSERT_EQ(pools[0].in_use(), pools[0].capacity());

  for (unsigned polls = 0; polls < 1000 && pools[0].in_use() != 0; ++polls) step();
  send(*route, "again");
  step();
  EXPECT_THAT(take_payloads(), ElementsAre("again"));
}

TEST_F(EthernetSend, KeepsABoundedBacklogWhileTheNicIsBusy) {
  open();
  const auto route = must(port->route(kHighDesk));
  wire.burst_limit = 0;
  Texts expected;
  for (std::size_t i = 0; i < kBuffers / 4; ++i) {
    send(*route, expected.emplace_back(std::to_string(i)));
  }
  send(*route, "one too many");
  EXPECT_FALSE(port->queue(0).flush());
  wire.burst_limit = 5;
  EXPECT_TRUE(port->queue(0).flush());
  EXPECT_EQ(take_payloads(), expected);
  EXPECT_EQ(count(*port, "tx_dropped_queue_full"), 1);
  EXPECT_TRUE(counters_add_up(*port));
}

TEST_F(EthernetSend, ClosingSendsWhatAWorkerHandedToOneThatHadStopped) {
  open(2);
  auto route = must(port->route(kHighDesk));
  for (unsigned i = 0; i < kBuffers; ++i) send(*route, "last words", 1);
  route.reset();
  port.reset();
  EXPECT_EQ(take_payloads().size(), kBuffers);
  EXPECT_EQ(mbufs_in_use(), 0);
}

}  // namespace
}  // namespace penstock::nic

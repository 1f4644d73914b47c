#include "nic/kernel/udp_port.h"

#include <gmock/gmock.h>
#include <netinet/udp.h>
#include <poll.h>

#include <atomic>
#include <random>
#include <thread>

#include "nic/kernel/sockets.h"
#include "tests/nic/environment.h"

namespace penstock::nic {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Endpoint kLocalFeed = at("127.0.0.1:26400");
const Endpoint kLocalDesk = at("127.0.0.1:30001");
const Endpoint kGroup = at("239.1.1.1:26400");

bool is_readable(int descriptor) {
  pollfd wanted{.fd = descriptor, .events = POLLIN};
  return poll(&wanted, 1, 0) == 1;
}

/// An ordinary program's socket, which takes datagrams one by one.
class Subscriber {
 public:
  explicit Subscriber(Endpoint address)
      : socket_{must(open_listening_socket(address, {.address = kLoopback}))} {
    const int off = 0;
    setsockopt(socket_.get(), SOL_UDP, UDP_GRO, &off, sizeof off);
  }

  Texts await(std::size_t count) {
    Texts got;
    eventually([&] {
      std::array<char, 2048> room;
      const ssize_t size = recv(socket_.get(), room.data(), room.size(), 0);
      if (size >= 0) got.emplace_back(room.data(), size);
      return got.size() == count;
    });
    return got;
  }

 private:
  FileDescriptor socket_;
};

class UdpPort : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_isolated()) GTEST_SKIP() << "needs a network namespace";
  }

  void publish(Endpoint to, std::string_view text) {
    const sockaddr_in address = to_socket_address(to);
    ASSERT_EQ(sendto(exchange.get(), text.data(), text.size(), 0,
                     reinterpret_cast<const sockaddr*>(&address), sizeof address),
              text.size());
  }

  Texts await(std::size_t wanted, unsigned worker = 0) {
    Texts got;
    eventually([&] {
      collect(port.queue(worker).receive({}), got);
      return got.size() >= wanted;
    });
    return got;
  }

  void send(const Route& route, std::string_view text) {
    queue.send(payload_of(network->pools(0), text), route);
  }

  std::unique_ptr<Network> network =
      must(Network::open({.dataplane = {.workers = 2, .buffers = 4096}}));
  Port& port = network->port(0);
  Queue& queue = port.queue(0);
  FileDescriptor exchange = must(open_sending_socket({.address = kLoopback}));
};

TEST_F(UdpPort, ReceivesDatagramsOfEverySizeWhole) {
  const auto listener = must(port.listen(kLocalFeed, 0));
  for (const std::size_t size : {0, 1, 1472, 9000, 65'507}) {
    const std::string text = std::string(size, 'x').replace(size / 2, 1, size == 0 ? "" : "y");
    publish(kLocalFeed, text);
    EXPECT_THAT(await(1), ElementsAre(text));
  }
}

TEST_F(UdpPort, SendsLikePacketsForOnePlaceEachFromItsOwnSocket) {
  const auto server = must(port.listen(kLocalFeed, 1));
  const auto first = must(port.listen(at("127.0.0.1:5001"), 0));
  const auto second = must(port.listen(at("127.0.0.1:5002"), 0));
  send(*must(port.route_from(*first, kLocalFeed)), "ask");
  send(*must(port.route_from(*second, kLocalFeed)), "ask");
  queue.flush();
  std::vector<std::uint16_t> sources;
  eventually([&] {
    for (const Datagram& each : port.queue(1).receive({})) sources.push_back(each.source.port);
    return sources.size() == 2;
  });
  EXPECT_THAT(sources, ElementsAre(5001, 5002));
}

TEST_F(UdpPort, WakesOnlyTheListenersWorker) {
  const auto listener = must(port.listen(at("0.0.0.0:26400"), 1));
  EXPECT_FALSE(is_readable(port.queue(1).wait_descriptor()));
  publish(kLocalFeed, "tick");
  ASSERT_TRUE(eventually([&] { return is_readable(port.queue(1).wait_descriptor()); }));
  EXPECT_FALSE(is_readable(queue.wait_descriptor()));
  const auto datagrams = port.queue(1).receive({});
  ASSERT_EQ(datagrams.size(), 1);
  EXPECT_EQ(datagrams[0].destination, at("0.0.0.0:26400"));
  EXPECT_EQ(datagrams[0].source.address, kLoopback);
  EXPECT_FALSE(is_readable(port.queue(1).wait_descriptor()));
}

TEST_F(UdpPort, ReceivesOnlyTheGroupThatItJoined) {
  const Endpoint other = at("239.1.1.2:26400");
  const Subscriber of_other{other};
  const auto listener = must(port.listen(kGroup, 0));
  publish(other, "other group");
  publish(kLocalFeed, "unicast");
  publish(kGroup, "ours");
  EXPECT_THAT(await(1), ElementsAre("ours"));
}

TEST_F(UdpPort, RefusesAnAddressThatItCannotHave) {
  const Subscriber squatter{kLocalFeed};
  EXPECT_EQ(error_of(port.listen(kLocalFeed, 0)),
            "cannot listen on 127.0.0.1:26400: the address is already in use");
  EXPECT_THAT(error_of(port.listen(at("192.0.2.1:26400"), 0)), HasSubstr("not an address of this"));
  auto listener = must(port.listen(kGroup, 0));
  EXPECT_THAT(error_of(port.listen(kGroup, 1)), HasSubstr("already in use"));
  listener.reset();
  EXPECT_TRUE(port.listen(kGroup, 1));
}

// Runs of equal packets cross the kernel as one, and must come apart exactly as they went in.
TEST_F(UdpPort, KeepsEachDestinationsPacketsWholeAndInOrder) {
  constexpr unsigned kSeed = 1;
  std::mt19937 random{kSeed};
  Subscriber unicast{kLocalDesk};
  Subscriber multicast{kGroup};
  const auto listener = must(port.listen(kLocalFeed, 1));
  const std::array routes{must(port.route(kLocalDesk)), must(port.route(kGroup)),
                          must(port.route(kLocalFeed))};
  for (unsigned round = 0; round < 50; ++round) {
    SCOPED_TRACE(fmt::format("seed {}, round {}", kSeed, round));
    std::array<Texts, 3> sent;
    const std::size_t usual = std::array{1, 36, 1472}[round % 3];
    for (unsigned i = 0; i < 210; ++i) {
      const std::size_t size = round > 2 && random() % 8 == 0 ? random() % 4 * 490 : usual;
      send(*routes[i % 3], sent[i % 3].emplace_back(size, static_cast<char>(random())));
    }
    ASSERT_TRUE(queue.flush());
    ASSERT_EQ(unicast.await(70), sent[0]);
    ASSERT_EQ(multicast.await(70), sent[1]);
    ASSERT_EQ(await(70, 1), sent[2]);
  }
  port.queue(1).receive({});
  EXPECT_TRUE(counters_add_up(port));
  EXPECT_EQ(network->mbufs_in_use(), 0);
}

TEST_F(UdpPort, SendsReceivedBytesOnAsAChain) {
  Subscriber desk{kLocalDesk};
  const auto listener = must(port.listen(kLocalFeed, 0));
  const auto route = must(port.route(kLocalDesk));
  publish(kLocalFeed, std::string(65'500, '.') + "the end");
  std::span<const Datagram> got;
  ASSERT_TRUE(eventually([&] { return !(got = queue.receive({})).empty(); }));
  Mbuf packet = payload_of(network->pools(0), "at ");
  Mbuf view = network->pools(0).share(got[0].buffer, got[0].payload.last(7));
  rte_pktmbuf_chain(packet.get(), view.release());
  queue.send(std::move(packet), *route);
  queue.receive({});
  queue.flush();
  EXPECT_THAT(desk.await(1), ElementsAre("at the end"));
  EXPECT_EQ(network->mbufs_in_use(), 0);
}

TEST_F(UdpPort, AnUnreachableDestinationHurtsNoOther) {
  Subscriber desk{kLocalDesk};
  const std::array routes{must(port.route(at("10.9.9.9:30001"))),
                          must(port.route(at("127.0.0.1:9"))), must(port.route(kLocalDesk))};
  for (unsigned i = 0; i < 30; ++i) send(*routes[i % 3], "tick");
  send(*routes[2], std::string(1473, 'x'));
  EXPECT_TRUE(queue.flush());
  EXPECT_EQ(desk.await(10), Texts(10, "tick"));
  EXPECT_EQ(count(port, "tx_dropped_unreachable"), 10);
  EXPECT_EQ(count(port, "tx_dropped_too_long"), 1);
  EXPECT_TRUE(counters_add_up(port));
}

TEST_F(UdpPort, CountsWhatTheKernelHadNoRoomFor) {
  auto listener = must(port.listen(kLocalFeed, 0));
  const std::string large(65'000, 'x');
  std::uint64_t published = 0;
  for (; count(port, "rx_missed") < 3; ++published) publish(kLocalFeed, large);
  EXPECT_TRUE(eventually([&] {
    queue.receive({});
    return count(port, "rx_packets") + count(port, "rx_missed") == published;
  }));
  listener.reset();
  EXPECT_GE(count(port, "rx_missed"), 3);
}

TEST_F(UdpPort, ForwardsWithoutTheHeap) {
  const auto listener = must(port.listen(kLocalFeed, 0));
  const auto route = must(port.route(kLocalFeed));
  const std::uint64_t before = heap_allocations();
  std::size_t received = 0;
  for (unsigned i = 0; i < 5000; ++i) {
    send(*route, "tick");
    if (i % 50 == 0) queue.flush();
    received += queue.receive({}).size();
  }
  EXPECT_EQ(heap_allocations(), before);
  EXPECT_GT(received, 0);
}

TEST_F(UdpPort, ListenersComeAndGoUnderARunningWorker) {
  std::atomic<bool> done = false;
  std::thread worker{[&] {
    while (!done) queue.receive({});
  }};
  for (unsigned round = 0; round < 200; ++round) {
    const auto listener = must(port.listen(kLocalFeed, 0));
    publish(kLocalFeed, "tick");
  }
  const auto last = must(port.listen(kLocalFeed, 0));
  const std::uint64_t before = count(port, "rx_delivered");
  publish(kLocalFeed, "tick");
  EXPECT_TRUE(eventually([&] { return count(port, "rx_delivered") > before; }));
  done = true;
  worker.join();
}

TEST_F(UdpPort, TakesTheAddressOfItsInterface) {
  const auto named = must(Network::open({.ports = {{.address = {}, .interface = "lo"}}}));
  EXPECT_EQ(named->port(0).capabilities().address, kLoopback);
  EXPECT_THAT(error_of(Network::open({.ports = {{.interface = "eth9"}}})),
              HasSubstr("there is no interface 'eth9'"));
}

}  // namespace
}  // namespace penstock::nic

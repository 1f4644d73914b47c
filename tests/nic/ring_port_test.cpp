#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "nic/ring_peer.h"
#include "nic/sizing.h"
#include "tests/nic/environment.h"

namespace penstock::nic {
namespace {

using testing::HasSubstr;

const Endpoint kDesk = at("239.2.2.2:30001");

std::unique_ptr<Network> open_ring(unsigned workers, unsigned queues) {
  return must(Network::open({.dataplane = {.workers = workers, .buffers = 4096},
                             .ports = {{.driver = config::Driver::kRing, .queues = queues}}}));
}

Frame feed_frame(Endpoint to, std::string_view text) {
  return make_udp_frame(kExchange, to, bytes_of(text));
}

std::string payload_text(const Frame& frame) {
  return std::string{text_of(parse_udp_frame(frame).value().payload)};
}

TEST(RingPort, ForwardsReceivedBytesWithoutCopyingThem) {
  const auto network = open_ring(1, 1);
  Port& port = network->port(0);
  const auto listener = must(port.listen(kFeed, 0));
  const auto route = must(port.route(kDesk));
  ASSERT_TRUE(network->ring_peer(0).put_frame(feed_frame(kFeed, "one two three")));

  const auto datagrams = port.queue(0).receive({});
  ASSERT_EQ(datagrams.size(), 1);
  EXPECT_EQ(datagrams[0].source, kExchange);
  EXPECT_EQ(datagrams[0].destination, kFeed);
  Mbuf packet = payload_of(network->pools(0), "got");
  Mbuf view = network->pools(0).share(datagrams[0].buffer, datagrams[0].payload.subspan(3, 4));
  rte_pktmbuf_chain(packet.get(), view.release());
  port.queue(0).send(std::move(packet), *route);
  ASSERT_TRUE(port.queue(0).flush());
  port.queue(0).receive({});

  rte_mbuf* sent = nullptr;
  ASSERT_EQ(network->ring_peer(0).take({&sent, 1}), 1);
  EXPECT_EQ(sent->nb_segs, 2);
  EXPECT_EQ(payload_text(copy_of(Mbuf{sent}.get())), "got two");
  EXPECT_EQ(network->mbufs_in_use(), 0);
}

TEST(RingPort, RepliesFromAFreePortToHostsAlone) {
  const auto network = open_ring(1, 1);
  Port& port = network->port(0);
  const auto first = must(port.listen(at("127.0.0.1:65535"), 0));
  const auto second = must(port.listen({kLoopback, 0}, 0));
  EXPECT_EQ(second->address(), at("127.0.0.1:65534"));
  for (const Endpoint source : {kDesk, kExchange, at("255.255.255.255:9")}) {
    network->ring_peer(0).put_frame(make_udp_frame(source, second->address(), bytes_of("ping")));
  }

  for (const Datagram& request : port.queue(0).receive({})) {
    port.queue(0).reply(payload_of(network->pools(0), "pong"), request);
  }
  port.queue(0).flush();

  const std::vector<Frame> frames = network->ring_peer(0).take_frames();
  ASSERT_EQ(frames.size(), 1);
  EXPECT_EQ(parse_udp_frame(frames[0])->source, second->address());
  EXPECT_EQ(parse_udp_frame(frames[0])->destination, kExchange);
  EXPECT_EQ(payload_text(frames[0]), "pong");
  EXPECT_TRUE(counters_add_up(port));
}

TEST(RingPort, ForwardsBetweenWorkersWithoutTheHeap) {
  const auto network = open_ring(2, 1);
  Port& port = network->port(0);
  const auto listener = must(port.listen(kFeed, 1));
  const auto route = must(port.route(kDesk));
  const Frame frame = feed_frame(kFeed, "tick");
  const std::uint64_t before = heap_allocations();
  for (unsigned round = 0; round < 1000; ++round) {
    const Instant now{std::chrono::milliseconds{round}};
    network->ring_peer(0).put_frame(frame);
    port.queue(0).receive(now);
    for (const Datagram& datagram : port.queue(1).receive(now)) {
      port.queue(1).send(payload_of(network->pools(1), text_of(datagram.payload)), *route);
    }
    port.queue(1).flush();
    port.queue(0).flush();
  }
  EXPECT_EQ(heap_allocations(), before);
  EXPECT_EQ(network->ring_peer(0).take_frames().size(), 1000);
}

TEST(RingPort, ABufferIsNotSharedPastItsReferenceCount) {
  const auto network = open_ring(1, 1);
  const Mbuf buffer = network->ring_peer(0).load(bytes_of("bytes"));
  rte_mbuf_refcnt_set(buffer.get(), UINT16_MAX - 1);
  EXPECT_EQ(network->pools(0).share(buffer.get(), segment_bytes(buffer.get())), nullptr);
  rte_mbuf_refcnt_set(buffer.get(), 1);
}

TEST(RingPort, SharingStopsBeforeItStarvesReceive) {
  const auto network = must(Network::open({.ports = {{.driver = config::Driver::kRing}}}));
  std::vector<Mbuf> held;
  do {
    const Mbuf buffer = network->ring_peer(0).load(bytes_of("bytes"));
    ASSERT_NE(buffer, nullptr);
    held.push_back(network->pools(0).share(buffer.get(), segment_bytes(buffer.get())));
  } while (held.back());
  EXPECT_GT(held.size(), kDescriptors);
}

TEST(RingPort, AProcessOpensMoreNetworksInTurnThanDpdkHasPorts) {
  for (unsigned round = 0; round <= RTE_MAX_ETHPORTS; ++round) {
    EXPECT_EQ(open_ring(1, 1)->mbufs_in_use(), 0);
  }
}

TEST(RingPort, AnErrorNamesItsPort) {
  const auto network = Network::open(
      {.ports = {{.name = "feed", .driver = config::Driver::kPcap, .read = "/nowhere/day.pcap"}}});
  EXPECT_THAT(error_of(network), HasSubstr("port 'feed': cannot read /nowhere/day.pcap"));
}

struct Shape {
  unsigned workers;
  unsigned queues;
};

class AnyShape : public testing::TestWithParam<Shape> {};

// Worker w listens on port w and echoes to port w. Its feed arrives on the last queue but w.
TEST_P(AnyShape, EachWorkerGetsItsOwnDatagramsAndSendsInOrder) {
  const auto [workers, queues] = GetParam();
  const auto network = open_ring(workers, queues);
  Port& port = network->port(0);
  std::vector<std::unique_ptr<Listener>> listeners;
  std::vector<std::unique_ptr<Route>> routes;
  std::vector<Texts> expected(workers);
  for (unsigned worker = 0; worker < workers; ++worker) {
    const std::uint16_t number = 1000 + worker;
    listeners.push_back(must(port.listen({kFeed.address, number}, worker)));
    routes.push_back(must(port.route({kDesk.address, number})));
  }
  for (unsigned i = 0; i < 200 * workers; ++i) {
    const unsigned worker = i % workers;
    const std::uint16_t number = 1000 + worker;
    const Frame frame =
        feed_frame({kFeed.address, number}, expected[worker].emplace_back(std::to_string(i)));
    ASSERT_TRUE(network->ring_peer(0).put_frame(frame, queues - 1 - worker % queues));
  }

  for (unsigned step = 0; step < 100 * workers; ++step) {
    Queue& queue = port.queue(step % workers);
    for (const Datagram& datagram : queue.receive({})) {
      queue.send(payload_of(network->pools(step % workers), text_of(datagram.payload)),
                 *routes[step % workers]);
    }
    queue.flush();
  }

  std::vector<Texts> echoed(workers);
  for (const Frame& frame : network->ring_peer(0).take_frames()) {
    echoed.at(parse_udp_frame(frame).value().destination.port - 1000)
        .push_back(payload_text(frame));
  }
  EXPECT_EQ(echoed, expected);
  EXPECT_TRUE(counters_add_up(port));
  EXPECT_EQ(network->mbufs_in_use(), 0);
}

INSTANTIATE_TEST_SUITE_P(RingPort, AnyShape,
                         testing::Values(Shape{1, 1}, Shape{4, 1}, Shape{4, 4}, Shape{3, 2},
                                         Shape{1, 3}, Shape{2, 5}),
                         [](const auto& test) {
                           return fmt::format("{}Workers{}Queues", test.param.workers,
                                              test.param.queues);
                         });

TEST(RingPort, AStalledWorkerCostsOnlyItsOwnDatagrams) {
  const auto network = open_ring(2, 1);
  Port& port = network->port(0);
  const auto running = must(port.listen(kFeed, 0));
  const auto stalled = must(port.listen(kDesk, 1));
  Texts got;
  for (unsigned i = 0; i < 2 * kHandOver; ++i) {
    network->ring_peer(0).put_frame(feed_frame(kDesk, "stalled"));
    network->ring_peer(0).put_frame(feed_frame(kFeed, "running"));
    collect(port.queue(0).receive({}), got);
  }
  EXPECT_EQ(got, Texts(2 * kHandOver, "running"));
  EXPECT_EQ(count(port, "rx_dropped_worker_busy"), kHandOver + 1);
  while (!port.queue(1).receive({}).empty()) continue;
  EXPECT_TRUE(counters_add_up(port));
}

TEST(RingPort, ListenersComeAndGoUnderARunningWorker) {
  const auto network = open_ring(1, 1);
  Port& port = network->port(0);
  const auto steady = must(port.listen(kFeed, 0));
  std::atomic<unsigned> changes = 0;
  std::atomic<unsigned> rounds = 0;
  unsigned heard = 0;
  std::thread worker{[&] {
    const WorkerThread caches;
    for (; changes < 200 || rounds < 1000; ++rounds) {
      network->ring_peer(0).put_frame(feed_frame(kFeed, "steady"));
      network->ring_peer(0).put_frame(feed_frame(kDesk, "fleeting"));
      heard += std::ranges::count(port.queue(0).receive({}), kFeed, &Datagram::destination);
    }
  }};
  for (; changes < 200 || rounds < 1000; ++changes) must(port.listen(kDesk, 0));
  worker.join();
  EXPECT_EQ(heard, rounds);
  EXPECT_TRUE(counters_add_up(port));
}

}  // namespace
}  // namespace penstock::nic

// The appliance as the data plane's program starts it, with a thread for each worker.

#include <rte_memory.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "dataplane/appliance.h"
#include "tests/dataplane/desks.h"
#include "tests/support/scratch_folder.h"
#include "wire/capture/pcapng_writer.h"

namespace penstock::dataplane {
namespace {

using namespace std::chrono_literals;
using support::adds;

constexpr std::uint32_t kChannels = 4;
constexpr std::int64_t kEventsInPacket = 30;
constexpr std::int64_t kEvents = 300 * kEventsInPacket;

Endpoint line_of(std::uint32_t channel) {
  return {{support::kFeed.address.value + channel}, 26477};
}

void write_pcap(const std::filesystem::path& path, const std::vector<nic::Frame>& frames) {
  std::ofstream file{path, std::ios::binary};
  const auto write = [&](std::initializer_list<std::uint32_t> words) {
    file << text_of(std::as_bytes(std::span{words}));
  };
  write({0xA1B2C3D4, 0x00040002, 0, 0, 65535, 1});
  for (const nic::Frame& frame : frames) {
    const auto size = static_cast<std::uint32_t>(frame.size());
    write({0, 0, size, size});
    file << text_of(frame);
  }
}

/// The lengths of all the messages that tshark finds in well-formed packets with good checksums.
std::vector<int> decoded_by_tshark(const std::vector<nic::Frame>& frames) {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("penstock-{}.pcap", getpid());
  write_pcap(path, frames);
  const std::string command = fmt::format(
      "tshark -n -r '{}' -d udp.port==30001,moldudp64 -o udp.check_checksum:TRUE -T fields "
      "-Y 'udp.checksum.status == 1 && !_ws.malformed' -E aggregator=/s -e moldudp64.msglen",
      path.string());
  std::vector<int> lengths;
  FILE* output = popen(command.c_str(), "r");
  for (int length = 0; std::fscanf(output, "%d", &length) == 1;) lengths.push_back(length);
  EXPECT_EQ(pclose(output), 0) << command;
  std::filesystem::remove(path);
  return lengths;
}

#ifdef __SANITIZE_THREAD__
extern "C" void AnnotateBenignRaceSized(const char*, int, const volatile void*, std::size_t,
                                        const char*);

/// Packets change hands inside DPDK's libraries, where ThreadSanitizer cannot follow them.
void leave_packet_memory_unwatched() {
  const auto leave = [](const rte_memseg_list* list, void*) {
    AnnotateBenignRaceSized(__FILE__, __LINE__, list->base_va, list->len, "DPDK's memory");
    return 0;
  };
  rte_memseg_list_walk(leave, nullptr);
  // Without hugepages, the buffers themselves lie elsewhere.
  const auto leave_buffers = [](rte_mempool* pool, void*) {
    const auto leave_chunk = [](rte_mempool*, void*, rte_mempool_memhdr* chunk, unsigned) {
      AnnotateBenignRaceSized(__FILE__, __LINE__, chunk->addr, chunk->len, "packet buffers");
    };
    rte_mempool_mem_iter(pool, leave_chunk, nullptr);
  };
  rte_mempool_walk(leave_buffers, nullptr);
}
#else
void leave_packet_memory_unwatched() {}
#endif

struct Shape {
  unsigned workers;
  unsigned queues;
  std::size_t chain_above;
  unsigned shards = 1;
};

class Threads : public ::testing::TestWithParam<Shape> {
 protected:
  void SetUp() override {
    config::Config config = support::ring_config();
    config.dataplane = {.workers = GetParam().workers,
                        .idle = config::Idle::kSleep,
                        .chain_above = GetParam().chain_above};
    config.dataplane.journals = journals.path();
    config.dataplane.journal_buffer = 4 << 20;
    config.ports.front().queues = GetParam().queues;
    std::unique_ptr<nic::Network> network = support::open_network(config);
    leave_packet_memory_unwatched();
    peer = &network->ring_peer(0);
    appliance = start(config, std::move(network)).value();

    plant::Change change;
    for (std::uint32_t i = 0; i < kChannels; ++i) {
      const std::string name = std::to_string(i);
      change.add_channels.push_back(support::itch_channel(name, line_of(i)));
      change.add_channels.back().workers = GetParam().shards;
      if (i % 2 == 1)
        change.put_subscriptions.push_back({"ahead" + name, name, "false", support::desk(50 + i)});
      change.put_subscriptions.push_back({name, name, "shares % 10 != 0", support::desk(i)});
    }
    must(appliance->apply(change));
  }

  /// Takes output until each channel's desk has `count` events.
  bool await(std::size_t count) {
    const auto has_all = [&](const Desk& desk) { return desk.events.size() >= count; };
    for (const Instant limit = Clock::now() + 30s; Clock::now() < limit;
         std::this_thread::yield()) {
      for (nic::Frame& frame : peer->take_frames()) {
        const nic::UdpMessage message = nic::parse_udp_frame(frame).value();
        const std::uint32_t desk =
            message.destination.address.value - support::desk(0).address.value;
        if (desk >= kChannels) continue;
        desks.at(desk).receive(message.payload);
        frames.push_back(std::move(frame));
      }
      if (std::ranges::all_of(desks, has_all)) return true;
    }
    return false;
  }

  support::ScratchFolder journals;
  nic::RingPeer* peer = nullptr;
  std::unique_ptr<plant::Service> appliance;
  std::array<Desk, kChannels> desks;
  std::vector<nic::Frame> frames;
};

/// Subscriptions that keep changing, and between them touch every part of the index.
std::vector<plant::Subscription> restless(std::uint32_t turn) {
  constexpr std::array kShapes{"order_ref == {}",
                               "shares between {0} and {0} + 40",
                               "shares{{1}} * 2 == {}",
                               "stock matches 'A+P|{}'",
                               "count(true, {}s) == 9",
                               "stock under '*' && order.price > {}",
                               "shares < {}"};
  std::vector<plant::Subscription> all;
  for (std::uint32_t i = 0; i < (turn % 50 == 0 ? 600 : 1); ++i) {
    const char* shape = kShapes.at(i == 0 ? turn % kShapes.size() : i % 2);
    all.push_back(
        {fmt::format("restless{}", (turn + i) % 1000), std::to_string(turn / 9 % kChannels),
         fmt::format(fmt::runtime(shape), 1 + 30 * turn + i), support::desk(100 + turn % 11)});
  }
  return all;
}

TEST_P(Threads, ForwardByteForByteWhileSubscriptionsChange) {
  std::vector<std::string> wanted;
  for (std::int64_t first = 1; first <= kEvents; first += kEventsInPacket) {
    const std::vector events = adds(first, first + kEventsInPacket - 1);
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (i % 10 != 9) wanted.push_back(events[i]);
    }
    for (std::uint32_t i = 0; i < kChannels; ++i) {
      const nic::Frame frame = nic::make_udp_frame(support::kExchange, line_of(i),
                                                   bytes_of(support::mold(first, events)));
      ASSERT_TRUE(peer->put_frame(frame, (i + 1) % GetParam().queues));
    }
    const auto turn = static_cast<std::uint32_t>(first / kEventsInPacket);
    must(appliance->apply({.put_subscriptions = restless(turn)}));
    ASSERT_TRUE(turn % 7 != 0 || await(wanted.size()));
  }
  ASSERT_TRUE(await(wanted.size()));

  for (const Desk& desk : desks) {
    EXPECT_TRUE(desk.events == wanted);
    EXPECT_EQ(desk.numbers.back(), wanted.size());
  }
  const plant::Report report = appliance->report();
  for (const plant::PartReport& worker : report.workers) {
    EXPECT_TRUE(reading(worker.counters, "packets") > 0 || GetParam().shards > 1);
  }
  EXPECT_EQ(reading(report.streams.front().counters, "chained_runs") != 0,
            GetParam().chain_above == 0);
  EXPECT_EQ(decoded_by_tshark(frames), std::vector(kChannels * wanted.size(), 36));
}

TEST_P(Threads, SnapshotsJoinARunningFeedWhileOthersComeAndGo) {
  plant::Change afresh{.add_channels = {support::itch_channel("kept", line_of(kChannels))}};
  afresh.add_channels.front().journal.emplace();
  afresh.add_channels.front().workers = GetParam().shards;
  for (std::uint32_t i = 0; i < kChannels; ++i)
    afresh.remove_subscriptions.push_back(std::to_string(i));
  must(appliance->apply(afresh));
  const auto late = [](std::uint32_t desk) {
    return plant::Subscription{.name = fmt::format("late{}", desk),
                               .channel = "kept",
                               .to = support::desk(desk),
                               .options = {.follow = "order"},
                               .has_snapshot = true};
  };

  constexpr std::uint32_t kTurns = 10 * kChannels;
  for (std::uint32_t turn = 0; turn < kTurns; ++turn) {
    const std::int64_t first = 1 + turn * kEventsInPacket;
    const std::string packet = support::mold(first, adds(first, first + kEventsInPacket - 1));
    ASSERT_TRUE(peer->put_frame(
        nic::make_udp_frame(support::kExchange, line_of(kChannels), bytes_of(packet))));
    must(appliance->apply({.put_subscriptions = {late(turn % 10 == 5 ? turn / 10 : 100 + turn)}}));
    if (turn % 10 != 5) must(appliance->apply({.remove_subscriptions = {late(100 + turn).name}}));
  }
  ASSERT_TRUE(await(kTurns * kEventsInPacket));
  for (const Desk& desk : desks) EXPECT_TRUE(desk.events == adds(1, kTurns * kEventsInPacket));
}

TEST_P(Threads, ForwardWhileCapturesAndTheirStreamsComeAndGo) {
  const plant::Subscription visitor{"visitor", "0", "", support::desk(100)};
  std::atomic<std::size_t> captured = 0;
  const std::jthread watcher{[&](const std::stop_token& stop) {
    for (bool is_of_stream = false; !stop.stop_requested(); is_of_stream = !is_of_stream) {
      std::this_thread::sleep_for(1ms);
      const auto to = is_of_stream ? std::optional{visitor.to} : std::nullopt;
      if (!appliance->capture({"watcher", {{"0", to}}})) continue;
      wire::capture::pcapng::Progress file;
      for (const bool is_last : {false, false, true}) {
        std::this_thread::sleep_for(1ms);
        const auto part = appliance->capture({.id = "watcher", .is_last = is_last}).value_or("");
        EXPECT_EQ(file.advance(bytes_of(part), UINT64_MAX), part.size());
      }
      captured += file.packets;
    }
  }};

  std::size_t wanted = 0;
  const Instant limit = Clock::now() + 30s;
  for (std::int64_t first = 1; first < 1000 || captured < 20; first += 10) {
    ASSERT_LT(Clock::now(), limit);
    must(appliance->apply({.put_subscriptions = {visitor}}));
    for (std::uint32_t i = 0; i < kChannels; ++i) {
      const std::string packet = support::mold(first, adds(first, first + 9));
      ASSERT_TRUE(
          peer->put_frame(nic::make_udp_frame(support::kExchange, line_of(i), bytes_of(packet))));
    }
    must(appliance->apply({.remove_subscriptions = {visitor.name}}));
    ASSERT_TRUE(await(wanted += 9));
  }
  EXPECT_EQ(desks.front().numbers.back(), wanted);
}

TEST_P(Threads, LoseNothingWhileDerivedChannelsAreRelinkedAndMoved) {
  const auto link = [](std::string name, std::string source, unsigned turn) {
    const plant::Code code{.text = fmt::format("state long n; return ++n > -{};", turn)};
    return plant::Channel{
        .name = std::move(name),
        .schema = "itch50",
        .derived = {
            {.from = {std::move(source)}, .code = code, .worker = turn % GetParam().workers}}};
  };
  plant::Change change{.add_channels = {link("via", "0", 1), link("out", "via", 2)}};
  for (std::uint32_t i = 0; i < kChannels; ++i) {
    change.put_subscriptions.push_back({std::to_string(i), "out", "", support::desk(i)});
  }
  must(appliance->apply(change));

  constexpr std::int64_t kAll = kEvents / 3;
  std::atomic<std::int64_t> allowed = 0;
  const std::jthread exchange{[&](const std::stop_token& stop) {
    for (std::int64_t next = 1; next <= kAll && !stop.stop_requested();
         std::this_thread::sleep_for(20us)) {
      const auto frame = nic::make_udp_frame(support::kExchange, line_of(0),
                                             bytes_of(support::mold(next, adds(next, next))));
      next += next <= allowed && peer->put_frame(frame) ? 1 : 0;
    }
  }};
  for (unsigned turn = 0; allowed < kAll; ++turn) {
    allowed += kEventsInPacket;
    must(appliance->apply(
        {.revise_channels = {turn % 3 == 0 ? link("via", "0", turn)
                                           : link("out", turn % 2 == 0 ? "0" : "via", turn)}}));
    EXPECT_FALSE(appliance->report().channels.empty());
    ASSERT_TRUE(await(allowed));
  }
  EXPECT_TRUE(desks.front().events == adds(1, kAll));
  EXPECT_EQ(desks.front().numbers.back(), kAll);
}

INSTANTIATE_TEST_SUITE_P(Ring, Threads,
                         ::testing::Values(Shape{1, 1, 0}, Shape{4, 1, 0}, Shape{4, 2, 1024},
                                           Shape{4, 4, 0}, Shape{3, 1, 0, 3}),
                         [](const auto& each) {
                           return fmt::format("{}workers_{}queues_chain{}", each.param.workers,
                                              each.param.queues, each.param.chain_above);
                         });

}  // namespace
}  // namespace penstock::dataplane

#include "bench/player.h"

#include <array>
#include <stdexcept>

#include "tests/support/ring_appliance.h"
#include "wire/moldudp64.h"

namespace penstock::bench {
namespace {

namespace mold = wire::moldudp64;

constexpr std::size_t kPacketsInBurst = 32;

void record_packet(const rte_mbuf* sent, Player::Output& output) {
  static std::array<Bytes, mold::kMaxEvents> room;
  const nic::UdpMessage message = nic::parse_udp_frame(nic::copy_of(sent)).value();
  const wire::Packet packet = mold::parse(message.payload, room).value();
  for (std::size_t i = 0; i < packet.events.size(); ++i) {
    output[message.destination].emplace_back(number_of(packet.first) + i,
                                             text_of(packet.events[i]));
  }
}

}  // namespace

Player::Cost Player::play(std::span<const std::string> packets, Output* record) {
  Cost cost;
  while (!packets.empty()) {
    std::vector<rte_mbuf*> burst;
    for (; !packets.empty() && burst.size() < kPacketsInBurst; packets = packets.subspan(1)) {
      burst.push_back(load(frame_of(packets.front())));
      if (!follower_.empty()) burst.push_back(load(follower_));
    }
    if (peer_.put(burst) != burst.size()) throw std::runtime_error{"the worker fell behind"};
    run_worker(cost, record);
  }
  run_worker(cost, record);  // finds its input empty, and flushes
  return cost;
}

nic::Frame Player::frame_of(std::string packet) {
  auto* header = reinterpret_cast<std::byte*>(packet.data());
  store_big(header + 10, next_);
  next_ += load_big<std::uint16_t>(header + 18);
  return nic::make_udp_frame(support::kExchange, support::kFeed, bytes_of(packet));
}

rte_mbuf* Player::load(const nic::Frame& frame) {
  nic::Mbuf loaded = peer_.load(frame);
  if (!loaded) throw std::runtime_error{"the receive pool is dry"};
  return loaded.release();
}

void Player::run_worker(Cost& cost, Output* record) {
  std::array<rte_mbuf*, 64> sent{};
  const std::uint64_t allocated = support::bytes_allocated().value_or(0);
  const Instant start = Clock::now();
  poll_(now_);
  while (const std::size_t count = peer_.take(sent)) {
    for (std::size_t i = 0; record != nullptr && i < count; ++i) record_packet(sent.at(i), *record);
    rte_pktmbuf_free_bulk(sent.data(), static_cast<unsigned>(count));
  }
  const Duration time = Clock::now() - start;
  now_ += time;
  cost.time += time;
  cost.bytes_allocated += support::bytes_allocated().value_or(0) - allocated;
}

}  // namespace penstock::bench

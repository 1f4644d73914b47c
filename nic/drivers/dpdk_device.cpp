#include "nic/drivers/dpdk_device.h"

#include <rte_dev.h>
#include <rte_ethdev.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "nic/drivers/flow_rule.h"
#include "nic/sizing.h"

namespace penstock::nic {
namespace {

using config::Driver;

constexpr unsigned kMaxSegments = 32;
// Some NICs hold what they have sent until this ring fills, so it is well below a pool's size.
constexpr std::uint16_t kSendSlots = 1024;
constexpr std::uint64_t kChecksumOffloads =
    RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM;

Result<> check(int status, std::string_view attempt) {
  if (status >= 0) return {};
  return fail("cannot {}: {}", attempt, rte_strerror(-status));
}

/// Where the device has no address of its own, one that stays the same across restarts.
Mac local_mac(Ipv4 address) { return {0x0250'0000'0000U | address.value}; }

DeviceTraits traits_of(std::uint16_t id, const config::Port& settings,
                       const rte_eth_dev_info& info) {
  const Driver driver = settings.driver;
  const bool on_interface = driver == Driver::kAfPacket || driver == Driver::kAfXdp;
  const bool chains = (info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS) != 0;
  rte_ether_addr own{};
  rte_eth_macaddr_get(id, &own);
  return {
      .mac = on_interface || driver == Driver::kPci ? Mac::load(&own) : local_mac(settings.address),
      .queues = settings.queues,
      .max_segments =
          chains ? std::clamp<unsigned>(info.tx_desc_lim.nb_mtu_seg_max, 1, kMaxSegments) : 1,
      .completes_checksums = (info.tx_offload_capa & kChecksumOffloads) == kChecksumOffloads,
      .sees_unfinished_checksums = on_interface || driver == Driver::kPcap,
      .has_neighbours = driver != Driver::kPcap && driver != Driver::kRing,
      .is_recording = driver == Driver::kPcap};
}

}  // namespace

DpdkDevice::~DpdkDevice() {
  rte_eth_dev_info info{};
  rte_eth_dev_info_get(id_, &info);
  if (started_) {
    await_departures();
    rte_eth_dev_stop(id_);
  }
  rte_eth_dev_close(id_);
  if (info.device != nullptr) rte_dev_remove(info.device);
}

// Stopping a NIC discards what it has not sent yet, and few drivers can say when that is nothing.
void DpdkDevice::await_departures() const {
  if (is_physical_) std::this_thread::sleep_for(std::chrono::milliseconds{50});
}

Result<> DpdkDevice::start(const config::Port& settings, rte_mempool* pool) {
  is_physical_ = settings.driver == Driver::kPci;
  tagged_ = settings.vlan.has_value();
  TRY(configure(settings));
  TRY(set_up_queues(pool));
  TRY(check(rte_eth_dev_start(id_), "start the device"));
  started_ = true;
  if (is_physical_ && rte_eth_allmulticast_enable(id_) != 0) {
    return check(rte_eth_promiscuous_enable(id_), "make the device accept multicast");
  }
  return {};
}

Result<> DpdkDevice::configure(const config::Port& settings) {
  rte_eth_dev_info info{};
  TRY(check(rte_eth_dev_info_get(id_, &info), "query the device"));
  if (const unsigned most = std::min(info.max_rx_queues, info.max_tx_queues);
      settings.queues > most) {
    return fail("queues is {}, but the device has only {}", settings.queues, most);
  }
  traits_ = traits_of(id_, settings, info);

  // No RSS, so that what is not steered stays in order on the first queue. No fast free either:
  // it assumes one pool and no shared buffers.
  rte_eth_conf wanted{};
  if (is_physical_) wanted.rxmode.mtu = settings.mtu;  // the others take what their buffers hold
  wanted.rxmode.offloads = info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_UDP_CKSUM;
  wanted.txmode.offloads = (info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS) |
                           (traits_.completes_checksums ? kChecksumOffloads : 0);
  return check(rte_eth_dev_configure(id_, traits_.queues, traits_.queues, &wanted),
               fmt::format("configure the device with mtu {}", settings.mtu));
}

Result<> DpdkDevice::set_up_queues(rte_mempool* pool) {
  std::uint16_t receive_slots = kDescriptors;
  std::uint16_t send_slots = kSendSlots;
  TRY(check(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &receive_slots, &send_slots), "size the queues"));
  const int socket = rte_eth_dev_socket_id(id_);
  for (unsigned queue = 0; queue < traits_.queues; ++queue) {
    TRY(check(rte_eth_rx_queue_setup(id_, queue, receive_slots, socket, nullptr, pool),
              fmt::format("set up receive queue {}", queue)));
    TRY(check(rte_eth_tx_queue_setup(id_, queue, send_slots, socket, nullptr),
              fmt::format("set up transmit queue {}", queue)));
  }
  return {};
}

std::size_t DpdkDevice::receive(unsigned queue, std::span<rte_mbuf*> into) {
  return rte_eth_rx_burst(id_, queue, into.data(), into.size());
}

std::size_t DpdkDevice::transmit(unsigned queue, std::span<rte_mbuf*> frames) {
  return rte_eth_tx_burst(id_, queue, frames.data(), frames.size());
}

void DpdkDevice::reclaim(unsigned queue) {
  // A driver with no call for this tidies up at the start of any burst, even an empty one.
  rte_mbuf* none = nullptr;
  if (rte_eth_tx_done_cleanup(id_, queue, 0) == -ENOTSUP) rte_eth_tx_burst(id_, queue, &none, 0);
}

std::unique_ptr<SteeringRule> DpdkDevice::steer(Endpoint address, unsigned queue) {
  return is_physical_ ? make_flow_rule(id_, {address, tagged_}, queue) : nullptr;
}

Readings DpdkDevice::readings() {
  rte_eth_stats stats{};
  rte_eth_stats_get(id_, &stats);
  return {{"rx_missed", stats.imissed + (tap_ ? tap_->drops() : 0)},
          {"rx_device_errors", stats.ierrors},
          {"tx_device_errors", stats.oerrors}};
}

}  // namespace penstock::nic

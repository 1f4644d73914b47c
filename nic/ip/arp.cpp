#include "nic/ip/arp.h"

#include <rte_arp.h>

#include "nic/ip/packet.h"

namespace penstock::nic {
namespace {

using Operation = ArpMessage::Operation;

Bytes write_arp(FrameWriter writer, Operation operation, Mac target_mac, Ipv4 target) {
  rte_arp_hdr arp{.arp_hardware = RTE_BE16(RTE_ARP_HRD_ETHER),
                  .arp_protocol = RTE_BE16(RTE_ETHER_TYPE_IPV4),
                  .arp_hlen = RTE_ETHER_ADDR_LEN,
                  .arp_plen = sizeof(Ipv4),
                  .arp_opcode = rte_cpu_to_be_16(static_cast<std::uint16_t>(operation))};
  writer.from().mac.store(&arp.arp_data.arp_sha);
  arp.arp_data.arp_sip = rte_cpu_to_be_32(writer.from().address.value);
  target_mac.store(&arp.arp_data.arp_tha);
  arp.arp_data.arp_tip = rte_cpu_to_be_32(target.value);
  writer.put_ethernet(operation == Operation::kRequest ? kBroadcastMac : target_mac,
                      RTE_ETHER_TYPE_ARP);
  writer.put_header(arp);
  return writer.frame();
}

}  // namespace

std::optional<ArpMessage> parse_arp(Bytes body) {
  if (body.size() < sizeof(rte_arp_hdr)) return std::nullopt;
  const auto arp = header_at<rte_arp_hdr>(body);
  const ArpMessage message{.operation = Operation{rte_be_to_cpu_16(arp.arp_opcode)},
                           .sender_mac = Mac::load(&arp.arp_data.arp_sha),
                           .sender = {rte_be_to_cpu_32(arp.arp_data.arp_sip)},
                           .target = {rte_be_to_cpu_32(arp.arp_data.arp_tip)}};
  const bool ours = arp.arp_hardware == RTE_BE16(RTE_ARP_HRD_ETHER) &&
                    arp.arp_protocol == RTE_BE16(RTE_ETHER_TYPE_IPV4) &&
                    arp.arp_hlen == RTE_ETHER_ADDR_LEN && arp.arp_plen == sizeof(Ipv4);
  const bool known =
      message.operation == Operation::kRequest || message.operation == Operation::kReply;
  if (!ours || !known || message.sender_mac == Mac{}) return std::nullopt;
  return message;
}

Bytes write_arp_request(FrameWriter writer, Ipv4 target) {
  return write_arp(writer, Operation::kRequest, {}, target);
}

Bytes write_arp_reply(FrameWriter writer, const ArpMessage& request) {
  return write_arp(writer, Operation::kReply, request.sender_mac, request.sender);
}

ArpTimer::Action ArpTimer::poll(Instant now) {
  if (now < due_) return Action::kWait;
  due_ = now + (unanswered_ < kTries ? kRetry : kRetryUnreachable);
  if (unanswered_ > kTries) return Action::kAsk;
  return unanswered_++ == kTries ? Action::kGiveUp : Action::kAsk;
}

void ArpTimer::heard(Instant now) {
  due_ = now + kRefresh;
  unanswered_ = 0;
}

}  // namespace penstock::nic

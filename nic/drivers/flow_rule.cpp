#include "nic/drivers/flow_rule.h"

#include <rte_flow.h>

#include <array>

namespace penstock::nic {
namespace {

class FlowRule final : public SteeringRule {
 public:
  FlowRule(std::uint16_t device, rte_flow* rule) : device_{device}, rule_{rule} {}
  FlowRule(const FlowRule&) = delete;
  FlowRule& operator=(const FlowRule&) = delete;
  ~FlowRule() override {
    rte_flow_error ignored{};
    rte_flow_destroy(device_, rule_, &ignored);
  }

 private:
  std::uint16_t device_;
  rte_flow* rule_;
};

}  // namespace

std::unique_ptr<SteeringRule> make_flow_rule(std::uint16_t device, Flow flow, unsigned queue) {
  const Endpoint to = flow.destination;
  const rte_flow_item_ipv4 ip{.hdr = {.dst_addr = rte_cpu_to_be_32(to.address.value)}};
  const rte_flow_item_ipv4 ip_mask{.hdr = {.dst_addr = UINT32_MAX}};
  const rte_flow_item_udp udp{.hdr = {.dst_port = rte_cpu_to_be_16(to.port)}};
  const rte_flow_item_udp udp_mask{.hdr = {.dst_port = UINT16_MAX}};
  const auto pattern = std::to_array<rte_flow_item>({
      {.type = RTE_FLOW_ITEM_TYPE_ETH},
      {.type = flow.tagged ? RTE_FLOW_ITEM_TYPE_VLAN : RTE_FLOW_ITEM_TYPE_VOID},
      {.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask},
      {.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &udp_mask},
      {.type = RTE_FLOW_ITEM_TYPE_END},
  });
  const rte_flow_action_queue target{.index = static_cast<std::uint16_t>(queue)};
  const auto actions = std::to_array<rte_flow_action>({
      {.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &target},
      {.type = RTE_FLOW_ACTION_TYPE_END},
  });
  const rte_flow_attr incoming{.ingress = 1};
  rte_flow_error ignored{};
  rte_flow* rule = rte_flow_create(device, &incoming, pattern.data(), actions.data(), &ignored);
  return rule != nullptr ? std::make_unique<FlowRule>(device, rule) : nullptr;
}

}  // namespace penstock::nic

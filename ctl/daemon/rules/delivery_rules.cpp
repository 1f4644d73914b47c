#include "ctl/daemon/rules/delivery_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/udp_socket.h"
#include "ctl/daemon/inventory/leases.h"
#include "matcher/explain.h"
#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

// Above those that Linux hands out by itself, and below those that our own ports do.
constexpr unsigned kFirstRecoveryPort = 61'000;
constexpr unsigned kRecoveryPorts = 3'000;

Result<> check_is_host(std::string_view flag, Endpoint address, const Site& site) {
  if (!address.address.is_multicast()) return check_host_or_group(address, site);
  return fail("{} takes a host's address, not the group {}", flag, to_string(address));
}

Result<> check_twin(const plant::Channel& channel, const Site& site) {
  if (!channel.twin || !channel.twin_listen) {
    return fail(
        "a twin needs both --twin, for the other appliance, and --twin-listen, for this one");
  }
  TRY(check_is_host("--twin", *channel.twin, site));
  if (!channel.twin_listen->address.is_any()) {
    TRY(check_is_host("--twin-listen", *channel.twin_listen, site));
  }
  const Endpoint own = *channel.twin_listen;
  const bool is_own_host = own.address.is_any() ? site.owns(channel.twin->address)
                                                : channel.twin->address == own.address;
  if (!is_own_host || channel.twin->port != own.port) return {};
  return fail(
      "--twin {} reaches this channel's own --twin-listen; --twin names the other appliance",
      to_string(*channel.twin));
}

bool listens_at_any_of(unsigned first, unsigned count, const plant::Channel& channel) {
  const auto is_among = [&](Endpoint address) { return address.port - first < count; };
  return std::ranges::any_of(channel.listen, is_among) ||
         is_among(channel.twin_listen.value_or(Endpoint{}));
}

/// The channel that has one of the UDP ports that the new one would take from `first` on, if any.
const plant::Channel* owner_of(unsigned first, const plant::Channel& added,
                               const Inventory& inventory) {
  const unsigned count = added.workers;
  if (listens_at_any_of(first, count, added)) return &added;
  for (const auto& [name, other] : inventory.channels()) {
    const bool overlaps =
        first < other.recovery_port + other.workers && other.recovery_port < first + count;
    if (overlaps || listens_at_any_of(first, count, other)) return &other;
  }
  return nullptr;
}

bool are_free_on_this_host(unsigned first, unsigned count) {
  for (unsigned port = first; port < first + count; ++port) {
    const Result<FileDescriptor> socket = open_udp_socket();
    if (socket && !bind_to(*socket, {.port = static_cast<std::uint16_t>(port)})) return false;
  }
  return true;
}

}  // namespace

Result<> check_peers(const plant::Channel& channel, const Site& site) {
  const bool has_twin = channel.twin || channel.twin_listen || !channel.twin_via.empty();
  if (has_twin && channel.framing == plant::Framing::kNative) {
    return fail(
        "a native channel cannot have a twin: each appliance would order its publishers' events "
        "differently");
  }
  if (has_twin) TRY(check_twin(channel, site));
  if (!channel.recover_from) {
    return channel.from_start
               ? fail("--from-start needs --recover-from, where to fetch the session")
               : Result<>{};
  }
  if (channel.framing != plant::Framing::kMoldUdp64) {
    return fail("--recover-from names a MoldUDP64 re-request server, and channel '{}' is {}",
                channel.name, to_string(channel.framing));
  }
  return check_is_host("--recover-from", *channel.recover_from, site);
}

Result<std::uint16_t> recovery_port_for(const plant::Channel& channel, const Inventory& inventory) {
  if (const unsigned first = channel.recovery_port; first != 0) {
    if (first + channel.workers - 1 > UINT16_MAX) {
      return fail("--recovery-port {} leaves no port for each of {} workers", first,
                  channel.workers);
    }
    const plant::Channel* owner = owner_of(first, channel, inventory);
    if (owner == nullptr) return channel.recovery_port;
    return fail("--recovery-port {}: channel '{}' has that port", first, owner->name);
  }
  // By chance, as other appliances on this host may have chosen ports that they do not hold now.
  const unsigned choices = kRecoveryPorts - channel.workers;
  const unsigned start = std::random_device{}() % choices;
  for (unsigned i = 0; i < choices; ++i) {
    const unsigned first = kFirstRecoveryPort + (start + i) % choices;
    if (owner_of(first, channel, inventory) == nullptr &&
        are_free_on_this_host(first, channel.workers)) {
      return static_cast<std::uint16_t>(first);
    }
  }
  return fail("no port from {} on is free for requests; name one with --recovery-port",
              kFirstRecoveryPort);
}

Result<> check_flow(const plant::Subscription& subscription, const plant::Channel& channel) {
  const plant::Flow& flow = subscription.options.flow;
  if (flow.rate > kMaxRate) {
    return fail("--rate must be at most {} events a second, not {}", kMaxRate, flow.rate);
  }
  if (flow.priority > plant::kHighestPriority) {
    return fail("--priority must be from 0 to {}, not {}", plant::kHighestPriority, flow.priority);
  }
  if (flow.max_queue < kShortestQueue || flow.max_queue > kLongestQueue) {
    return fail("--max-queue must be from {} to {} events, not {}", kShortestQueue, kLongestQueue,
                flow.max_queue);
  }
  if (flow.conflate != Duration::zero()) {
    TRY(check_duration("--conflate", flow.conflate, kConflations));
    if (flow.on_full == plant::OnFull::kClose) {
      return fail("--on-full close has no use with --conflate, which never fills the queue");
    }
  }
  if (!channel.twin || !flow.depends_on_timing() || is_lease(subscription.name)) return {};
  return fail(
      "channel '{}' has a twin, which could not send the same stream: with {}, timing decides "
      "which events it holds",
      channel.name,
      flow.conflate != Duration::zero() ? "--conflate"
                                        : fmt::format("--on-full {}", to_string(flow.on_full)));
}

Result<> check_conflation(const plant::Subscription& subscription, const schemas::Schema& schema) {
  if (!subscription.options.flow.may_conflate() || !schema.life_cycle) return {};
  TRY_ASSIGN(const matcher::Filter filter, matcher::parse(schema, subscription.filter));
  const std::vector<std::string> types = matcher::order_types_of(filter);
  if (types.empty()) return {};
  return fail(
      "conflation would corrupt an {0} book: the filter passes messages of type {1}, each of which "
      "changes an {0}, so a later one cannot stand for an earlier; leave those types out, or use "
      "--rate",
      schema.life_cycle->name, fmt::join(types, ", "));
}

}  // namespace penstock::ctl

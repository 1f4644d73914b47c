#include "dataplane/updater/inlets.h"

#include "dataplane/channel/channel.h"

namespace penstock::dataplane {

Result<Endpoint> Inlets::open_line(std::size_t line, std::size_t port, Endpoint address) {
  TRY_ASSIGN(auto listener, site_.network->port(port).listen(address, workers_.front()));
  return lines_.emplace_back(Line{line, port, std::move(listener)}).listener->address();
}

Result<Postbox> Inlets::open_to(Endpoint peer, std::size_t line, std::size_t port,
                                Endpoint address) {
  TRY(open_line(line, port, address));
  nic::Port& way = site_.network->port(port);
  TRY_ASSIGN(auto route, way.route_from(*lines_.back().listener, peer));
  return Postbox{.queue = way.queue(workers_.front()),
                 .pools = site_.network->pools(workers_.front()),
                 .route = std::move(route),
                 .peer = peer,
                 .max_payload = way.capabilities().max_payload};
}

Result<Endpoint> Inlets::open_recovery(std::size_t shard, std::size_t port,
                                       std::uint16_t first_port) {
  port = first_like(port);
  nic::Port& way = site_.network->port(port);
  if (!recovery_.contains({shard, port})) {
    const auto number = static_cast<std::uint16_t>(first_port != 0 ? first_port + shard : 0);
    auto listener = way.listen({.port = number}, workers_[shard]);
    if (!listener) return fail("its requests for repairs: {}", listener.error().message);
    recovery_[{shard, port}] = std::move(*listener);
  }
  return Endpoint{way.capabilities().address, recovery_.at({shard, port})->address().port};
}

/// Two ports on the kernel's sockets may have one address, where only one of them can listen.
std::size_t Inlets::first_like(std::size_t port) const {
  const auto is_on_sockets = [&](std::size_t each) {
    return site_.config.ports[each].driver == config::Driver::kUdp;
  };
  const auto address_of = [&](std::size_t each) {
    return site_.network->port(each).capabilities().address;
  };
  for (std::size_t other = 0; other < port && is_on_sockets(port); ++other) {
    if (is_on_sockets(other) && address_of(other) == address_of(port)) return other;
  }
  return port;
}

void Inlets::assign_to(std::span<WorkerPlan> plans, Channel& channel) const {
  using Inlet = WorkerPlan::Inlet;
  for (const auto& [number, port, listener] : lines_) {
    plans[workers_.front()].inlets.push_back(
        {Inlet::address_of(port, listener->address()), &channel, number});
  }
  for (const auto& [place, listener] : recovery_) {
    const auto [shard, port] = place;
    plans[workers_[shard]].inlets.push_back(
        {.address = Inlet::address_of(port, listener->address()),
         .shard = &channel.fanout().shard(shard)});
  }
}

}  // namespace penstock::dataplane

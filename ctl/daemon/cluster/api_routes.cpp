#include "ctl/daemon/cluster/api_routes.h"

#include <algorithm>
#include <array>

#include "ctl/daemon/cluster/status.h"

namespace penstock::ctl {
namespace {

using cluster::Accord;
using cluster::Member;
using cluster::Topology;
using Writes = std::vector<cluster::Etcd::Write>;

Outcome<cluster::Cluster*> cluster_of(const Backend& backend) {
  if (backend.cluster != nullptr) return backend.cluster;
  return refuse(Refusal::Kind::kNotFound,
                "this appliance is in no cluster; penstockd --cluster joins one");
}

Reply edit_topology(const Backend& backend, const cluster::Cluster::EditTopology& edit) {
  TRY_ASSIGN(cluster::Cluster * own, cluster_of(backend));
  return done(own->edit_topology(edit));
}

Reply get_cluster(const Backend& backend, const Request& /*request*/) {
  return cluster_of(backend).map([](cluster::Cluster* own) { return show_cluster(*own); });
}

Reply set_link(const Backend& backend, const Request& request) {
  return edit_topology(
      backend, [&](Topology& topology, const Accord& /*accord*/) -> Result<Writes> {
        const auto [a, b] = std::minmax(request.path.at(3), request.path.at(4));
        TRY(topology.member(a));
        TRY(topology.member(b));
        if (a == b) return fail("a link joins two appliances, not '{}' and itself", a);
        const cluster::Cable link{a, b};
        const bool was_there = std::erase(topology.links, link) != 0;
        if (request.method == "DELETE" && !was_there)
          return fail("there is no link between '{}' and '{}'", a, b);
        if (request.method == "PUT")
          topology.links.insert(std::ranges::lower_bound(topology.links, link), link);
        return {};
      });
}

Reply set_drained(const Backend& backend, const Request& request) {
  TRY_ASSIGN(const Json body, plant::parse_json(request.body));
  if (!body.is_object() || body.size() != 1 || !body.value("drained", Json{}).is_boolean()) {
    return fail("expected the one key 'drained', with true or false");
  }
  std::vector<std::string> warnings;
  const auto drain = [&](Topology& topology, const Accord& accord) -> Result<Writes> {
    const std::string& name = name_in(request);
    TRY(topology.member(name));
    std::ranges::find(topology.members, name, &Member::name)->is_drained = body.at("drained");
    for (const auto& [channel, spec] : accord.channels) {
      if (body.at("drained") == false || spec.cluster.value().homes != std::vector{name}) continue;
      warnings.push_back(
          fmt::format("'{}' is the only home of channel '{}'; move that with channel set --home",
                      name, channel));
    }
    return {};
  };
  TRY(edit_topology(backend, drain));
  return reply_with(warnings);
}

Reply remove_appliance(const Backend& backend, const Request& request) {
  return edit_topology(backend, [&](Topology& topology, const Accord& accord) -> Result<Writes> {
    const std::string& name = name_in(request);
    TRY(topology.member(name));
    if (accord.is_live(name)) return fail("appliance '{}' is up; drain it and stop it first", name);
    Writes writes{{cluster::keys::subscriptions(name)}};
    for (const auto& [channel, spec] : accord.channels) {
      if (std::ranges::count(spec.cluster.value().homes, name) != 0) {
        return fail(
            "appliance '{}' is a home of channel '{}'; change that with channel set --home first",
            name, channel);
      }
      const std::string request_key = cluster::keys::interests(channel) + name;
      const bool has_room = writes.size() + 2 < cluster::Etcd::kMaxWrites;
      if (accord.record(request_key).created != 0 && has_room) writes.push_back({request_key});
    }
    std::erase_if(topology.members, [&](const Member& each) { return each.name == name; });
    std::erase_if(topology.links,
                  [&](const cluster::Cable& each) { return each.a == name || each.b == name; });
    return writes;
  });
}

// clang-format off
constexpr std::array kClusterRoutes{
    Route{"GET",    "/v1/cluster",              Audience::kViewers,        get_cluster,      "The cluster's appliances, links, traffic and timeline"},
    Route{"PUT",    "/v1/cluster/links/*/*",    Audience::kAdministrators, set_link,         "Link two appliances"},
    Route{"DELETE", "/v1/cluster/links/*/*",    Audience::kAdministrators, set_link,         "Remove their link"},
    Route{"PATCH",  "/v1/cluster/appliances/*", Audience::kAdministrators, set_drained,      "Drain an appliance, or use it again"},
    Route{"DELETE", "/v1/cluster/appliances/*", Audience::kAdministrators, remove_appliance, "Forget one that is down"},
};
// clang-format on

}  // namespace

std::span<const Route> cluster_routes() { return kClusterRoutes; }

}  // namespace penstock::ctl

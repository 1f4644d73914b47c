#include "ctl/daemon/cluster/status.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ctl/daemon/cluster/routing/routing.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

using plant::Json;

class StatusPage {
 public:
  StatusPage(const Accord& accord, Cluster::Answers answers)
      : accord_{accord}, answers_{std::move(answers)} {}

  [[nodiscard]] Json appliances() const {
    std::vector<Member> members = accord_.topology.members;
    std::ranges::sort(members, {}, &Member::name);
    Json list = Json::array();
    for (const Member& member : members) {
      const auto answer = answers_.find(member.name);
      const bool has_answered = answer != answers_.end();
      const char* state = has_answered ? "up" : accord_.is_live(member.name) ? "silent" : "down";
      list.push_back({{"name", member.name},
                      {"address", to_string(member.address)},
                      {"state", state},
                      {"drained", member.is_drained},
                      {"subscriptions", has_answered ? Json(answer->second.subscriptions) : Json()},
                      {"faults", has_answered ? Json(answer->second.faults) : Json::array()}});
    }
    return list;
  }

  [[nodiscard]] Json channel(const plant::Channel& channel) const {
    const plant::Spread& spread = channel.cluster.value();
    const Claim* claim = accord_.claim_on(channel.name);
    const bool is_led = claim != nullptr && !claim->is_resigned && accord_.is_live(claim->home);
    Json parts = Json::object();
    for (const auto& [name, answer] : answers_) {
      const Answer::Channel* part = part_of(name, channel.name);
      if (part == nullptr) continue;
      const Result<Request> request =
          plant::deserialize<Request>(accord_.record(keys::interests(channel.name) + name).value);
      parts[name] = {{"state", part->trunk.state},
                     {"hops", part->trunk.hops},
                     {"filters", request.value_or(Request{}).wants.size()},
                     {"lost", part->lost}};
    }
    return {{"name", channel.name},
            {"home", is_led ? Json(claim->home) : Json()},
            {"term", claim != nullptr ? claim->term : 0},
            {"homes", spread.homes},
            {"in_step", claim != nullptr ? Json(claim->in_step) : Json::array()},
            {"routing", to_string(spread.routing)},
            {"mode", to_string(spread.mode)},
            {"tolerance", spread.tolerance},
            {"appliances", std::move(parts)}};
  }

  void add_flows(const plant::Channel& channel, Json& flows) const {
    for (const auto& [name, answer] : answers_) {
      const Answer::Channel* part = part_of(name, channel.name);
      if (part == nullptr) continue;
      for (const plant::LinkReport& link : part->trunk.links) {
        const Topology& topology = accord_.topology;
        Json flow{
            {"channel", channel.name},
            {"from", name},
            {"to", topology.name_of(link.to)},
            {"via", link.is_in_use && link.via != 0 ? Json(topology.name_of(link.via)) : Json()},
            {"kind", kind_of(channel, name, link)}};
        for (const Reading& each : link.counters) flow[each.name] = each.value;
        flows.push_back(std::move(flow));
      }
    }
  }

  /// The latest last.
  [[nodiscard]] Json timeline(std::vector<Incident> all) const {
    for (const auto& [name, answer] : answers_)
      all.insert(all.end(), answer.incidents.begin(), answer.incidents.end());
    std::ranges::stable_sort(all, {}, &Incident::time);
    Json list = Json::array();
    for (const auto& [time, text, is_bad] :
         std::span{all}.last(std::min(all.size(), 2 * Timeline::kMaxIncidents))) {
      list.push_back({{"time", time}, {"text", text}, {"bad", is_bad}});
    }
    return list;
  }

 private:
  [[nodiscard]] const Answer::Channel* part_of(const std::string& appliance,
                                               const std::string& channel) const {
    const auto answer = answers_.find(appliance);
    if (answer == answers_.end()) return nullptr;
    const auto found = std::ranges::find(answer->second.channels, channel, &Answer::Channel::name);
    return found != answer->second.channels.end() ? &*found : nullptr;
  }

  [[nodiscard]] const char* kind_of(const plant::Channel& channel, const std::string& from,
                                    const plant::LinkReport& link) const {
    const Member* to = accord_.topology.find(accord_.topology.name_of(link.to));
    if (!link.is_in_use || to == nullptr) return "idle";
    const Answer::Channel* part = part_of(to->name, channel.name);
    if (part != nullptr && part->trunk.has_soft_link) return "soft";
    const auto is_first_choice = [&](const plant::StrandRoute& strand) {
      return !strand.paths.empty() && accord_.topology.name_of(strand.paths.front().source) == from;
    };
    const bool is_usual =
        link.via == 0 &&
        std::ranges::any_of(route_for(channel, *to, accord_).strands, is_first_choice);
    return is_usual ? "usual" : "bypass";
  }

  const Accord& accord_;
  Cluster::Answers answers_;
};

}  // namespace

Json show_cluster(Cluster& cluster) {
  Cluster::Answers answers = cluster.call_roll();
  const AccordPtr known = cluster.accord();
  const AccordPtr accord = known && known->fault.empty() ? known : std::make_shared<const Accord>();
  const StatusPage page{*accord, std::move(answers)};
  const std::string fault = cluster.fault();
  Json shown{{"name", cluster.name()},
             {"fault", fault.empty() ? Json() : Json(fault)},
             {"appliances", page.appliances()},
             {"links", Json::array()},
             {"channels", Json::array()},
             {"flows", Json::array()},
             {"timeline", page.timeline(cluster.timeline().common())}};
  for (const auto& [a, b] : accord->topology.links) shown["links"].push_back(Json::array({a, b}));
  for (const auto& [name, channel] : accord->channels) {
    shown["channels"].push_back(page.channel(channel));
    page.add_flows(channel, shown["flows"]);
  }
  return shown;
}

}  // namespace penstock::ctl::cluster

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

constexpr std::size_t kIncidentsShown = 10;

Flag appliance_argument(const char* word, std::string& name, std::string help) {
  return {word, "", &name, std::move(help), true};
}

/// What is not as it should be.
std::vector<std::string> worries_in(const Json& cluster) {
  std::vector<std::string> worries;
  if (!cluster.at("fault").is_null())
    worries.push_back("out of touch with the cluster: " + cell_of(cluster.at("fault")));
  for (const Json& each : cluster.at("appliances")) {
    const std::string name = cell_of(each.at("name"));
    const bool is_missed =
        each.at("state") != "up" && each.at("drained") == false && cluster.at("fault").is_null();
    if (is_missed) worries.push_back(fmt::format("{} is {}", name, cell_of(each.at("state"))));
    for (const Json& fault : each.at("faults"))
      worries.push_back(fmt::format("at {}, {}", name, cell_of(fault)));
  }
  for (const Json& channel : cluster.at("channels")) {
    const std::string name = cell_of(channel.at("name"));
    if (channel.at("home").is_null()) {
      worries.push_back(fmt::format("no home of {} is up", name));
      continue;
    }
    for (const auto& part : channel.at("appliances").items()) {
      if (part.value().at("state") == "cut off")
        worries.push_back(fmt::format("{} is cut off from {}", part.key(), name));
    }
  }
  return worries;
}

void print_cluster(const Json& cluster) {
  Json appliances = cluster.at("appliances");
  for (Json& each : appliances) {
    each["links"] = Json::array();
    for (const Json& link : cluster.at("links")) {
      if (link[0] == each.at("name") || link[1] == each.at("name"))
        each["links"].push_back(link[link[0] == each.at("name") ? 1 : 0]);
    }
    if (each.at("drained") == true) each["state"] = cell_of(each.at("state")) + ", drained";
    each["appliance"] = each.at("name");
  }
  print_listing(appliances, {"appliance", "state", "address", "links", "subscriptions"});

  Json channels = cluster.at("channels");
  for (Json& each : channels) each["channel"] = each.at("name");
  Json flows = Json::array();
  for (const Json& each : cluster.at("flows")) {
    if (each.at("kind") != "idle") flows.push_back(each);
  }
  const auto print_part = [](const Json& items, const std::vector<std::string>& keys) {
    if (items.empty()) return;
    fmt::print("\n");
    print_listing(items, keys);
  };
  print_part(channels, {"channel", "home", "homes", "in_step", "routing", "mode", "tolerance"});
  print_part(flows, {"channel", "from", "to", "via", "kind", "events", "bytes", "resends"});
  const Json& timeline = cluster.at("timeline");
  print_part(Json(timeline.end() - std::min(timeline.size(), kIncidentsShown), timeline.end()),
             {"time", "text"});
}

class ClusterStatus : public Command {
  Usage usage() override {
    return {
        .words = "cluster status",
        .summary =
            "Show the appliances, homes, traffic and latest incidents; exits with 0 if all is well",
        .examples = {"penctl cluster status", "penctl cluster status --json"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json cluster, api.get("/v1/cluster"));
    context.json ? print_json(cluster) : print_cluster(cluster);
    const std::vector<std::string> worries = worries_in(cluster);
    return worries.empty() ? Result<>{} : fail("{}", fmt::join(worries, "; "));
  }
};

class LinkAppliances : public Command {
  Usage usage() override {
    return {.words = "cluster link",
            .summary = "Make two appliances neighbours, so that events take that way",
            .flags = {appliance_argument("A", a_, "An appliance"),
                      appliance_argument("B", b_, "Another"),
                      {"--remove", "", &removes_, "Remove their link instead"}},
            .examples = {"penctl cluster link london paris",
                         "penctl cluster link london paris --remove"}};
  }

  Result<> run(const Context& context) override {
    if (a_.empty() || b_.empty()) return fail("an appliance's name is empty");
    TRY_ASSIGN(const auto api, context.api());
    const std::string path = client::item_path(client::item_path("/v1/cluster/links", a_), b_);
    return removes_ ? api.remove(path) : api.put(path, nullptr);
  }

  std::string a_;
  std::string b_;
  bool removes_ = false;
};

class DrainAppliance : public Command {
  Usage usage() override {
    return {.words = "cluster drain",
            .summary =
                "Have an appliance hand over its channels, pass nothing on, and take no new "
                "subscription",
            .flags = {appliance_argument("NAME", name_, "The appliance"),
                      {"--undo", "", &undoes_, "Use it again"}},
            .examples = {"penctl cluster drain paris", "penctl cluster drain paris --undo"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api.patch(client::item_path("/v1/cluster/appliances", name_), {{"drained", !undoes_}})
        .map(print_warnings);
  }

  std::string name_;
  bool undoes_ = false;
};

class RemoveAppliance : public Command {
  Usage usage() override {
    return {
        .words = "cluster rm",
        .summary = "Forget an appliance that is down for good, with its links and subscriptions",
        .flags = {appliance_argument("NAME", name_, "The appliance")},
        .examples = {"penctl cluster rm paris"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    return api.remove(client::item_path("/v1/cluster/appliances", name_));
  }

  std::string name_;
};

}  // namespace

void add_cluster_commands(Commands& commands) {
  commands.push_back(std::make_unique<ClusterStatus>());
  commands.push_back(std::make_unique<LinkAppliances>());
  commands.push_back(std::make_unique<DrainAppliance>());
  commands.push_back(std::make_unique<RemoveAppliance>());
}

}  // namespace penstock::penctl

#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"

namespace penstock::penctl {
namespace {

void print_status(const Json& status) {
  const Json& dataplane = status.at("dataplane");
  std::vector<Row> rows{
      {"penstockd",
       fmt::format("{}, pid {}", cell_of(status.at("version")), cell_of(status.at("pid")))},
      {"data plane", fmt::format("{}, pid {}, {} restarts", cell_of(dataplane.at("state")),
                                 cell_of(dataplane.at("pid")), cell_of(dataplane.at("restarts")))},
      {"ports", cell_of(status.at("ports"))},
      {"channels", cell_of(status.at("channels"))},
      {"subscriptions", cell_of(status.at("subscriptions"))},
  };
  if (const Json cluster = status.value("cluster", Json{}); cluster.is_object()) {
    const Json& fault = cluster.at("fault");
    rows.push_back({"cluster", cell_of(cluster.at("name")) +
                                   (fault.is_null() ? "" : ", out of touch: " + cell_of(fault))});
  }
  for (const Json& fault : status.at("faults")) rows.push_back({"fault", cell_of(fault)});
  print_table(rows);
}

class Status : public Command {
  Usage usage() override {
    return {.words = "status",
            .summary = "Show how the appliance is; exits with 0 once it is ready",
            .examples = {"until penctl status; do sleep 1; done"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json status, api.get("/v1/status"));
    context.json ? print_json(status) : print_status(status);
    if (status.at("ready") == true) return {};
    return fail("{}", cell_of(status.at("dataplane").at("reason")));
  }
};

}  // namespace

void add_status(Commands& commands) { commands.push_back(std::make_unique<Status>()); }

}  // namespace penstock::penctl

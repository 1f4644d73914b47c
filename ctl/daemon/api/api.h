#pragma once

#include <string>

#include "ctl/daemon/access/audit_log.h"
#include "ctl/daemon/api/http_server.h"
#include "ctl/daemon/state/controller.h"
#include "ctl/daemon/state/switchboard.h"

namespace penstock::ctl {

namespace cluster {
class Cluster;
}

class Journals;
class Queues;
class Watch;

/// What the API's routes work on. Reading goes to the deployment, and changes to the controller.
struct Backend {
  Controller& controller;
  const Deployment& deployment;
  Switchboard& switchboard;
  const Site& site;
  AuditLog& audit;
  Watch& watch;
  const Journals& journals;
  Queues& queues;
  cluster::Cluster* cluster = nullptr;  ///< null on a lone appliance
};

/// Says who has sent the head of a request on TCP, or refuses it. `operators_hash` is that of the
/// configuration's token, if it has one.
Outcome<> admit(const Backend& backend, const std::string& operators_hash, Request& head,
                std::string_view authorization);

/// Answers a request to version 1 of the API, which docs/api.md describes. For any thread.
Outcome<Response> answer(const Backend& backend, const Request& request);

}  // namespace penstock::ctl
